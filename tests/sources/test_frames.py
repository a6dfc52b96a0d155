"""Data frames, through the Python API."""

import json
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import lakepact
from tests.support.contracts import HEADER, contract_text
from tests.support.manual import blocks

NAN = float("nan")
ID = {"name": "id", "logicalType": "integer", "required": True, "unique": True}
FRAMES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
    "reader": lambda columns: pa.table(columns).to_reader(),
    "relation": lambda columns: duckdb.connect().from_arrow(pa.table(columns)),
}


def contract(*properties, **more):
    return {**HEADER, "schema": [{"name": "t", "properties": [*properties], **more}]}


def findings(result):
    return {
        clause.id: clause.observed if clause.state == "fail" else clause.reason
        for clause in result.clauses
        if clause.state in ("fail", "unverified")
    }


def warnings(result):
    return [(clause.id, clause.observed) for clause in result.clauses if clause.state == "warn"]


@pytest.fixture(autouse=True)
def _no_history(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKEPACT_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_a_frame_is_checked_drafted_and_gated(make, tmp_path):
    columns = {"id": [2**53, 2**53 + 1, 3], "city": ["Oslo", "Bern", None]}
    draft = lakepact.init(make(columns), "orders", save_to=tmp_path / "orders.yaml")
    assert draft == yaml.safe_load((tmp_path / "orders.yaml").read_text())
    assert findings(lakepact.check(draft, make(columns))) == {}
    assert ("orders:primaryKey", 1) in warnings(lakepact.check(draft, make(columns | {"id": [1, 1, 2]})))

    gated = lakepact.gate(tmp_path / "orders.yaml", make(columns), into=tmp_path / "out")
    assert (gated.passed, gated.released_rows, pq.read_table(gated.release).to_pydict()) == (True, 3, columns)
    reordered = {name: values[::-1] for name, values in columns.items()}
    assert lakepact.gate(tmp_path / "orders.yaml", make(reordered), into=tmp_path / "out").release == gated.release
    blocked = lakepact.gate(draft, make({"city": columns["city"]}), into=tmp_path / "out")
    assert (bool(blocked), blocked.release, json.loads(blocked.report.read_text())["state"]) == (False, None, "fail")


def test_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("python", "python")[1], names := {})
    assert warnings(names["result"]) == [("orders:primaryKey", 1)]
    assert names["clean"].equals(names["june"])


def test_the_gate_quarantines_rows_of_a_frame(tmp_path):
    rule = {"type": "custom", "engine": "lakepact", "implementation": {"predicate": "id >= 0", "action": "quarantine"}}
    gated = lakepact.gate(contract(ID, quality=[rule]), pl.DataFrame({"id": [*range(99), -1]}), into=tmp_path)
    assert (gated.released_rows, gated.quarantined_rows) == (99, 1)


def test_a_map_of_frames_is_joined():
    orders = {"name": "orders", "properties": [{"name": "buyer", "relationships": [{"to": "buyers.id"}]}]}
    both = {**HEADER, "schema": [orders, {"name": "buyers", "properties": [ID]}]}
    frames = {"orders": pd.DataFrame({"buyer": [1, 2, 9]}), "buyers": pa.table({"id": [1, 2]}).to_reader()}
    assert [*findings(lakepact.check(both, frames)).values()] == [1]
    with pytest.raises(lakepact.Refused, match="which object is a pandas data frame for"):
        lakepact.check(both, frames["orders"])


@pytest.mark.parametrize(
    "values",
    [
        [1.5, NAN],
        pd.array([1, pd.NA], "Int64"),
        pd.array(["a", pd.NA], "string"),
        pd.Categorical(["a", None]),
        pd.Categorical([2**53 + 1, None], [2**53 + 1]),
        pd.to_datetime(["2026-01-01", None]),
        pd.to_timedelta([1, None]),
        pd.arrays.SparseArray([1.0, NAN]),
        *(
            pd.array(["a", null], object)
            for null in (None, NAN, pd.NA, pd.NaT, np.float32(NAN), np.datetime64("NaT", "s"))
        ),
        pd.array([Decimal(1), Decimal("NaN")], object),
        pd.array([2**70, None], object),
    ],
    ids=str,
)
def test_each_way_in_which_pandas_says_null_is_null(values):
    found = lakepact.check(contract({"name": "a", "required": True}), pd.DataFrame({"a": values}))
    assert findings(found) == {"t.a:required": 1}


@pytest.mark.parametrize("name", ["polars", "arrow", "relation"])
def test_elsewhere_nan_is_a_value_that_is_out_of_range(name):
    rule = {"name": "a", "logicalType": "number", "required": True, "logicalTypeOptions": {"minimum": 0}}
    assert findings(lakepact.check(contract(rule), FRAMES[name]({"a": [1.0, NAN]}))) == {"t.a:minimum": 1}


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"a": [1, "secret"]}), "mixes values of the types int, str"),
        (pd.DataFrame({"a": [date(2026, 1, 1), datetime(2026, 1, 1, 5)]}), "date, datetime"),
        (pd.DataFrame({"a": [datetime(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)]}), "with a zone"),
        (pd.DataFrame({"a": pd.array([2**53 + 1, 0.5], object)}), "no one type"),
        (pd.DataFrame({"a": [[date(2026, 1, 1)], [datetime(2026, 1, 1, 5)]]}), "date, datetime"),
        (pd.DataFrame({"a": [{"b": [1.5]}, {"b": [None, True]}]}), "bool, float"),
        (pd.DataFrame({"a": pd.Categorical([date(2026, 1, 1), datetime(2026, 1, 1, 5)])}), "date, datetime"),
        (pd.DataFrame({"a": [time(1), time(1, tzinfo=UTC)]}), "times of day with a zone"),
        (pd.DataFrame({"a": pd.Series([pd.Timedelta(1), pd.Timedelta(2)], dtype=object)}), "nanoseconds"),
        (pd.DataFrame({"a": [1j, 2j]}), "complex128"),
        (pl.DataFrame({"a": pl.Series([object(), object()], dtype=pl.Object)}), "Python objects"),
        (pl.DataFrame({"a": pl.Series([2**127 - 1, 1], dtype=pl.Int128)}), "more than 38 digits"),
        (pa.table({"a": pa.array([1, 2], pa.decimal256(50, 2))}), "a decimal of 50 digits"),
    ],
)
def test_a_column_that_has_no_exact_type_is_unverified_alone_and_is_never_released(frame, cause, tmp_path):
    with_id = {
        pd.DataFrame: lambda: frame.assign(id=[1, 2]),
        pl.DataFrame: lambda: frame.with_columns(id=pl.Series([1, 2])),
        pa.Table: lambda: frame.append_column("id", [[1, 2]]),
    }[type(frame)]()
    found = findings(lakepact.check(contract(ID, {"name": "a", "required": True}), with_id))
    assert {*found} == {"t.a:present", "t.a:required"}
    assert cause in found["t.a:required"]
    assert "secret" not in str(found)
    assert lakepact.gate(contract(ID), with_id, into=tmp_path).release is None


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"id": pd.to_timedelta([1, 2], "ns")}),
        pd.DataFrame({"id": pd.Categorical(pd.to_timedelta([1, 2], "ns"))}),
        pa.table({"id": pa.array([1, 2], pa.duration("ns")).dictionary_encode()}),
        pd.Series([1, 2], name="id"),
        pl.DataFrame({"id": pl.Series([1, 2], dtype=pl.Duration("ns"))}),
        pl.DataFrame({"id": pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)}),
        pa.table({"id": pa.array([10**19, 10**19 + 1], pa.decimal256(20, 0))}),
        pa.table({"id": pa.array([100, 200], pa.decimal128(3, -2))}).to_reader(),
        pd.DataFrame({"id": np.array([2**64 - 1, 2**64 - 2], "uint64")}),
        pd.DataFrame({"other": [0, 0]}, index=pd.RangeIndex(2, name="id")),
    ],
)
def test_whole_numbers_of_any_kind_stay_apart(frame):
    assert findings(lakepact.check(contract(ID), frame)) == {}


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_a_column_with_no_value_is_of_any_type(make):
    tags = {"name": "tags", "logicalType": "array", "items": {"logicalType": "string"}}
    assert findings(lakepact.check(contract(ID, tags), make({"id": [None], "tags": [[None]]}))) == {"t.id:required": 1}


def test_a_categorical_with_no_value_is_of_any_type():
    assert findings(lakepact.check(contract(ID), pd.DataFrame({"id": pd.Categorical([None])}))) == {"t.id:required": 1}


def test_an_interval_keeps_its_microseconds():
    rows = duckdb.connect().sql("SELECT to_microseconds(-i) AS id FROM range(3) rows(i)")
    assert findings(lakepact.check(contract({"name": "id", "unique": True}), rows)) == {}


def test_an_index_with_no_name_is_no_column():
    draft = lakepact.init(pd.DataFrame({"id": [1, 2, 3], 2026: [1, 2, 3]}).iloc[[2, 0]])
    assert [column["name"] for column in draft["schema"][0]["properties"]] == ["id", "2026"]


@pytest.mark.parametrize("name", ["pandas", "polars", "arrow", "reader"])
def test_names_that_differ_only_in_case_are_not_guessed_at(name):
    found = findings(lakepact.check(contract(ID), FRAMES[name]({"id": [1], "ID": [None]})))
    assert "names the column 'id' twice" in found["t:present"]


def test_a_relation_of_a_closed_connection_is_unverified():
    with duckdb.connect() as connection:
        rows = connection.sql("SELECT 1 AS id")
    assert "has already been closed" in findings(lakepact.check(contract(ID), rows))["t:present"]


def test_a_relation_with_two_columns_of_one_name_is_not_guessed_at():
    found = findings(lakepact.check(contract(ID), duckdb.connect().sql("SELECT 1 AS id, NULL AS id")))
    assert found["t:present"] == "a DuckDB relation cannot be read: it names the column 'id' twice"


@pytest.mark.parametrize(
    "make", [lambda rows: rows, lambda rows: pl.LazyFrame().map_batches(lambda _: rows.read_all())]
)
def test_a_failure_quotes_no_sensitive_value(make):
    def batches():
        yield pa.record_batch({"id": [1]})
        raise ValueError("bad line: 2,secret")

    rows = make(pa.RecordBatchReader.from_batches(pa.schema({"id": "int64"}), batches()))
    found = findings(lakepact.check(contract(ID | {"classification": "pii"}), rows))
    assert ("cannot be read" in found["t:present"], "secret" in str(found)) == (True, False)


def test_a_stream_that_breaks_off_is_unverified():
    def batches():
        yield pa.record_batch({"id": [1]})
        raise OSError("the connection was reset")

    broken = lakepact.check(contract(ID), pa.RecordBatchReader.from_batches(pa.schema({"id": "int64"}), batches()))
    assert (broken.state, "the connection was reset" in findings(broken)["t:present"]) == ("unverified", True)
    failing = findings(
        lakepact.check(contract(ID), duckdb.connect().sql("SELECT CAST(a AS INT) id FROM (SELECT 'secret' a)"))
    )
    assert "Could not convert" in failing["t:present"]
    assert "secret" not in str(failing)


def test_a_polars_frame_in_chunks_is_read_whole_and_left_as_it_is():
    frame = pl.concat([pl.select(id=pl.int_range(at, at + 70_001)) for at in range(0, 210_000, 70_000)], rechunk=False)
    assert (findings(lakepact.check(contract(ID), frame)), frame.n_chunks()) == ({"t.id:unique": 2}, 3)


@pytest.mark.parametrize("name", ["polars", "arrow"])
def test_a_snapshot_names_the_rows_whatever_their_order(name):
    def snapshot(ids, cities):
        return lakepact.check(contract(ID), FRAMES[name]({"id": ids, "city": cities})).snapshots["t"].id

    assert snapshot([1, 2], ["a", ""]) == snapshot([2, 1], ["", "a"])
    assert len({snapshot([1, 2], cities) for cities in (["a", ""], ["", "a"], ["a", None], ["a", "b"])}) == 4


def test_polars_needs_no_pyarrow_and_nothing_imports_pandas():
    script = f"""
import sys
sys.modules["pyarrow"] = None
import polars, lakepact
assert lakepact.check({contract(ID)}, polars.DataFrame({{"id": [1, 1]}})).state == "fail"
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_contract_as_a_dict_means_what_its_file_does(tmp_path):
    day = {"name": "day", "logicalType": "date", "logicalTypeOptions": {"maximum": date(2026, 1, 1)}}
    price = {
        "name": "price",
        "logicalType": "number",
        "logicalTypeOptions": {"maximum": Decimal("0.10000000000000000001")},
    }
    frame = pa.table({"day": [date(2026, 1, 2)], "price": [Decimal("0.10000000000000000001")]})
    assert findings(lakepact.check(contract(day, price), frame)) == {"t.day:maximum": 1}
    with pytest.raises(
        lakepact.Refused, match="/schema/0/properties/0/description: a contract cannot hold a timedelta"
    ):
        lakepact.check(contract({"name": "id", "description": timedelta(1)}), frame)
    with pytest.raises(lakepact.Refused, match="requierd"):
        lakepact.check(contract({"name": "id", "requierd": True}), frame)


def test_calls_that_would_lose_work_or_gate_the_wrong_data_are_refused(tmp_path):
    (path := tmp_path / "edited.yaml").write_text(text := contract_text([ID]))
    with pytest.raises(lakepact.Refused, match="cannot be saved"):
        lakepact.init(pa.table({"id": [1]}), save_to=path)
    assert path.read_text() == text
    with pytest.raises(lakepact.Refused, match="is not ISO 8601"):
        lakepact.check(path, pa.table({"id": [1]}), as_of=20260615.5)
    with pytest.raises(lakepact.Refused, match="pass the delivery"):
        lakepact.gate(path, None, into=tmp_path / "out")


def test_a_notebook_shows_the_findings_as_text_in_a_table(page):
    status = {"name": "status", "logicalType": "string", "enum": [{"value": "open"}]}
    email = {
        "name": "email",
        "classification": "pii",
        "logicalType": "string",
        "logicalTypeOptions": {"format": "email"},
    }
    frame = pa.table({"id": [1, 1], "status": ["open", "<img src=x> $1 $2"], "email": ["a@b.example", "secret"]})
    page.set_content(lakepact.check(contract(ID, status, email), frame)._repr_html_())
    page.screenshot(path="build/screenshots/notebook.png")
    rows = page.locator("tbody tr:visible").all_inner_texts()
    assert [row.split()[:2] for row in rows] == [
        ["fail", key] for key in ("t.id:unique", "t.status:enum", "t.email:format")
    ]
    assert "<img src=x> $1 $2" in rows[1]
    assert (page.locator("img").count(), "secret" in page.content()) == (0, False)
