"""`lakepact init` prints a contract that passes on its data, and that says something about it."""

import json
from datetime import date, datetime

import pytest
import yaml

from tests.sources.glue.tables import HEADER, OPEN_CSV, OPENX_JSON
from tests.support.commands import lakepact
from tests.support.engines import workbook, write_parquet
from tests.support.flights import TABLES

NESTED = """SELECT range AS order_id, (range % 9)::INT AS customer_id, ['new', 'paid'][range % 2 + 1] AS status,
  (range / 4)::DECIMAL(10, 2) AS price, (range - 1)::DOUBLE AS weight, '2026-01-01' AS dt, 'a'::BLOB AS raw,
  {city: 'Oslo', geo: {height: nullif(range, 7)}} AS home, [{sku: 'a', tags: ['x']}] AS lines, MAP {'a': 1} AS counts
FROM range(50)"""


def flattened(node, path=""):
    children = {f"{path}.{prop['name']}".removeprefix("."): prop for prop in node.get("properties", ())}
    children |= {f"{path}[]": node["items"]} if "items" in node else {}
    return children | {
        key: nested for name, child in children.items() for key, nested in flattened(child, name).items()
    }


@pytest.fixture
def drafted(tmp_path):
    def draft(source, *options, checked_with=()):
        done = lakepact("init", source, *options)
        assert done.exit_code == 0, done.output
        (tmp_path / "elsewhere").mkdir(exist_ok=True)
        (saved := tmp_path / "elsewhere" / "draft.yaml").write_text(done.stdout, encoding="utf-8")
        checked = lakepact("check", saved, "--strict", "--format", "json", *checked_with)
        assert checked.json.get("state") == "pass", checked.output
        draft.text = done.stdout
        return flattened(yaml.safe_load(done.stdout)["schema"][0])

    return draft


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def reading(column):
    settings = [setting["value"] for setting in column.get("customProperties", ())]
    return " ".join([column["logicalType"], *column.get("logicalTypeOptions", {}).values(), *settings])


def assert_nested(found):
    assert [name for name, prop in found.items() if prop.get("primaryKey")] == ["order_id"]
    assert found["status"]["enum"] == [{"value": "new"}, {"value": "paid"}]
    assert (found["price"]["physicalType"], found["price"]["logicalTypeOptions"]) == ("decimal(10,2)", {"minimum": 0})
    assert "logicalTypeOptions" not in found["weight"]
    assert (found["dt"]["logicalType"], found["lines[].tags[]"]["logicalType"]) == ("date", "string")
    assert [name for name, prop in found.items() if "name" in prop and not prop.get("required")] == ["home.geo.height"]


def test_nested_parquet(drafted, tmp_path):
    assert_nested(drafted(write_parquet(tmp_path / "orders.parquet", NESTED)))


def test_a_glue_table_through_athena(drafted, on_trino):
    table = on_trino.load("orders", NESTED)
    assert_nested(drafted(table, "--staging-dir", "s3://results/"))


def test_a_table_that_cannot_be_queried_is_drafted_from_its_catalog(lake):
    lake.put_parquet("t/a.parquet", "SELECT range AS id, md5(range::TEXT) AS note FROM range(999)")
    lake.spoil_a_page("t/a.parquet")
    lake.table("id bigint, note string")
    done = lakepact("init", f"{lake.name}.t")
    assert done.exit_code == 3
    assert "t:present" in done.output
    assert "from the catalog alone" in done.stdout
    assert yaml.safe_load(done.stdout)["schema"][0]["properties"] == [
        {"name": "id", "logicalType": "integer", "physicalType": "bigint"},
        {"name": "note", "logicalType": "string", "physicalType": "string"},
    ]


def test_glue_tables_of_text_keep_the_types_of_their_catalog(drafted, lake, reader):
    scratch = ("--scratch-database", lake.scratch_database) if lake.scratch_database else ()
    lake.put("t/a.csv", "n,code,day\n1,12,31/01/2026\n2,13,01/02/2026\n")
    lake.table("n double, code string, day string", serde=OPEN_CSV, settings=HEADER)
    found = drafted(f"{lake.name}.t", *scratch, checked_with=scratch)
    assert list(map(reading, found.values())) == ["number", "string", "date dd/MM/yyyy"]

    lake.glue.delete_table(DatabaseName=lake.name, Name="t")
    lake.s3.delete_object(Bucket=lake.name, Key="t/a.csv")
    lake.put("t/a.json", '{"n": 1, "box": {"sizes": [1.5]}}\n')
    lake.table("n bigint, box struct<sizes:array<double>>", serde=OPENX_JSON)
    found = drafted(f"{lake.name}.t", *scratch, checked_with=scratch)
    assert (found["n"]["logicalType"], found["box.sizes[]"]["logicalType"]) == ("integer", "number")


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_the_flights(drafted, flights, table):
    found = drafted(flights / "lake" / "nyc" / table)
    second_in_key = {"primaryKey": True, "primaryKeyPosition": 2}
    name, expected = {
        "flights": ("arr_delay", {"logicalType": "integer"}),
        "airports": ("faa", {"logicalType": "string", "primaryKey": True, "required": True}),
        "planes": ("speed", {"logicalType": "integer"}),
        "weather": ("time_hour", {"logicalType": "timestamp", "required": True} | second_in_key),
    }[table]
    assert found[name] == {"name": name, **expected}


def test_text_is_read_as_it_is_written(drafted, saved):
    columns = {
        ("12", "-3"): "integer",
        ("1", "2.0"): "number",
        ("007", "12"): "string",
        ("9E1", "2E4"): "string",
        ("F", "F"): "string",
        ("Y", "n"): "boolean",
        ("1,234", "12,345,678"): "integer ,",
        ("1.234,5", "7"): "number . ,",
        ("12/31/2025", "01/02/2026"): "date MM/dd/yyyy",
        ("31/12/2025", "1/2/2026"): "date d/M/yyyy",
        ("02/30/2026", "01/02/2026"): "string",
        ("05-Jan-26", "17-Mar-26"): "date dd-MMM-yy",
        ("January 5, 2026", "May 17, 2026"): "date MMMM d, yyyy",
        ("2026-01-02 03:04:05+01", "2026-01-02T03:04Z"): "timestamp",
        ("2026-01-02 03:04:05 UTC",) * 2: "timestamp yyyy-MM-dd HH:mm:ss 'UTC'",
        ("1/13/2026 4:05 PM",) * 2: "timestamp M/d/yyyy h:mm a",
        ("2026-01-02", "2026-01-02 03:04:05"): "timestamp yyyy-MM-dd[ HH:mm:ss]",
        ("23:59", "00:00:01"): "time",
    }
    lines = [[f"c{n}" for n in range(len(columns))], *zip(*columns, strict=True)]
    found = drafted(saved("t.csv", "".join(";".join(line) + "\n" for line in lines)))
    assert dict(zip(columns, map(reading, found.values()), strict=True)) == columns


def test_rows_past_the_sample_correct_the_guess(drafted, saved):
    last = "1,NA,1.5,1,13/02/2026,x,,lost\n2,1,1,007,01/02/2026,1,,a\n3,1,1,1,01/02/2026,1,5,a"
    lines = ["id,a,b,c,day,e,late,status", *(f"{n},1,1,1,01/02/2026,1,,{'ab'[n % 2]}" for n in range(1500)), last]
    found = drafted(saved("t.csv", "\n".join(lines)))
    kinds = ["integer", "integer", "number", "string", "date dd/MM/yyyy", "string", "integer", "string"]
    assert list(map(reading, found.values())) == kinds
    assert not any(key in prop for prop in found.values() for key in ("primaryKey", "enum"))
    assert [name for name, prop in found.items() if not prop.get("required")] == ["a", "late"]


def test_what_the_data_cannot_settle_is_said(drafted, saved):
    rows = "".join(f"01/02/2026,,{n or 'x'}\n" for n in range(20))
    drafted(saved("t.csv", f"Exported,by the till,\nday,empty,dirty\n{rows}"))
    assert "# day is read with MM/dd/yyyy, but dd/MM/yyyy fits the values as well." in drafted.text
    assert "# empty has no type" in drafted.text
    assert "# dirty is a string, though most of its values are of type integer." in drafted.text


def test_json_lines(drafted, saved):
    def row(n):
        late = {"late": {"ok": True}, "n": 0.5, "box": [1]} if n == 1100 else {}
        return {"eventId": n, "n": 1, "code": "12", "at": "2026-01-01T00:00:00Z", "box": {"a": 1}, "Tags": ["x"]} | late

    found = drafted(saved("events.jsonl", "".join(json.dumps(row(n)) + "\n" for n in range(1200))))
    assert {name: prop.get("logicalType") for name, prop in found.items()} == {
        "eventId": "integer",
        "n": "number",
        "code": "string",
        "at": "timestamp",
        "box": None,
        "Tags": "array",
        "Tags[]": "string",
        "late": "object",
        "late.ok": "boolean",
    }
    assert next(iter(found)) == "eventId"
    assert found["eventId"]["primaryKey"]


def test_a_workbook(drafted, tmp_path):
    rows = [["May"], ["day", "at", "n"], *([date(2026, 5, 1), datetime(2026, 5, 1, n), n / 2] for n in range(3))]
    assert list(map(reading, drafted(workbook(tmp_path, May=rows)).values())) == ["date", "timestamp", "number"]


def test_files_that_differ_and_folders_that_name_partitions(drafted, tmp_path):
    write_parquet(tmp_path / "t/dt=2026-01-01/a.parquet", "SELECT 1::INT AS n")
    write_parquet(tmp_path / "t/dt=2026-01-02/a.parquet", "SELECT 2::BIGINT AS n, 'x' AS added")
    found = drafted(tmp_path / "t")
    assert found["n"] == {"name": "n", "logicalType": "integer", "required": True}
    assert found["added"]["customProperties"] == [{"property": "lakepact.mayBeAbsent", "value": True}]
    assert found["dt"]["logicalType"] == "date"


def test_any_name_stays_a_name(drafted, saved):
    columns = ["no", "1e3", "a: b", "x.y", "null", "# c", "prix €", "it's", "a[]"]
    assert list(drafted(saved("t.csv", f"{','.join(columns)}\n{','.join('x' * len(columns))}\n"))) == columns


def test_a_header_of_years(drafted, saved):
    assert list(drafted(saved("t.csv", "land,2025,2026\nNO,1,2\n"))) == ["land", "2025", "2026"]


def test_a_file_with_no_rows(drafted, saved):
    assert drafted(saved("t.csv", "a,b\n")) == {"a": {"name": "a"}, "b": {"name": "b"}}


def test_no_value_of_a_likely_sensitive_column_is_written(drafted, saved):
    def row(n):
        hidden = {"healthStatus": f"secret{n % 2}", "salary": 71234, "type": f"secret{n % 2}@example.com"}
        return hidden | {"address": {"kind": f"secret{n % 2}"}, "seen": {"secret@example.com": 1}, "note": "secret"}

    found = drafted(saved("t.jsonl", "".join(json.dumps(row(n)) + "\n" for n in range(50))))
    assert "secret" not in drafted.text
    assert "71234" not in drafted.text
    classified = [name for name, prop in found.items() if prop.get("classification") == "pii"]
    assert classified == ["healthStatus", "salary", "type", "address"]


@pytest.mark.parametrize(
    ("name", "text", "exit_code", "says"),
    [
        ("t.csv", "secret@example.com,1\nb@example.com,2\n", 3, "looks like a row"),
        ("t.csv", "secret,1\nb,2\n", 3, "looks like a row"),
        ("t.csv", "", 3, "is empty"),
        ("t.jsonl", "", 3, "has no columns"),
        ("t.parquet", "a,b\n", 2, "not what its name says"),
        ("t.csv", "email,b\nsecret@example.com,1\nsecret@example.com,1,2\n", 1, "line 3"),
    ],
)
def test_data_that_no_contract_can_pass(saved, name, text, exit_code, says):
    done = lakepact("init", saved(name, text))
    assert done.exit_code == exit_code, done.output
    assert says in done.output
    assert "secret" not in done.output


def test_a_name_that_leads_nowhere(cloud):
    assert "a table is written database.table" in lakepact("init", "orders").output
    assert "there is no table nowhere.orders" in lakepact("init", "nowhere.orders").output
