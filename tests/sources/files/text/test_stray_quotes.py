from unittest.mock import patch

import pytest

from lakepact.records import to_json
from lakepact.sources.files.text import direct
from tests.support.contracts import contract_text, settings

FILMS = "[{name: id}, {name: title}, {name: year, logicalType: integer, logicalTypeOptions: {minimum: 1900}}]"
SWALLOWING = 'id,title,year\n1,"Open,1999\n{}3,Twelve inch 12",2001\n4,Last,2002\n'


@pytest.mark.parametrize(
    ("between", "count"),
    [
        ("", 2),
        ("2,Plain,1066\n", 3),
        ("\n2,Plain,1066\n", 3),
        ('2,"",1066\n', 3),
        ("2,a,1\nragged\n2,b,1\n", 5),
        ('2,Say ""hi"",1066\n', 3),
    ],
)
def test_rows_inside_a_quote_are_bad_lines(on_duckdb, between, count):
    results = on_duckdb.check(contract_text(FILMS), t=("t.csv", SWALLOWING.format(between)))
    assert (results.not_passing, results["t:notEmpty"].observed) == ({"t:rows": ("fail", count)}, 1)
    assert "line 2 of" in results["t:rows"].reason
    assert "lakepact.quote" in results["t:rows"].reason


def test_a_stray_quote_is_seen_beside_real_ones(on_duckdb):
    results = on_duckdb.check(contract_text(FILMS), t=("t.csv", 'id,title,year\n"1,a","Open,1999\n2,b","2,001"\n'))
    assert results.of("t:rows") == ("fail", 2)


@pytest.mark.parametrize("field", ['"Main St\nOslo"', '"a, b\nc"', '"a,1\nplain\nprose\n2,b"', '"a,""b"" c\nd"'])
def test_a_field_with_line_breaks_is_one_value(on_duckdb, field):
    results = on_duckdb.check(contract_text(FILMS), t=("t.csv", f"id,title,year\n1,{field},1999\n"))
    assert (results.not_passing, results["t:notEmpty"].observed) == ({}, 1)


@pytest.mark.parametrize("least_for_duckdb", [0, 10**9])
@pytest.mark.parametrize(
    ("quote", "text", "rows", "too_early"),
    [
        ("none", SWALLOWING.format("2,Plain,1066\n"), 4, 1),
        ('"', SWALLOWING.format("2,Plain,1066\n"), 2, 0),
        ("'", "id,title,year\n1,'a, ''b''',1066\n2,\"c,1999\n", 2, 1),
    ],
)
def test_the_setting_settles_it(on_duckdb, least_for_duckdb, quote, text, rows, too_early):
    with patch.multiple(direct, MIN_BYTES=least_for_duckdb, MIN_BYTES_A_FILE=0):
        results = on_duckdb.check(contract_text(FILMS, customProperties=settings(quote=quote)), t=("t.csv", text))
    assert [results[key].observed for key in ("t:rows", "t:notEmpty", "t.year:minimum")] == [0, rows, too_early]


def test_a_header_does_not_swallow_rows(on_duckdb):
    results = on_duckdb.check(contract_text("[{name: id}]"), t=("t.csv", 'id,"note\n1,SECRET\n2,b"\n3,c\n'))
    assert results["t:present"].state == "unverified"
    assert "lakepact.quote" in results["t:present"].reason


@pytest.mark.parametrize(
    ("stated", "rows"),
    [
        ({}, '1,"hi,SECRET@example.com\n2,ho",b@example.com\n'),
        ({}, '1,"hi,SECRET@example.com,\n2,ho",b@example.com\n' * 2),
        ({"quote": '"'}, '1,"hi,SECRET@example.com\n2,ho",b@example.com\n' * 2),
    ],
)
def test_a_stray_quote_shows_no_sensitive_value_in_another_column(on_duckdb, stated, rows):
    columns = """
    - {name: id}
    - {name: note, logicalType: string, primaryKey: true, logicalTypeOptions: {maxLength: 5}}
    - {name: email, classification: pii}
    """
    text = contract_text(columns, customProperties=settings(**stated))
    report = on_duckdb.check(text, t=("t.csv", f"id,note,email\n{rows}")).report
    assert report.state == "fail"
    assert "SECRET" not in str(to_json(report.record()))


@pytest.mark.parametrize(("stated", "row"), [({}, "1,a,SECRET,"), ({"quote": '"'}, "1,a,SECRET")])
def test_a_stray_quote_shows_no_sensitive_value_in_a_columns_name(on_duckdb, stated, row):
    text = contract_text("[{name: id}, {name: email, classification: pii}]", customProperties=settings(**stated))
    report = on_duckdb.check(text, t=("t.csv", f'id,email,"note\n{row}\n2,b,c"\n3,d,e\n')).report
    assert "1 undeclared column" in str(to_json(report.record()))
    assert "SECRET" not in str(to_json(report.record()))
