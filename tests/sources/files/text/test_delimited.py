import gzip

import pytest

from tests.support.contracts import contract_text

CONTRACT = contract_text("""
- {name: id, logicalType: integer, primaryKey: true}
- {name: town, logicalType: string, required: true, enum: [{value: Köln}, {value: "a, \\"b\\"\\nc"}]}
""")
CSV = 'id,town\n1,Köln\n2,"a, ""b""\nc"\n3,\n'
ANSWER = {"t.town:required": ("fail", 1)}


def with_delimiter(delimiter):
    return CSV.replace(",", delimiter).replace(f"a{delimiter} ", "a, ")


@pytest.mark.parametrize(
    "saved",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *(CSV.replace("\n", line_end) for line_end in ("\r\n", "\r")),
        *map(with_delimiter, ";\t|"),
        gzip.compress(CSV.encode("utf-16")),
        'id, town\n1, Köln\n2, "a, ""b""\nc"\n3, \n',
        'id, town\n1, Köln\n2,"a, ""b""\nc"\n3,\n',
        "sep=^\n" + with_delimiter("^"),
        f'Towns by id, 2026\nthe "final list\n\n{CSV}',
        CSV.replace("id,town", ' ID ,"Town"'),
        CSV.replace("Köln\n", "Köln\n\n , \n") + "\n\n\x1a",
        'id,town,,\n1,Köln,,\n2,"a, ""b""\nc",,\n3,,,',
        'id,town\n1,Köln,\n2,"a, ""b""\nc",\n3,"",',
        ',,id,town\n,,1,Köln\n,,2,"a, ""b""\nc"\n,,3,\n',
        'town,id\nKöln, 1 \n"a, ""b""\nc",2.0\n,+3\n',
    ],
)
def test_how_a_file_is_saved_changes_no_result(on_duckdb, saved):
    results = on_duckdb.check(CONTRACT, t=("t.csv", saved))
    assert results.not_passing == ANSWER
    assert results["t:notEmpty"].observed == 3


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("2,Köln,x\n", "has 3 fields"),
        ("2,Köln,\n", "has 3 fields"),
        ("2\n", "has 1 field"),
        ('2,"Köln\n', "ends inside a quote"),
        ('2,"Kö"ln\n', "text after a closing quote"),
    ],
)
@pytest.mark.parametrize("after", ["3,Köln\n4,Köln\n", '3,"Köln"\n4,Köln\n'])
def test_a_bad_line_is_named_and_swallows_no_other(on_duckdb, lines, cause, after):
    results = on_duckdb.check(CONTRACT, t=("t.csv", f"id,town\n1,Köln\n{lines}{after}"))
    assert results.not_passing == {"t:rows": ("fail", 1)}
    assert (results["t:rows"].samples, results["t:notEmpty"].observed) == ([{"line": 3}], 3)
    assert cause in results["t:rows"].reason


def test_a_sample_has_its_line_in_the_file(on_duckdb):
    results = on_duckdb.check(CONTRACT, t=("t.csv", f"Title\n\n{CSV}"))
    assert results["t.town:required"].samples == [{"key": {"id": "3"}, "line": 7}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "id,town, ID\n1,a,1\n", "names the column 'id' twice"),
        ("t.csv", "id,town\n1,Köln\n2,".encode() + "Köln".encode("cp1252"), "line 3 of"),
        ("t.yaml", "id: 1", "is YAML"),
        ("t.txt", "# towns\nid: 1\ntown:\n  - Köln\n", "is YAML"),
        ("t.csv", b"id,town\n\x00\x01\x02", "is not text"),
        ("t.csv", "<!DOCTYPE html><title>Sign in</title>", "error page"),
        ("t.csv.gz", gzip.compress(CSV.encode() * 999)[:-20], "cut short"),
        ("t.parquet", CSV, "not what its name says"),
        ("t.parquet", b"PAR1\x00\x00", "cut short"),
        ("t.parquet.gz", gzip.compress(b"PAR1\x00\x00"), "Parquet inside gzip"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ("t.xlsx", b"PK\x03\x04", "cut short"),
    ],
)
def test_what_cannot_be_read_is_unverified_with_its_cause(on_duckdb, name, content, cause):
    results = on_duckdb.check(CONTRACT, t=(name, content))
    assert {state for state, _ in results.not_passing.values()} == {"unverified"}
    assert cause in results["t:present"].reason


def test_strings_are_kept_as_they_are_and_a_long_one_is_read(on_duckdb):
    text = contract_text(
        "[{name: a, logicalType: string, unique: true, required: true, logicalTypeOptions: {maxLength: 3000000}}]"
    )
    results = on_duckdb.check(text, t=("t.csv", f'a\n7\n07\n 7\nNA\n\\N\n""\n{"é" * 3_000_000}\n'))
    assert (results.not_passing, results["t:notEmpty"].observed) == ({"t.a:required": ("fail", 1)}, 7)


@pytest.mark.parametrize(("line_end", "value"), [("\n", "a\r\nb"), ("\n", "a\rb"), ("\r\n", "a\nb"), ("\r\n", "a\rb")])
def test_a_line_break_of_another_kind_than_the_files_is_kept_in_a_value(on_duckdb, line_end, value):
    text = contract_text([{"name": "id"}, {"name": "note", "logicalType": "string", "enum": [{"value": value}]}])
    results = on_duckdb.check(text, t=("t.csv", f'id,note{line_end}1,"{value}"\r\n2,"{value}"\n'))
    assert (results.not_passing, results["t:notEmpty"].observed) == ({}, 2)


@pytest.mark.parametrize("text", ["id,town\n1, Köln\n", "id, town\n1, Köln\n2,Köln\n"])
def test_a_space_that_does_not_follow_every_delimiter_is_part_of_its_value(on_duckdb, text):
    assert on_duckdb.check(CONTRACT, t=("t.csv", text)).not_passing == {"t.town:enum": ("fail", 1)}
