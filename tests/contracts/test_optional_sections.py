"""JDK date formats with optional sections."""

import pytest

from tests.support.contracts import contract_text

# A type and a format; the moment that the good values all mean; the good values; the bad ones.
FORMATS = [
    ("date", "[yyyy-MM-dd][dd/MM/yyyy]", "2024-02-03", ["2024-02-03", "03/02/2024"],
     ["", "30/02/2024", "2024/02/03", "2024-02-0304/02/2024"]),
    ("date", "[d MMM yy][yyyyMMdd]", "2024-02-03", ["3 Feb 24", "20240203"], ["3 Feb 2420240203"]),
    ("date", "yyyy[-MM][/dd]", "2024-01-01", ["2024", "2024-01", "2024-01/01"], ["2024/15"]),
    ("time", "[HH:mm][h:mm a]", "13:05:00", ["13:05", "1:05 PM"], ["", "1:05"]),
    ("time", "hh:mm[ a]", "13:05:00", ["01:05 PM"], ["01:05"]),
    ("timestamp", "[yyyy-MM-dd][dd.MM.yyyy] HH:mm[:ss][.SSSSSS][.SSS][XXX][X]", "2024-02-03T10:00:01.5Z",
     ["2024-02-03 10:00:01.500", "03.02.2024 12:00:01.500000+02", "2024-02-03 15:30:01.500+05:30"],
     [" 10:00", "2024-02-03 10:00.500", "2024-02-03 10:00Z+02"]),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "written", "moment", "good", "bad"), FORMATS, ids=[case[1] for case in FORMATS])
def test_a_value_is_read_by_the_sections_that_it_uses(engine, kind, written, moment, good, bad):
    options = {"format": written, "minimum": moment, "maximum": moment}
    text = contract_text([{"name": "x", "logicalType": kind, "logicalTypeOptions": options}])
    results = engine.check(text, t=f"SELECT unnest({good + bad}) AS x")
    assert results.not_passing == {"t.x:type": ("fail", len(bad))}
    assert results.of("t.x:minimum") == results.of("t.x:maximum") == ("pass", 0)


@pytest.mark.parametrize(
    ("written", "why"),
    [
        ("yyyy-MM-dd[ HH:MM]", "a part twice"),
        ("[yyyy-MM-dd HH:MM][dd/MM/yyyy]", "a part twice"),
        ("[dd/MM/yyyy][M/d/yyyy]", "both day first and month first"),
        ("[yyyy]" * 61, "more than 60 parts"),
    ],
)
def test_a_format_with_no_one_meaning_is_unverified(on_duckdb, written, why):
    text = contract_text([{"name": "x", "logicalType": "timestamp", "logicalTypeOptions": {"format": written}}])
    result = on_duckdb.check(text, t="SELECT '01/02/2024' AS x")["t.x:type"]
    assert result.state == "unverified"
    assert why in result.reason
