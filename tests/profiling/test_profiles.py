"""Profiles are the same on both engines, and comparing two is deterministic."""

from fractions import Fraction

import pytest

from lakepact.api import as_of_time
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import CannotVerify, Refused
from lakepact.model.targets import LocalFiles
from lakepact.profiling.comparison import Limits, compare
from lakepact.profiling.profile import take_profile
from lakepact.records import from_json, to_json
from lakepact.results.profiles import Profile
from lakepact.runner.context import RunContext
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from tests.support.contracts import AS_OF, compiled, contract_text, settings
from tests.support.engines import SCRATCH, write_parquet
from tests.support.schemas import valid


def profile(engine, schema_object, source):
    contract = compiled(contract_text(schema_object))
    (suite,) = contract.suites
    target = engine.load("t", source) if engine.name == "athena" else LocalFiles((str(engine.save("t", source)),))
    with Sources(AthenaOptions(scratch_database=SCRATCH)) as sources:
        run_context = RunContext(sources, as_of_time(AS_OF), targets={suite.object: target})
        return valid("profile", to_json(take_profile(contract, suite, run_context)))


def figures(found):
    left_out = ("name", "type", "sensitive")
    return {column["name"]: tuple(column[key] for key in column if key not in left_out) for column in found["columns"]}


def test_typed_and_nested_data(engine):
    declared = """
    - {name: id}
    - {name: price}
    - {name: ratio}
    - {name: seen}
    - {name: note}
    - {name: salary, classification: PII}
    - {name: home, logicalType: object, properties: [{name: zip}]}
    - {name: lines, logicalType: array, items: {logicalType: object, properties: [{name: sku}]}}
    """
    data = """FROM (VALUES
      (9007199254740993, 1.50, 0.1::DOUBLE, TIMESTAMP '2026-01-02 03:04:05.5', 'é', 71234, {zip: 10}, [{sku: 'a'}, {sku: NULL}], 88771),
      (-1, 20.00, 'nan'::DOUBLE, TIMESTAMP '2026-01-01', 'abc', 71234, {zip: NULL}, [], 88772),
      (-1, NULL, 1e23, NULL, NULL, NULL, NULL, NULL, NULL)
    ) v(id, price, ratio, seen, note, salary, home, lines, extra)"""  # noqa: E501
    found = profile(engine, declared, data)
    assert (found["rows"], found["engine"], found["taken_at"]) == (3, engine.name, AS_OF)
    assert found["snapshot"]["id"]
    assert figures(found) == {  # values, nulls, invalid, distinct, and the range
        "id": (3, 0, 0, 2, "-1", "9007199254740993"),
        "price": (3, 1, 0, 2, "1.5", "20"),
        "ratio": (3, 0, 1, 2, "0.1", "100000000000000000000000"),
        "seen": (3, 1, 0, 2, "2026-01-01T00:00:00Z", "2026-01-02T03:04:05.500000Z"),
        "note": (3, 1, 0, 2, 1, 3),
        "salary": (3, 1, 0, 1),
        "home": (3, 1, 0),
        "home.zip": (2, 1, 0, 1, "10", "10"),
        "lines": (3, 1, 0),
        "lines[]": (2, 0, 0),
        "lines[].sku": (2, 1, 0),
        "extra": (3, 1, 0, 2),
    }


def test_text_is_parsed_as_declared_within_the_slice(engine):
    day = {"name": "day", "logicalType": "date", "logicalTypeOptions": {"format": "MM/dd/yyyy"}}
    declared = {
        "properties": [{"name": "n", "logicalType": "number"}, day, {"name": "kind"}, {"name": "gone"}],
        "customProperties": settings(nullValues=["NA"], where="kind = 'a'"),
    }
    text = "n,day,kind\n9,12/31/2025,a\n10,01/02/2026,a\n10.0,NA,a\nx,,a\n99,01/01/2030,b\n"
    found = figures(profile(engine, declared, ("t.csv", text)))
    assert (found["n"], found["day"]) == ((4, 0, 1, 2, "9", "10"), (4, 2, 0, 2, "2025-12-31", "2026-01-02"))
    assert "there is no column 'gone'" in found["gone"][0]


def test_a_wide_table_has_exact_counts(engine):
    columns = ", ".join(f"range % {n + 1} AS c{n}" for n in range(45))
    found = profile(engine, [{"name": f"c{n}"} for n in range(45)], f"SELECT {columns} FROM range(100)")
    assert [column["distinct"] for column in found["columns"]] == list(range(1, 46))


def test_athena_reads_unchanged_data_once_and_keeps_to_the_budget(on_trino, tmp_path):
    def taken(**custom):
        contract = compiled(contract_text([{"name": "n"}], customProperties=settings(**custom)))
        (suite,) = contract.suites
        with Sources(AthenaOptions()) as sources:
            run_context = RunContext(
                sources, as_of_time(None), targets={suite.object: table}, store=FolderStore(tmp_path)
            )
            found = take_profile(contract, suite, run_context)
        return found.columns[0].max, found.bytes_scanned > 0

    table = on_trino.load("t", "SELECT 1 AS n")
    assert [taken(), taken()] == [("1", True), ("1", False)]
    on_trino.load("t", "SELECT 2 AS n")
    with pytest.raises(CannotVerify, match=r"lakepact\.budget"):
        taken(budget=0.00001)
    assert taken() == ("2", True)


def test_data_that_changes_under_a_profile_has_none(tmp_path):
    file = write_parquet(tmp_path / "t.parquet", "SELECT 1 AS n")
    contract = compiled(contract_text([{"name": "n"}]))
    (suite,) = contract.suites

    def rewrite(doing):
        if doing.endswith("profiling"):
            write_parquet(file, "SELECT 22 AS n")

    with Sources(AthenaOptions()) as sources, pytest.raises(CannotVerify, match="changed while it was read"):
        take_profile(
            contract,
            suite,
            RunContext(sources, as_of_time(None), False, {suite.object: LocalFiles((str(file),))}, rewrite),
        )


def test_data_that_cannot_be_read_has_no_profile(on_duckdb):
    with pytest.raises(CannotVerify, match="not what its name says"):
        profile(on_duckdb, [{"name": "a"}], ("t.parquet", "a\n1\n"))


def stored(rows, nulls=0, invalid=0, **column):
    counts = {"name": "a", "type": "bigint", "sensitive": False, "values": rows, "nulls": nulls, "invalid": invalid}
    about = {"contract": None, "suite": "t", "taken_at": AS_OF, "target": "t.csv", "snapshot": None, "slice": None}
    about |= {"engine": "duckdb", "bytes_scanned": None, "bad_lines": None}
    return from_json({**about, "rows": rows, "columns": [counts | column]}, Profile, "a test")


@pytest.mark.parametrize(
    ("baseline", "later", "alerts"),
    [
        (stored(100), stored(80), []),
        (stored(100), stored(79), ["volume"]),
        (stored(100), stored(121), ["volume"]),
        (stored(100), stored(0), ["volume"]),
        (stored(0), stored(0), []),
        (stored(0), stored(1), ["volume"]),
        (stored(300, 1), stored(300, 16), []),
        (stored(300, 1), stored(300, 17), ["missingness"]),
        (stored(100, 90), stored(100), []),
        (stored(100), stored(100, invalid=6), ["missingness"]),
        (stored(100), stored(100, name="b"), ["missingness"]),
        (stored(100), stored(100, type=None), ["missingness"]),
        (stored(100), stored(100, name="A"), []),
    ],
)
def test_an_alert_needs_more_than_the_limit(baseline, later, alerts):
    assert [alert["kind"] for alert in valid("comparison", to_json(compare(baseline, later)))["alerts"]] == alerts


def test_a_stored_column_that_has_a_type_and_no_counts_is_refused():
    with pytest.raises(Refused, match=r"columns\[0\]: a column that has a type must have"):
        stored(1, nulls=None)


def test_limits_can_be_chosen():
    found = compare(stored(100), stored(50, 1), Limits(volume=Fraction(50), missing=Fraction(0)))
    assert [alert.message for alert in found.alerts] == [
        "a is missing in 2% (1 of 50), up from 0%; the limit is 0 points"
    ]


def test_a_column_that_became_sensitive_does_not_show_its_old_range():
    assert "71234" not in str(compare(stored(1, min="71234"), stored(1, sensitive=True)))
