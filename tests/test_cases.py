"""The cases in tests/cases: a contract, its data and the right answers, on the command line and on both engines."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
import yaml

from lakepact.records import to_json
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF, QUIET, contract_text

STATES_BY_EXIT = {0: {"pass", "warn"}, 1: {"fail", "critical"}, 3: {"unverified"}}


def cases_of(*names):
    files = [Path(__file__).parent / "cases" / f"{name}.yaml" for name in names]
    return [pytest.param(case, id=case["name"]) for file in files for case in yaml.safe_load(file.read_text("utf-8"))]


def text_of(case):
    return case.get("text") or contract_text(case.get("object"), **case.get("contract", {}))


def data_of(case):
    def source(name, given):
        kind = next(key for key in ("sql", "csv", "jsonl") if key in given)
        return given[kind] if kind == "sql" else (f"{name}.{kind}", given[kind].encode(given.get("encoding", "utf-8")))

    return {name: source(name, given) for name, given in case.get("data", {}).items()}


def assert_answers(case, report, output):
    assert report["state"] in STATES_BY_EXIT[case["exit"]]
    clauses = {clause["id"]: clause for clause in report["clauses"]}
    assert len(clauses) == len(report["clauses"])
    for clause_id, wanted in case.get("expect", {}).items():
        state, observed = wanted if isinstance(wanted, list) else (wanted, None)
        assert clauses[clause_id]["state"] == state, clauses[clause_id]
        assert observed is None or clauses[clause_id]["observed"] == pytest.approx(observed, rel=1e-9), clause_id
        assert state == "metadata" or clauses[clause_id]["reason"]
    if "expect" in case:
        assert [
            clause for key, clause in clauses.items() if key not in case["expect"] and clause["state"] not in QUIET
        ] == []
    assert part_of(clauses, case.get("fields", {})) == case.get("fields", {})
    assert_wording(case, output)


def part_of(found, wanted):
    """Without the keys that a case does not ask about."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return {key: part_of(found.get(key), part) for key, part in wanted.items()}
    if isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
        return [*map(part_of, found, wanted)]
    return found


def assert_wording(case, output):
    assert [text for text in case.get("says", []) if text not in output] == []
    assert [text for text in case.get("never", []) if text in output] == []


@pytest.mark.parametrize("case", cases_of("core", "clauses", "files", "edges", "loads"))
def test_on_the_command_line(case, on_duckdb, tmp_path, monkeypatch, far_from_utc):
    monkeypatch.chdir(tmp_path)
    Path("contract.yaml").write_text(text_of(case), encoding="utf-8")
    data = [f"{name}={on_duckdb.save(name, source)}" for name, source in data_of(case).items()]
    done = lakepact("check", "contract.yaml", *data, "--as-of", AS_OF, "--format", "json", *case.get("args", []))
    assert done.exit_code == case["exit"], done.output
    if case["exit"] == 2:
        assert_wording(case, done.output)
        assert "line" not in case or case["line"] in [diagnostic["line"] for diagnostic in done.json["diagnostics"]]
    else:
        assert_answers(case, done.json, done.output)


@pytest.mark.parametrize(
    "case", [case for case in cases_of("core", "clauses", "edges", "loads") if case.values[0]["exit"] != 2]
)
def test_through_pyathena_on_trino(case, on_trino, far_from_utc):
    text, data = text_of(case), data_of(case)
    if not data:  # the table that is not there
        text = contract_text(case["object"] | {"physicalName": f"{on_trino.database}.nowhere"})
        case = case | {"says": [f"no table {on_trino.database}.nowhere"]}
    where = dict(pairwise(case.get("args", []))).get("--where")
    report = to_json(on_trino.check(text, where=where, **data).report.record())
    assert_answers(case, report, json.dumps(report, ensure_ascii=False))
    assert {suite["engine"] for suite in report["suites"]} == {"athena" if data else None}
