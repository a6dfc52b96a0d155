"""Records are written and read back exactly, and a damaged file gets a clear error."""

import json
import math

import pytest
from msgspec import structs

from lakepact.errors import Refused
from lakepact.records import decode, encode, to_json
from lakepact.results.runs import RunRecord, RunSamples
from lakepact.results.verdicts import ClauseResult
from tests.support.schemas import ROOT

CLAUSE = ClauseResult(id="t:rows", pointer="/", state="pass", observed=0, reason=None, assurance="attested", samples=[])
STORED_RUNS = sorted((ROOT / "tests" / "stored").glob("**/runs/**/*.json"))


def test_a_clause_leaves_out_only_its_optional_keys():
    assert [*to_json(CLAUSE)] == ["id", "pointer", "state", "observed", "reason", "assurance", "samples"]


@pytest.mark.parametrize("changes", [{"reason": "caf\udce9 \\ é"}, {"observed": 10**400}, {"observed": math.inf}])
@pytest.mark.parametrize("indent", [None, 2])
def test_odd_values_come_back_as_they_were(changes, indent):
    clause = structs.replace(CLAUSE, **changes)
    assert decode(encode(clause, indent=indent), ClauseResult, "x") == clause


def test_nan_is_not_turned_into_null():
    assert math.isnan(decode(encode(structs.replace(CLAUSE, observed=math.nan)), ClauseResult, "x").observed)


@pytest.mark.parametrize("file", STORED_RUNS, ids=lambda file: file.name)
def test_a_stored_run_loses_nothing_when_it_is_decoded(file):
    assert to_json(decode(file.read_bytes(), RunRecord, "x")) == json.loads(file.read_bytes())


def test_keys_from_a_later_version_are_ignored():
    raw = b'{"format_version": 1, "samples": {}, "reasons": {}, "later": 1}'
    assert decode(raw, RunSamples, "x") == RunSamples(samples={}, reasons={})


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b'{"samples": {', "s.json is damaged: it is not JSON"),
        (b"\xff", "s.json is damaged: it is not JSON"),
        (b"[]", "s.json is damaged: at $: Expected `object`, got `array`"),
        (b'{"samples": {}}', "at $: Object missing required field `reasons`"),
        (b'{"samples": {"a": [{"line": "1"}]}, "reasons": {}}', "at $.samples[...][0].line: Expected `int`"),
        (b'{"\\ud800": 1}', "is not valid Unicode"),
        (b'{"samples": [], "format_version": 2}', "s.json has another format_version than 1; upgrade Lakepact"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place(raw, message):
    with pytest.raises(Refused) as refusal:
        decode(raw, RunSamples, "s.json")
    assert message in str(refusal.value)
