"""A Parquet value is checked and released as it was written, or its column is unverified and the others are checked."""

import base64
import struct
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet
from pyarrow.parquet import encryption

from tests.support.commands import lakepact
from tests.support.contracts import contract_text

INT96 = {"use_deprecated_int96_timestamps": True}
PLAIN = {"compression": "none", "use_dictionary": False}
WHOLE, ISO = 1_700_000_000 * 10**9, "2023-11-14T22:13:20"
FAR = [datetime(9999, 12, 31)]
ID = {"name": "id", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0}}
BOUNDED = {"name": "a", "logicalType": "timestamp", "logicalTypeOptions": {"maximum": ISO}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set").mkdir()


def nanos(*values, zone=None):
    return pa.array(values, pa.timestamp("ns", zone))


def save(a, **options):
    path = Path("set", f"{len([*Path('set').iterdir()])}.parquet")
    parquet.write_table(pa.table({"id": [*range(len(a))], "a": a}), path, **options)
    return path


def patch(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def check(engine, column, *rules):
    return engine.check(contract_text({"properties": [ID, column], "quality": [*rules]}), t=Path("set").absolute())


def gated(*columns):
    """The released column `a`, or else the report."""
    Path("contract.yaml").write_text(contract_text([ID, *columns]))
    done = lakepact("gate", "contract.yaml", "set", "--into", "out", "--format", "json")
    releases = [*Path("out").glob("releases/*/data.parquet")]
    assert done.exit_code == (0 if releases else 3)
    return parquet.read_table(releases[0])["a"].combine_chunks() if releases else done.output


def assert_only_a_is_unverified(engine, cause):
    results = check(engine, {"name": "a", "required": True})
    assert (results["t.id:minimum"].state, results["t.a:required"].state) == ("pass", "unverified")
    assert cause in results["t.a:required"].reason
    assert cause in gated({"name": "a"})
    assert cause in gated()


@pytest.mark.parametrize(("zone", "options"), [(None, {}), ("UTC", {}), (None, INT96)])
def test_nanoseconds_count_in_bounds_keys_and_releases(on_duckdb, zone, options):
    values = nanos(WHOLE, WHOLE + 1, -1, None, zone=zone)
    save(values, **options)
    listed = {"enum": [{"value": ISO}, {"value": "1969-12-31T23:59:59.999999999"}], "unique": True}
    assert check(on_duckdb, BOUNDED | listed).not_passing == {"t.a:maximum": ("fail", 1), "t.a:enum": ("fail", 1)}
    assert gated({"name": "a"}).equals(values)


def test_nanoseconds_count_in_a_relationship(on_duckdb):
    parquet.write_table(pa.table({"a": nanos(WHOLE, WHOLE + 1), "b": nanos(WHOLE, WHOLE + 2)}), "t.parquet")
    text = contract_text([{"name": "a", "relationships": [{"to": "t.b"}]}, {"name": "b"}])
    assert on_duckdb.check(text, t=Path("t.parquet").absolute()).not_passing == {"t.a:foreignKey": ("fail", 1)}


def test_nested_int96_is_released_to_the_nanosecond():
    shape = pa.struct([("x", pa.list_(pa.timestamp("ns"))), ("m", pa.map_(pa.string(), pa.timestamp("ns")))])
    values = pa.array([{"x": [WHOLE + 1, None], "m": [("k", -1)]}, None, {"x": None, "m": None}], shape)
    save(values, **INT96)
    assert gated().cast(shape).equals(values)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("count(*) FROM t WHERE a > TIMESTAMP '2023-11-14 22:13:20'", 1),
        ("count(*) FROM t WHERE a BETWEEN '2023-01-01' AND '2023-11-14 22:13:20'", 1),
        ("count(*) FROM t WHERE a < DATE '9999-12-31' AND a <= now() AND year(a) = 2023", 2),
        ("count(a) FROM t WHERE CAST(a AS DATE) = DATE '2023-11-14'", 2),
        ("count(DISTINCT a) FROM t WHERE year(a) > 0", None),
        ("count(*) FROM t JOIN t AS u USING (a) WHERE year(a) > 0", None),
    ],
)
def test_a_sql_rule_is_exact_or_unverified(on_duckdb, as_text, query, expected):
    if as_text:
        Path("set/a.csv").write_text(f"id,a\n1,{ISO}\n2,{ISO}.000000001\n")
    else:
        save(nanos(WHOLE, WHOLE + 1))
    rule = {"id": "rule", "type": "sql", "query": f"SELECT {query}", "mustBe": expected or 1}
    result = check(on_duckdb, {"name": "a", "logicalType": "timestamp"}, rule)["t:rule"]
    assert result.state == ("pass" if expected else "unverified")
    assert ("after its microseconds" in result.reason) == (expected is None)


def test_nanoseconds_in_text_mean_the_same_on_every_engine(engine):
    counts = {
        "late": "count(*) FROM t WHERE a > TIMESTAMP '2023-11-14 22:13:20'",
        "days": "count(DISTINCT year(a)) FROM t",
    }
    counts["gap"] = "count(*) FROM t WHERE a > b + INTERVAL '0' SECOND"
    rules = [{"id": name, "type": "sql", "query": f"SELECT {query}", "mustBe": 1} for name, query in counts.items()]
    kwargs = {"column": "a", "max_value": ISO}
    expectation = {"type": "expect_column_max_to_be_between", "kwargs": kwargs}
    rules.append({"id": "max", "type": "custom", "engine": "great-expectations", "implementation": expectation})
    columns = [{"name": "a", "logicalType": "timestamp"}, {"name": "b", "logicalType": "timestamp"}]
    rows = f"SELECT a, TIMESTAMP '{ISO}' AS b FROM (VALUES ('{ISO}'), ('{ISO}.000000001')) AS v(a)"
    results = engine.check(contract_text({"properties": columns, "quality": rules}), t=rows)
    assert {name: state for name, (state, _) in results.not_passing.items()} == {"t:max": "fail", "t:gap": "unverified"}
    assert "after its microseconds" in results["t:gap"].reason


def test_a_columns_maximum_has_its_nanoseconds(on_duckdb):
    save(nanos(WHOLE, WHOLE + 1, None))
    kwargs = {"column": "a", "max_value": ISO}
    rules = [
        {"id": end, "type": "custom", "engine": "great-expectations"}
        | {"implementation": {"type": f"expect_column_{end}_to_be_between", "kwargs": kwargs}}
        for end in ("min", "max")
    ]
    results = check(on_duckdb, {"name": "a", "logicalType": "timestamp"}, *rules)
    assert [*results.not_passing] == ["t:max"]
    assert "20.000000001Z" in results["t:max"].reason


@pytest.mark.parametrize("options", [{}, INT96])
def test_a_file_in_nanoseconds_is_read_beside_the_year_9999(on_duckdb, options):
    save(nanos(WHOLE + 1000))
    save(FAR, **options)
    save(nanos(0))
    result = check(on_duckdb, BOUNDED)["t.a:maximum"]
    assert sorted(Path(sample["file"]).name for sample in result.samples) == ["0.parquet", "1.parquet"]
    assert sorted(gated().to_pylist()) == [datetime(1970, 1, 1), datetime(2023, 11, 14, 22, 13, 20, 1), *FAR]


@pytest.mark.parametrize("other", [pa.array([0], pa.timestamp("us", "UTC")), pa.array([0], pa.timestamp("ms"))])
def test_nanoseconds_outlast_a_file_of_another_unit(other):
    save(nanos(WHOLE + 1, zone=other.type.tz))
    save(other)
    assert sorted(gated().cast(pa.int64()).to_pylist()) == [0, WHOLE + 1]


@pytest.mark.parametrize("options", [{}, INT96])
def test_no_type_holds_both_nanoseconds_and_the_year_9999(on_duckdb, options):
    save(nanos(WHOLE + 1), **options)
    save(FAR, **options)
    assert_only_a_is_unverified(on_duckdb, "no type holds both")


def test_an_int96_out_of_range_leaves_the_other_columns_checked(on_duckdb):
    patch(save(nanos(0), **INT96, **PLAIN), struct.pack("<i", 2440588), struct.pack("<i", 2**31 - 1))
    assert_only_a_is_unverified(on_duckdb, "out of range")


@pytest.mark.parametrize(("unit", "zone"), [("ns", None), ("us", None), ("ms", None), ("ms", "UTC")])
@pytest.mark.parametrize("has_statistics", [True, False])
def test_pandass_not_a_time_is_null(on_duckdb, unit, zone, has_statistics):
    of = pa.timestamp(unit, zone)
    save(pa.array([-(2**63), 7000], of), write_statistics=has_statistics)
    assert check(on_duckdb, BOUNDED | {"required": True}).not_passing == {"t.a:required": ("fail", 1)}
    assert gated().cast(of).equals(pa.array([None, 7000], of))


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("other", [pa.duration("ms"), pa.int64()])
def test_durations_of_different_units_are_not_mixed(on_duckdb, other, is_nested):
    for value, of in ((5, pa.duration("s")), (5000, other)):
        save(pa.array([[value]], pa.list_(of)) if is_nested else pa.array([value], of))
    assert_only_a_is_unverified(on_duckdb, "a duration with seconds in")


def test_a_duration_is_released_as_a_count_only_if_it_is_declared_as_one(on_duckdb):
    for _ in range(2):
        save(pa.array([5], pa.duration("ms")))
    assert check(on_duckdb, {"name": "a", "required": True}).not_passing == {}
    assert "a is a duration in milliseconds" in gated({"name": "a"})
    assert gated({"name": "a", "logicalType": "integer"}).to_pylist() == [5, 5]
    assert "a count of milliseconds" in next(Path("out").glob("releases/*/manifest.json")).read_text()


@pytest.mark.parametrize(
    ("units", "columns", "code"), [(["s", "ms"], "id, a + 0 AS b", 3), (["s"], "*", 3), (["s", "ms"], "id", 0)]
)
def test_a_transform_does_not_hide_a_durations_unit(units, columns, code):
    for unit in units:
        save(pa.array([5], pa.duration(unit)))
    Path("contract.yaml").write_text(contract_text([ID]))
    project = f"id: p\ncontract: contract.yaml\nsource: set\ntarget: out\ntransform: SELECT {columns} FROM source"
    Path("project.yaml").write_text(project)
    done = lakepact("run", "project.yaml", "--format", "json")
    assert (done.exit_code, "is a duration" in done.output) == (code, code == 3)


@pytest.mark.parametrize("options", [PLAIN, {"compression": "none"}, PLAIN | {"data_page_version": "2.0"}])
def test_a_page_that_fails_its_checksum_is_not_released(on_duckdb, options):
    small = {"row_group_size": 1000, "data_page_size": 100, "write_batch_size": 50}
    path = save([*range(10_000, 12_500), 222_222, 7], write_page_checksum=True, **small, **options)
    assert check(on_duckdb, {"name": "a"}).not_passing == {}
    path.write_bytes(path.read_bytes().replace(struct.pack("<qq", 222_222, 7), struct.pack("<qq", 67_758, 7)))
    assert "a page of a fails its checksum" in check(on_duckdb, {"name": "a"})["t:present"].reason
    assert "fails its checksum" in gated()


def test_an_encoding_that_duckdb_lacks_is_named(on_duckdb):
    save(pa.array([b"abc"], pa.binary(3)), **PLAIN, column_encoding={"a": "BYTE_STREAM_SPLIT"})
    assert_only_a_is_unverified(on_duckdb, "BYTE_STREAM_SPLIT")


def test_a_map_with_no_values_is_a_list_of_its_keys():
    path = save([[1, 2]], store_schema=False)
    patch(path, b"\x01a\x15\x02\x15\x06\x4c\x3c", b"\x01a\x15\x02\x15\x02\x4c\x2c")  # from LIST to MAP
    assert gated().to_pylist() == [[1, 2]]


class Keys(encryption.KmsClient):
    def wrap_key(self, key, _):
        return base64.b64encode(key)


def save_encrypted(*, plaintext_footer):
    how = encryption.EncryptionConfiguration("footer", column_keys={"key": ["a"]}, plaintext_footer=plaintext_footer)
    factory = encryption.CryptoFactory(lambda _: Keys())
    save([1], encryption_properties=factory.file_encryption_properties(encryption.KmsConnectionConfig(), how))


def test_an_encrypted_file_is_called_that(on_duckdb):
    save_encrypted(plaintext_footer=False)
    assert "0.parquet is encrypted" in check(on_duckdb, {"name": "a"})["t:present"].reason


def test_an_encrypted_column_leaves_the_others_checked(on_duckdb):
    save_encrypted(plaintext_footer=True)
    assert_only_a_is_unverified(on_duckdb, "is encrypted")
