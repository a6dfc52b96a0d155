"""A broken clause says in which periods, files and segment its offenders are, alike on both engines."""

import pytest

from lakepact.errors import Refused
from lakepact.records import to_json
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings
from tests.support.engines import write_parquet

DAY = {"name": "day", "logicalType": "date"}
SEEN = {"name": "seen", "logicalType": "timestamp"}
N = {"name": "n", "logicalType": "integer", "required": True}
CODE = {"name": "code", "logicalType": "string", "logicalTypeOptions": {"maxLength": 2}}


def contract(*properties, quality=(), **values):
    return contract_text({"properties": [*properties], "quality": [*quality], "customProperties": settings(**values)})


def clause(results, clause_id):
    return to_json(results[clause_id])


def periods(results, clause_id):
    return [
        (found["period"], found["observed"], found["rows"]) for found in clause(results, clause_id).get("periods", [])
    ]


def in_lake(file):
    """A local file is named by its whole path, and a file in S3 from the table's folder."""
    return file.rpartition("/lake/")[2]


def files_of(found):
    return [(file["period"], in_lake(file["file"]), file["offenders"]) for file in found["files"]]


def folder_of(tmp_path, files):
    for name, query in files.items():
        write_parquet(tmp_path / "lake" / name, query)
    return tmp_path / "lake"


@pytest.mark.parametrize(
    ("grain", "zone", "wanted"),
    [
        ("week", "UTC", [("2026-11-02", 1, 1), ("2026-10-26", 3, 3)]),
        ("month", "America/New_York", [("2026-11-01", 3, 3), ("2026-10-01", 1, 1)]),
        (
            "hour",
            "America/New_York",  # where one o'clock came twice
            [
                (f"2026-{start}:00:00-0{west}:00", 1, 1)
                for start, west in (("11-01T19", 5), ("11-01T01", 5), ("11-01T01", 4), ("10-31T23", 4))
            ],
        ),
        (
            "hour",
            "Asia/Kolkata",
            [(f"2026-11-{start}:00:00+05:30", 1, 1) for start in ("02T05", "01T12", "01T10", "01T09")],
        ),
    ],
)
def test_grains_and_zones(engine, grain, zone, wanted):
    times = ["2026-11-01 03:59:59.9996", "2026-11-01 05:10:00", "2026-11-01 06:40:00", "2026-11-02 00:00:00"]
    rows = f"SELECT unnest({times})::TIMESTAMP AS seen, NULL::INT AS n"
    assert (
        periods(engine.check(contract(SEEN, N, period="seen", grain=grain, timezone=zone), t=rows), "t.n:required")
        == wanted
    )


def test_the_list_stops_at_100_and_rows_with_no_period_come_last(engine):
    day = "CASE i WHEN 0 THEN NULL WHEN 1 THEN DATE '9999-12-31' ELSE DATE '2026-01-01' + i::INT END"
    rows = f"SELECT {day} AS day, NULL::INT AS n FROM range({{}}) r(i)"
    few, many = (engine.check(contract(DAY, N, period="day"), t=rows.format(count)) for count in (4, 150))
    assert periods(few, "t.n:required") == [("2026-01-04", 1, 1), ("2026-01-03", 1, 1), (None, 2, 2)]
    assert (len(periods(many, "t.n:required")), clause(many, "t.n:required")["period_count"]) == (100, 149)
    assert periods(many, "t.n:required")[0] == ("2026-05-30", 1, 1)


@pytest.mark.parametrize(
    ("folder", "grain", "wanted"),
    [
        ("dt=2026-06-0{}", {}, "2026-06-02"),
        ("region=eu/ds=2026060{}", {}, "2026-06-02"),
        ("year=2026/month=6/day={}", {}, "2026-06-02"),
        ("year=2026/month=0{}", {}, "2026-02-01"),
        ("dt=2026-06-01/hour=0{}", {"grain": "hour", "timezone": "Europe/Oslo"}, "2026-06-01T02:00:00+02:00"),
    ],
)
def test_the_date_partition_is_the_period_and_its_file_is_named(engine, tmp_path, folder, grain, wanted):
    files = {
        f"{folder.format(1)}/a.parquet": "SELECT 1 AS n",
        f"{folder.format(2)}/b.parquet": "SELECT unnest([1, NULL]) AS n",
    }
    results = engine.check(contract(N, **grain), t=folder_of(tmp_path, files))
    assert periods(results, "t.n:required") == [(wanted, 1, 2)]
    assert files_of(clause(results, "t.n:required")) == [(wanted, [*files][1], 1)]


def test_samples_are_distinct_values_with_their_counts_from_the_newest_period_first(engine):
    days = {"10": ["old"] * 9 + ["both"], "11": ["both"] * 2 + ["worst"] * 7 + ["ok"]}
    lines = "".join(f"2026-06-{day},{code}\n" for day, codes in days.items() for code in codes)
    found = clause(
        engine.check(contract(DAY, CODE, period="day"), t=("t.csv", f"day,code\n{lines}")), "t.code:maxLength"
    )
    assert [(sample["value"], sample["count"], sample["period"][-2:]) for sample in found["samples"]] == [
        ("worst", 7, "11"),
        ("both", 2, "11"),
        ("old", 9, "10"),
    ]


def test_a_date_that_does_not_parse_is_in_no_period_and_keeps_its_hint(on_duckdb):
    results = on_duckdb.check(contract(DAY, period="day"), t=("t.csv", "day\n2026-06-01\nsoon\n"))
    assert periods(results, "t.day:type") == [(None, 1, 1)]
    assert "such as 'soon'" in results["t.day:type"].reason


def test_with_no_value_to_show_samples_are_the_newest_rows(engine):
    rows = "SELECT i AS id, DATE '2026-06-01' + (i // 6)::INT AS day, NULL::INT AS n FROM range(8) r(i)"
    found = clause(
        engine.check(contract({"name": "id", "primaryKey": True}, DAY, N, period="day"), t=rows), "t.n:required"
    )
    assert [sample["key"]["id"] for sample in found["samples"]] == ["6", "7", "0", "1", "2"]


def test_a_repeated_key_counts_in_the_period_and_the_file_that_repeated_it(engine, tmp_path):
    files = {
        "dt=2026-06-01/a.parquet": "SELECT unnest([1, 2, 3, 3]) AS id",
        "dt=2026-06-02/a.parquet": "SELECT unnest([4, NULL]) AS id",
        "dt=2026-06-02/b.parquet": "SELECT unnest([1, 1, 4]) AS id",
    }
    results = engine.check(contract({"name": "id", "primaryKey": True}), t=folder_of(tmp_path, files))
    found = clause(results, "t:primaryKey")
    assert (found["observed"], periods(results, "t:primaryKey")) == (5, [("2026-06-02", 4, 5), ("2026-06-01", 1, 4)])
    assert [file[1:] for file in files_of(found)] == [([*files][at], count) for at, count in ((2, 3), (1, 1), (0, 1))]
    assert [(sample["value"], sample["copies"]) for sample in found["samples"]] == [
        ("1", 3),
        ("4", 2),
        (None, 1),
        ("3", 2),
    ]


@pytest.mark.parametrize("is_array", [False, True])
def test_orphans_are_counted_by_period(engine, is_array):
    link = {"logicalType": "integer", "relationships": [{"to": "p.id"}]}
    parent = {"name": "parent", "logicalType": "array", "items": link} if is_array else {"name": "parent", **link}
    child = {"name": "t", "properties": [DAY, parent, {"name": "shop"}], "customProperties": settings(period="day")}
    text = contract_text(None, schema=[child, {"name": "p", "properties": [{"name": "id", "logicalType": "integer"}]}])
    value = "[i % 4, i % 4]" if is_array else "i % 4"
    rows = (
        f"SELECT DATE '2026-06-01' + (i // 8)::INT AS day, {value} AS parent, 's' || i % 2 AS shop FROM range(12) r(i)"
    )
    results = engine.check(text, t=rows, p="SELECT unnest([0, 2]) AS id")
    (found,) = [to_json(result) for result in results.report.clauses if result.state == "fail"]
    assert periods(results, found["id"]) == [("2026-06-02", 2, 4), ("2026-06-01", 4, 8)]
    assert found["samples"][0]["period"] == "2026-06-02"
    assert is_array or found["segment"] == {"column": "shop", "value": "s1", "observed": 2, "rows": 2}


def test_a_share_that_history_dilutes_says_so_in_one_query(engine):
    rules = [
        {"id": name, "metric": "nullValues", "unit": "percent", "mustBeLessThan": most}
        for name, most in (("diluted", 1), ("fine", 50))
    ]
    rows = "SELECT DATE '2026-03-07' + (i // 10)::INT AS day, if(i < 996, 1, NULL) AS x FROM range(1000) r(i)"
    results = engine.check(contract(DAY, {"name": "x", "quality": rules}, period="day"), t=rows)
    diluted = clause(results, "t.x:diluted")
    assert (diluted["state"], len(results.report.runs[0].queries), "periods" in diluted) == ("pass", 1, False)
    assert "2026-06-14, would fail on its own, at 40%; add `groupBy: day`" in diluted["reason"]
    assert "groupBy" not in clause(results, "t.x:fine")["reason"]


def test_a_share_is_of_the_rows_of_its_period_that_its_filter_keeps(engine):
    rule = {"id": "paid", "metric": "nullValues", "unit": "percent", "mustBe": 0, "arguments": {"where": "paid"}}
    rows = "SELECT DATE '2026-06-01' AS day, i < 4 AS paid, nullif(i % 4, 0) AS x FROM range(10) r(i)"
    results = engine.check(contract(DAY, {"name": "paid"}, {"name": "x", "quality": [rule]}, period="day"), t=rows)
    assert periods(results, "t.x:paid") == [("2026-06-01", 25, 4)]


# Of 1,000 rows on the newest day, 200 are in each app. The day before, every row of another app offends.
@pytest.mark.parametrize(
    ("offends", "app", "segment"),
    [
        (
            "i % 5 = 3 AND i < 400 OR i % 5 = 1 AND i < 100",
            {},
            {"column": "app", "value": "v3", "observed": 80, "rows": 200},
        ),
        ("i % 5 = 3 AND i < 395 OR i % 5 = 1 AND i < 105", {}, None),  # 79%
        ("i % 5 = 0", {}, {"column": "app", "value": None, "observed": 200, "rows": 200}),
        ("i % 7 = 0", {}, None),  # `common` has nine in ten of the offenders, and of the rows
        ("i % 200 = 7", {"classification": "pii"}, None),  # and `many` has too many values
    ],
)
def test_a_segment_holds_most_offenders_of_the_newest_broken_period(engine, offends, app, segment):
    rows = f"""SELECT DATE '2026-06-02' - (i // 1000)::INT AS day, 'v' || nullif(i % 5, 0) AS app, i % 11 > 0 AS common,
        i % 200 AS many, i % 5 AS undeclared, if(if(i < 1000, {offends}, i % 5 = 4), NULL, 1) AS n
        FROM range(2000) r(i)"""
    text = contract(DAY, {"name": "app", **app}, {"name": "common"}, {"name": "many"}, N, period="day")
    assert clause(engine.check(text, t=rows), "t.n:required").get("segment") == segment


@pytest.mark.parametrize(("shop", "value"), [("i % 5", 3), ("i % 5 = 3", True), ("(i % 5)::VARCHAR", "3")])
def test_a_segments_value_keeps_its_type(engine, shop, value):
    rows = f"SELECT DATE '2026-06-02' AS day, {shop} AS shop, nullif(i % 5, 3) AS n FROM range(100) r(i)"
    found = clause(engine.check(contract(DAY, {"name": "shop"}, N, period="day"), t=rows), "t.n:required")["segment"]
    assert (found["column"], found["value"], type(found["value"])) == ("shop", value, type(value))


def test_a_segment_may_be_a_file(engine, tmp_path):
    files = {
        "dt=2026-06-01/a.parquet": "SELECT unnest([1, 2]) AS n",
        "dt=2026-06-01/b.parquet": "SELECT unnest([NULL, NULL, 3]) AS n",
    }
    found = clause(engine.check(contract(N), t=folder_of(tmp_path, files)), "t.n:required")
    assert in_lake(found["segment"].pop("value")) == "dt=2026-06-01/b.parquet"
    assert found["segment"] == {"column": None, "observed": 2, "rows": 3}


def test_long_checks_are_traced_in_queries_that_athena_would_take(on_duckdb):
    rule = {"id": "known", "metric": "invalidValues", "mustBe": 0}
    rule["arguments"] = {"validValues": ["ok", *(f"{index:x<500}" for index in range(60))]}
    columns = [{"name": f"c{at}", "quality": [rule]} for at in range(6)]
    values = ", ".join(f"if(i < 2, 'bad', 'ok') AS c{at}" for at in range(6))
    rows = f"SELECT DATE '2026-06-01' AS day, i // 2 AS app, {values} FROM range(6) r(i)"
    results = on_duckdb.check(contract(DAY, {"name": "app"}, *columns, period="day"), t=rows)
    assert [results[f"t.c{at}:known"].segment.column for at in range(6)] == ["app"] * 6
    assert max(map(len, results.report.runs[0].queries)) < 262_144


def test_in_many_rows_a_column_with_many_values_is_ruled_out_first(on_duckdb):
    rows = "SELECT 'u' || i AS who, i % 5 AS app, nullif(i % 5, 3) AS n FROM range(250000) r(i)"
    results = on_duckdb.check(contract({"name": "who"}, {"name": "app"}, N), t=rows)
    assert clause(results, "t.n:required")["segment"] == {
        "column": "app",
        "value": 3,
        "observed": 50000,
        "rows": 50000,
    }
    assert '"who" AS "_c' not in results.report.runs[0].queries[-1]


def test_a_folder_that_is_named_after_a_sensitive_value_is_masked(engine, tmp_path):
    files = {f"dt=2026-06-01/who=SECRET{n}/a.parquet": f"SELECT nullif({n}, 2) AS n FROM range(3)" for n in (1, 2)}
    results = engine.check(contract(N, {"name": "who", "classification": "pii"}), t=folder_of(tmp_path, files))
    assert periods(results, "t.n:required") == [("2026-06-01", 3, 6)]
    assert "SECRET" not in str(to_json(results.report.record()))


def test_on_athena_so_is_a_folder_that_may_be(lake):
    lake.table("n int, who string", "dt date")
    for folder, value in (("SECRET", "NULL::INT"), ("other", "1")):
        lake.put_parquet(f"t/dt=2026-06-01/{folder}/a.parquet", f"SELECT {value} AS n, 'x' AS who FROM range(3)")
    lake.partition("t/dt=2026-06-01", "2026-06-01")
    found = lake.check({"properties": [N, {"name": "who", "classification": "pii"}]})["t.n:required"]
    assert [found.segment.value, *(one.file for one in found.files)] == ["dt=2026-06-01/(masked)/a.parquet"] * 2


def test_a_share_that_history_dilutes_is_noted_in_text_and_in_junit(tmp_path):
    rule = {"id": "known", "metric": "nullValues", "unit": "percent", "mustBeLessThan": 50}
    (tmp_path / "c.yaml").write_text(contract(DAY, {"name": "x", "quality": [rule]}, period="day"))
    (tmp_path / "t.csv").write_text("day,x\n2026-06-01,1\n2026-06-01,1\n2026-06-02,\n")
    for output in ("text", "junit"):
        done = lakepact("check", str(tmp_path / "c.yaml"), str(tmp_path / "t.csv"), "--format", output)
        assert (done.exit_code, "2026-06-02, would fail on its own, at 100%" in done.stdout) == (0, True)


@pytest.mark.parametrize("in_folders", [False, True])
def test_a_sensitive_period_is_never_named(engine, tmp_path, in_folders):
    files = {f"day=1984-02-0{at}/a.parquet": f"SELECT nullif({at}, 2) AS n" for at in (1, 2)}
    rows = (
        folder_of(tmp_path, files)
        if in_folders
        else "SELECT DATE '1984-02-01' + i::INT AS day, nullif(i, 1) AS n FROM range(2) r(i)"
    )
    share = {"id": "share", "metric": "nullValues", "unit": "percent", "mustBeLessThan": 60}
    results = engine.check(contract(DAY | {"classification": "pii"}, N | {"quality": [share]}, period="day"), t=rows)
    assert clause(results, "t.n:required")["observed"] == 1
    assert "1984-" not in str(to_json(results.report.record()))


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"period": "n"}, "n cannot be the period of t: it is of type integer, and a period needs a date"),
        ({"period": "dya"}, "there is no such property; did you mean 'day'"),
        ({"period": "day", "grain": "hour"}, "needs a timestamp"),
        ({"grain": "daily"}, "lakepact.grain must be hour, day, week or month"),
        ({"settleHours": -1}, "lakepact.settleHours must be a number of hours"),
    ],
)
def test_a_period_that_the_contract_shows_to_be_wrong_is_refused(values, says):
    with pytest.raises(Refused, match=says):
        compiled(contract(DAY, N, **values))


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"period": "loaded_on"}, "there is no column 'loaded_on'"),
        ({"period": "note"}, "note is varchar, and a period needs a date or a timestamp"),
        ({"grain": "week"}, "no date partition"),
    ],
)
def test_a_period_that_the_table_shows_to_be_wrong_is_no_pass(on_duckdb, values, says):
    results = on_duckdb.check(contract(N, {"name": "note"}, **values), t="SELECT 1 AS n, 'x' AS note")
    assert results.report.state == "unverified"
    assert says in clause(results, "t:period")["reason"]


def test_a_contracts_period_is_for_the_objects_that_declare_it():
    schema = [{"name": "facts", "properties": [DAY]}, {"name": "shops", "properties": [N]}]
    suites = compiled(contract_text(None, schema=schema, customProperties=settings(period="day"))).suites
    assert [suite.object.period and suite.object.period.path for suite in suites] == ["day", None]
