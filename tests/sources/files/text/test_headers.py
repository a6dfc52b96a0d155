import pytest
import yaml

from lakepact.records import to_json
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.engines import workbook

TOWNS = contract_text("[{name: id, logicalType: integer}, {name: town}, {name: size, logicalType: integer}]")
BODY = "id,town,size\n3,Ulm,30\n4,Bonn,40\n"


@pytest.mark.parametrize(
    ("above", "lines"),
    [
        ("1,Köln,10\n2,Jena,x\n", [1, 2]),
        ("Towns\n\n1,,\n\n", [3]),
        ("x,Köln,10\nx,Jena,x\n", [1, 2]),
        ("id,town\n1,Köln\n2,Jena\n", [2, 3]),
        ("key,city,people\n1,Köln,10\n", [2]),
        ("id;town\nA;Köln\n", [2]),
        ("Towns\nkey,people\n1,10\n", [3]),
        ("1|10\n2|20\n\n", [1, 2]),
        ("city\tpeople\nKöln\t1\nJena\t2\nUlm\t3\nBonn\t4\n", [2, 3, 4, 5]),
    ],
)
def test_rows_above_the_header_are_named_and_not_dropped(on_duckdb, above, lines):
    results = on_duckdb.check(TOWNS, t=("t.csv", above + BODY))
    assert results.not_passing == {"t:rows": ("fail", len(lines))}
    assert [sample["line"] for sample in results["t:rows"].samples] == lines
    assert "is a row above the header" in results["t:rows"].reason


@pytest.mark.parametrize(
    "above",
    [
        "Towns,,\n",
        "Exported,2026-06-01,\n",
        "Towns, by size, in Germany\n",
        "Key,Name,People\n",
        "size,3\nBy,us\n",
        "2026-06-01,10:00\n",
        "Year,2026\nMonth,5\nRows,2\n",
        "latitude,longitude\n52.5,13.4\n\n",
    ],
)
def test_titles_are_not_rows_and_are_counted(on_duckdb, above):
    results = on_duckdb.check(TOWNS, t=("t.csv", above + BODY))
    assert results.not_passing == {}
    assert f"; {len(above.strip().splitlines())} title line" in results["t:rows"].reason


def test_a_long_table_of_words_above_the_header_is_no_title(on_duckdb):
    assert on_duckdb.check(TOWNS, t=("t.csv", "a,b\n" * 150 + BODY)).of("t:rows") == ("fail", 149)


@pytest.mark.parametrize(
    ("above", "expected"), [("All our towns\n", {}), ("Towns\n\n", {}), ("Bonn\nJena\n", {"t:rows": ("fail", 2)})]
)
def test_lines_above_the_header_of_one_column(on_duckdb, above, expected):
    results = on_duckdb.check(contract_text("[{name: town}]"), t=("t.csv", f"{above}town\nUlm\n"))
    assert results.not_passing == expected


def test_rows_above_the_header_of_a_workbook(on_duckdb, tmp_path):
    rows = [["Towns"], [1, "Köln"], ["id", "town", "size"], [2, "Ulm", 30]]
    assert on_duckdb.check(TOWNS, t=workbook(tmp_path, Data=rows))["t:rows"].samples == [{"line": 2}]


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ("[{name: ssn, classification: pii}, {name: age}]", "ssnSECRET,41\nSECRET-2,42\n"),
        ("[{name: ssn, classification: pii}, {name: age}]", "SECRET,SECRET\nb,c\n"),
        ("[{name: kind}, {name: email, classification: pii}]", "phone,1\nemail,SECRET\nemail,b\n"),
        ("[{name: kind}, {name: email}]", "email,SECRET@example.com\nemail,b@example.com\n"),
        ("[{name: id}, {name: town}]", "1,SECRET\n2,b\n"),
        ("[{name: id}, {name: town}]", "1,SECRET\n"),
        ("[{name: town}]", "Ulm,SECRET\nBonn,b\n"),
    ],
)
def test_a_row_is_never_shown_as_the_names_of_columns(on_duckdb, properties, text):
    results = on_duckdb.check(contract_text(properties), t=("t.csv", text))
    assert results.report.state == "fail"
    assert "secret" not in str(to_json(results.report.record())).lower()


def test_a_file_with_no_header_says_so_even_if_no_column_is_needed(on_duckdb):
    text = contract_text("[{name: id}, {name: town}]", customProperties=settings(mayBeAbsent=True))
    results = on_duckdb.check(text, t=("t.csv", "1,Ulm\n2,Bonn\n"))
    assert results.of("t:rows") == ("fail", 1)
    assert "no header" in results["t:rows"].reason


@pytest.mark.parametrize("text", ["id,e_mail,extra\n1,a,b\n", "ids,e_mail\n1,a\n"])
def test_a_renamed_column_is_still_suggested(on_duckdb, text):
    results = on_duckdb.check(contract_text("[{name: id}, {name: email, classification: pii}]"), t=("t.csv", text))
    assert "did you mean 'e_mail'" in results["t.email:present"].reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,town,\n1,a,\n2,b,\n3,c\n", "has 2 fields where the header has 3"),
        (",id,town\n,1,a\n,2,b\n,3\n", "has 2 fields where the header has 3"),
        ("id,town,\n1,a,\n2,b,\n3,c,d\n", "has a value beside the table's columns"),
    ],
)
def test_a_bad_line_is_compared_with_the_header_as_it_is_written(on_duckdb, text, cause):
    results = on_duckdb.check(contract_text("[{name: id}, {name: town}]"), t=("t.csv", text))
    assert results["t:rows"].reason.endswith(cause)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("tag\nred\nx;y\n", ["tag"]),
        ("tag\nred\nx;y\nblue\ngreen\n", ["tag"]),
        ("tag\nred\nblue\nx|y\na|b\n", ["tag"]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", ["id", "tags"]),
        ("Towns\nid;town\n1;Ulm\n", ["id", "town"]),
        ("Our towns\nBy us\nToday\nid;town\n1;Ulm\n", ["id", "town"]),
        ("Towns\n\nid;town\n1;Ulm\n", ["id", "town"]),
        ("tag\nred\n\nx;y\n", ["tag"]),
        ("my tag\nred\nblue\nx;y\nz;w\n", ["my tag"]),
    ],
)
def test_init_finds_the_header_with_no_name_to_go_by(tmp_path, text, names):
    (tmp_path / "t.csv").write_text(text)
    done = lakepact("init", tmp_path / "t.csv")
    assert done.exit_code == 0, done.output
    assert [column["name"] for column in yaml.safe_load(done.stdout)["schema"][0]["properties"]] == names


def test_init_does_not_read_a_contract_as_data(tmp_path):
    (tmp_path / "t.yaml").write_text(TOWNS)
    done = lakepact("init", tmp_path / "t.yaml")
    assert (done.exit_code, "is YAML" in done.output) == (2, True)
