"""On pyiceberg's own SQL catalog."""

import json
import os
import signal
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
import yaml
from pyiceberg.catalog.glue import GlueCatalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitStateUnknownException
from pyiceberg.transforms import MonthTransform

from lakepact.gate.iceberg import deliveries
from tests.support.commands import command_line, lakepact, lakepact_process
from tests.support.engines import write_parquet

RULE = {"type": "custom", "engine": "lakepact", "implementation": {"predicate": "n > 0", "action": "quarantine"}}
OBJECT = {"properties": [{"name": "n", "logicalType": "integer", "unique": True}], "quality": [RULE]}
TARGET = ("--iceberg", "lake.shop.orders")

KILLED_AT_THE_COMMIT = """
import os, signal, sys
from pyiceberg.catalog.sql import SqlCatalog
from lakepact.cli.main import main

commit, when = SqlCatalog.commit_table, sys.argv.pop(1)
def fatal(*arguments):
    if when == "after":
        commit(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)
SqlCatalog.commit_table = fatal
main()
"""


class Lake:
    def __init__(self, settings):
        self.settings = settings

    @property
    def catalog(self):
        return SqlCatalog("lake", **self.settings)

    @property
    def table(self):
        return self.catalog.load_table("shop.orders")

    def create(self, *fields):
        self.catalog.create_namespace("shop")
        return self.catalog.create_table("shop.orders", pa.schema(fields))

    def rows(self):
        return sorted((tuple(row.values()) for row in self.table.scan().to_arrow().to_pylist()), key=repr)


@pytest.fixture
def lake(gate, tmp_path, monkeypatch):
    settings = {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": f"file://{tmp_path}/warehouse"}
    for name in [name for name in os.environ if name.startswith("PYICEBERG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
    Path(".pyiceberg.yaml").write_text(
        yaml.safe_dump({"catalog": {"lake": settings | {"s3.secret-access-key": "SECRET"}}})
    )
    gate.contract(OBJECT)
    return Lake(settings)


def test_accepted_rows_are_appended_in_one_commit_that_names_their_release(gate, lake):
    release = gate.deliver("n\n1\n-2\n3\n", *TARGET, "--lineage", "events.jsonl")
    (snapshot,) = lake.table.snapshots()
    assert (lake.rows(), snapshot.summary["lakepact.release"]) == ([(1,), (3,)], release["id"])
    assert (gate.report["iceberg"]["snapshot_id"], gate.report["iceberg"]["is_new"]) == (
        str(snapshot.snapshot_id),
        True,
    )
    assert [*lake.table.properties] == ["lakepact.deliveries"]
    output = json.loads(Path("events.jsonl").read_text().splitlines()[-1])["outputs"][-1]
    assert f"file://{output['name']}" == lake.table.location()
    gate.project("n\n4\n", iceberg="lake.shop.orders")
    assert (lake.rows(), len(lake.table.snapshots())) == ([(1,), (3,), (4,)], 2)
    for kept in [*gate.out.rglob("*.json"), Path("events.jsonl")]:
        assert "SECRET" not in kept.read_text()
        assert "catalog.db" not in kept.read_text()


def test_rows_that_have_left_quarantine_are_appended_once(gate, lake):
    def deliver_above(least):
        gate.contract(
            OBJECT | {"quality": [RULE | {"implementation": {"predicate": f"n > {least}", "action": "quarantine"}}]}
        )
        return gate.deliver("n\n1\n2\n3\n4\n", *TARGET)

    for least, appended in ((2, 2), (1, 1), (1, 0), (0, 1)):
        deliver_above(least)
        assert (gate.report["iceberg"]["rows"], lake.rows()) == (appended, [(n,) for n in range(least + 1, 5)])
    assert (deliver_above(2), gate.exit_code, len(lake.rows())) == (None, 3, 4)
    assert "with rows that this release lacks" in gate.clauses["t:present"]["reason"]


def test_a_blocked_delivery_commits_nothing(gate, lake):
    assert (gate.deliver("n\n1\n1\n", *TARGET), lake.catalog.list_namespaces()) == (None, [])
    gate.deliver("n\n1\n", *TARGET)
    before = lake.table.metadata_location
    assert (gate.deliver("n\nx\n", *TARGET), lake.table.metadata_location) == (None, before)


def test_a_delivery_is_appended_once_under_any_name_folder_or_edit_of_the_contract(gate, lake):
    first = gate.deliver("n\n1\n", *TARGET)
    gate.contract(OBJECT, version="1.0.1")
    gate.out = Path("elsewhere")
    assert gate.deliver("n\n1\n", *TARGET, name="copy.csv")["id"] != first["id"]
    assert (gate.report["iceberg"]["is_new"], gate.report["iceberg"]["release_id"]) == (False, first["id"])
    said = lakepact("gate", "contract.yaml", "copy.csv", "--into", "elsewhere", *TARGET).stdout
    assert f"already has this delivery, as release {first['id']}" in said
    assert lake.rows() == [(1,)]


def test_it_is_remembered_after_its_snapshot_has_expired(gate, lake):
    for text in ("n\n1\n", "n\n2\n"):
        gate.deliver(text, *TARGET)
    lake.table.maintenance.expire_snapshots().by_id(lake.table.snapshots()[0].snapshot_id).commit()
    gate.deliver("n\n1\n", *TARGET)
    assert (lake.rows(), gate.report["iceberg"]["snapshot_id"]) == ([(1,), (2,)], None)


def expire_all_but_the_newest(table):
    table.maintenance.expire_snapshots().by_ids([old.snapshot_id for old in table.snapshots()[:-1]]).commit()


def test_no_delivery_is_forgotten_when_the_property_is_full(gate, lake, monkeypatch):
    monkeypatch.setattr(deliveries, "PER_PROPERTY", 3)
    for n in range(1, 6):
        gate.deliver(f"n\n{n}\n", *TARGET)
    expire_all_but_the_newest(lake.table)
    assert [len(listed.split()) for _, listed in sorted(lake.table.properties.items())] == [1, 2, 2]
    for n in (1, 4, 5):
        assert gate.deliver(f"n\n{n}\n", *TARGET)
        assert gate.report["iceberg"]["is_new"] is False
    assert lake.rows() == [(n,) for n in range(1, 6)]


@pytest.fixture
def cut_short(gate, lake):
    """As 0.1.0 left a table after 10,000 more deliveries: its property no longer names the first two."""
    for n in (1, 2):
        gate.deliver(f"n\n{n}\n", *TARGET)
    with lake.table.transaction() as transaction:
        transaction.set_properties({"lakepact.deliveries": " ".join(f"{n:020x}" for n in range(10_000))})


def test_deliveries_that_the_first_release_forgot_are_recovered_from_snapshots(gate, lake, cut_short):
    for n in (1, 3):
        assert gate.deliver(f"n\n{n}\n", *TARGET)
    expire_all_but_the_newest(lake.table)
    assert gate.deliver("n\n2\n", *TARGET)
    assert lake.rows() == [(1,), (2,), (3,)]
    assert sum(len(listed.split()) for listed in lake.table.properties.values()) == 10_003


def test_a_delivery_that_may_have_been_forgotten_is_unverified(gate, lake, cut_short):
    expire_all_but_the_newest(lake.table)
    assert (gate.deliver("n\n1\n", *TARGET), gate.exit_code, lake.rows()) == (None, 3, [(1,), (2,)])
    assert "property lakepact.deliveries to lakepact.deliveries.1" in gate.clauses["t:present"]["reason"]
    with lake.table.transaction() as transaction:
        transaction.set_properties({"lakepact.deliveries.1": lake.table.properties["lakepact.deliveries"]})
        transaction.remove_properties("lakepact.deliveries")
    assert gate.deliver("n\n3\n", *TARGET)


@pytest.mark.parametrize(("rival", "rows"), [("n\n1\n", [(1,)]), ("n\n2\n", [(1,), (2,)])])
def test_a_gate_that_is_beaten_to_the_commit_looks_again(gate, lake, monkeypatch, rival, rows):
    commit = SqlCatalog.commit_table

    def after_a_rival(*arguments):
        monkeypatch.setattr(SqlCatalog, "commit_table", commit)
        Path("rival.csv").write_text(rival)
        assert lakepact("gate", "contract.yaml", "rival.csv", "--into", "other", *TARGET).exit_code == 0
        return commit(*arguments)

    monkeypatch.setattr(SqlCatalog, "commit_table", after_a_rival)
    assert gate.deliver("n\n1\n", *TARGET)
    assert (lake.rows(), len(lake.table.properties["lakepact.deliveries"].split())) == (rows, len(rows))


def test_a_commit_whose_answer_is_lost_is_not_repeated(gate, lake, monkeypatch):
    commit = SqlCatalog.commit_table

    def unanswered(*arguments):
        commit(*arguments)
        raise CommitStateUnknownException(f"no answer from {lake.settings['uri']} for the key SECRET")

    with monkeypatch.context() as patch:
        patch.setattr(SqlCatalog, "commit_table", unanswered)
        assert (gate.deliver("n\n1\n", *TARGET), gate.exit_code) == (None, 3)
    assert "no answer from" in gate.clauses["t:present"]["reason"]
    assert "SECRET" not in gate.output
    assert "catalog.db" not in gate.output
    assert not (gate.out / "latest.json").exists()
    assert (gate.deliver(None, *TARGET)["is_latest"], lake.rows()) == (True, [(1,)])


@pytest.mark.slow
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_gate_that_is_killed_at_the_commit_is_finished_by_the_next(gate, lake, tmp_path, when):
    Path("d.csv").write_text("n\n1\n")
    command = [sys.executable, "-c", KILLED_AT_THE_COMMIT, when, "gate", "contract.yaml", "d.csv", "--into", "out"]
    killed = subprocess.run([*command, *TARGET], env=os.environ | {"TMPDIR": str(tmp_path)}, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert gate.deliver(None, *TARGET, name="d.csv")["is_latest"]
    assert (lake.rows(), gate.report["iceberg"]["is_new"]) == ([(1,)], when == "before")


@pytest.mark.slow
def test_gates_that_run_at_once_on_a_catalog_that_does_not_exist_yet(lake):
    for number in (1, 2):
        Path(f"{number}.csv").write_text(f"n\n{number}\n")
    commands = [
        command_line("gate", "contract.yaml", f"{number}.csv", "--into", f"out-{at}", *TARGET)
        for at, number in enumerate([1, 1, 2])
    ]
    processes = [subprocess.Popen(command) for command in commands]
    assert [process.wait() for process in processes] == [0] * 3
    assert (lake.rows(), len(lake.table.snapshots())) == ([(1,), (2,)], 2)


def test_a_new_table_takes_every_type_of_a_release(gate, lake):
    gate.contract("[{name: id}]")
    values = {
        "18446744073709551615::UBIGINT": 2**64 - 1,
        "4294967295::UINTEGER": 2**32 - 1,
        "1::TINYINT": 1,
        "1.10::DECIMAL(5,2)": Decimal("1.10"),
        "'2026-05-01 10:00:00.000001'::TIMESTAMP_NS": datetime(2026, 5, 1, 10, 0, 0, 1),
        "'2026-05-01 10:00:00+02'::TIMESTAMPTZ": datetime(2026, 5, 1, 8, tzinfo=UTC),
        "[{day: DATE '2026-05-01'}, NULL]": [{"day": date(2026, 5, 1)}, None],
        "MAP {'k': 0.5::DOUBLE}": [("k", 0.5)],
        "'[1]'::JSON": "[1]",
        "'a'::BLOB": b"a",
        "NULL": None,
    }
    write_parquet(
        Path("d.parquet"), f"SELECT 'a' AS id, {', '.join(f'{value} AS c{at}' for at, value in enumerate(values))}"
    )
    assert gate.deliver(None, *TARGET, name="d.parquet"), gate.clauses["t:present"]
    assert lake.rows() == [("a", *values.values())]


def test_a_table_of_the_user_is_fitted_by_name(gate, lake):
    who = pa.struct([("zip", pa.string()), ("age", pa.int32())])
    table = lake.create(
        ("note", pa.string()), ("price", pa.decimal128(9, 2)), pa.field("day", pa.date32(), False), ("who", who)
    )
    with table.update_spec() as spec:
        spec.add_field("day", MonthTransform())
    gate.contract("""
    - {name: Day, logicalType: date}
    - {name: price, logicalType: number}
    - {name: who, logicalType: object, properties: [{name: age, logicalType: integer}]}
    """)
    rows = ['{"day": "2026-05-01", "price": 19.99, "who": {"age": 7}}', '{"day": "2026-06-01", "price": 1e6}']
    assert gate.deliver("\n".join(rows), *TARGET, name="d.jsonl"), gate.clauses["t:present"]
    assert lake.rows() == [
        (None, Decimal("1000000.00"), date(2026, 6, 1), None),
        (None, Decimal("19.99"), date(2026, 5, 1), {"zip": None, "age": 7}),
    ]
    assert len(lake.table.snapshots()) == 1


@pytest.mark.parametrize(
    ("declared", "value", "field", "cause"),
    [
        ("integer", "4000000000", ("n", pa.int32()), "cannot hold every value"),
        ("integer", "9007199254740993", ("n", pa.float64()), "cannot hold every value"),
        ("number", "1.005", ("n", pa.decimal128(5, 2)), "cannot hold every value"),
        ("number", "1234.5", ("n", pa.decimal128(5, 2)), "cannot hold every value"),
        ("number", "1.5", ("n", pa.float32()), "its n is float, and the release's is double"),
        ("string", "007", ("n", pa.int64()), "its n is int64, and the release's is string"),
        ("timestamp", "2026-05-01 10:00:00.0000001", ("n", pa.timestamp("us")), "cannot hold every value"),
        ("integer", '""', pa.field("n", pa.int64(), False), "it requires n, which has nulls"),
        ("integer", "1234", ("m", pa.int64()), "it has no column 'n'"),
    ],
)
def test_a_table_that_would_change_or_drop_a_value_takes_nothing(gate, lake, declared, value, field, cause):
    lake.create(field)
    gate.contract(f"[{{name: n, logicalType: {declared}}}]")
    assert (gate.deliver(f"n\n{value}\n", *TARGET), gate.exit_code) == (None, 3)
    assert cause in gate.clauses["t:present"]["reason"]
    assert value not in gate.clauses["t:present"]["reason"]
    assert (lake.table.snapshots(), (gate.out / "releases").exists()) == ([], False)


@pytest.mark.parametrize("uri", ["sqlite:////no/such/SECRET.db", "nosuchdriver://ann:SECRET@/db", "SECRET"])
def test_a_catalog_that_cannot_be_opened_blocks_and_shows_no_setting(gate, lake, monkeypatch, uri):
    monkeypatch.setenv("PYICEBERG_CATALOG__OTHER__TYPE", "sql")
    monkeypatch.setenv("PYICEBERG_CATALOG__OTHER__URI", uri)
    assert (gate.deliver("n\n1\n", "--iceberg", "other.shop.orders"), gate.exit_code) == (None, 3)
    assert not (gate.out / "releases").exists()
    assert "SECRET" not in gate.output


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "NAMESPACE.TABLE"),
        ("orders", "NAMESPACE.TABLE"),
        ("sqlite://ann:SECRET@/a.b", "NAMESPACE.TABLE"),
        ("lakes.shop.orders", "did you mean 'lake'"),
        ("shop.orders", "no Iceberg catalog 'default' is set up"),
    ],
)
def test_a_target_that_names_no_table_is_refused(gate, lake, name, cause):
    gate.deliver("n\n1\n", "--iceberg", name)
    assert gate.exit_code == 2
    assert cause in gate.messages[0]
    assert "SECRET" not in gate.output


@pytest.mark.slow
def test_settings_that_cannot_be_read_are_refused_without_being_quoted(lake):
    Path(".pyiceberg.yaml").write_text("catalog: {lake: {token: SECRET}")
    done = lakepact_process("gate", "contract.yaml", "d.csv", "--into", "out", *TARGET)
    assert done.exit_code == 2
    assert ".pyiceberg.yaml" in done.output
    assert "SECRET" not in done.output


def test_glue_is_a_catalog_too(gate, lake, cloud, monkeypatch):
    for name, value in {"TYPE": "glue", "WAREHOUSE": lake.settings["warehouse"]}.items():
        monkeypatch.setenv(f"PYICEBERG_CATALOG__DEFAULT__{name}", value)
    table = f"shop_{uuid.uuid4().hex}.orders"
    for text in ("n\n1\n", "n\n2\n", "n\n1\n"):
        assert gate.deliver(text, "--iceberg", table), gate.clauses["t:present"]
    assert sorted(GlueCatalog("default").load_table(table).scan().to_arrow()["n"].to_pylist()) == [1, 2]


@pytest.mark.parametrize("value", ["[{a: 1}]", "MAP {'k': {a: 1}}"])
@pytest.mark.parametrize("around", ["{}", "{{inside: {}}}", "[{}]"])
def test_a_null_that_would_be_written_as_empty_blocks(gate, lake, value, around):
    gate.contract("[{name: id}]")
    column = around.format(f"CASE WHEN i = 1 THEN {value} END")
    write_parquet(Path("d.parquet"), f"SELECT 'a' AS id, {column} AS lines FROM range(2) r(i)")
    assert gate.deliver(None, *TARGET, name="d.parquet") is None
    assert "would write as empty" in gate.clauses["t:present"]["reason"]


def test_a_nan_in_a_partition_column_blocks_before_the_release(gate, lake):
    with lake.create(("n", pa.float64())).update_spec() as spec:
        spec.add_identity("n")
    gate.contract("[{name: n}]")
    write_parquet(Path("d.parquet"), "SELECT 'nan'::DOUBLE AS n")
    assert (gate.deliver(None, *TARGET, name="d.parquet"), (gate.out / "releases").exists()) == (None, False)
    assert "has a NaN" in gate.clauses["t:present"]["reason"]
