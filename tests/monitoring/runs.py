"""Made-up runs, for tests of what is derived from them."""

from lakepact.records import ContractIdentity
from lakepact.results.reports import identity
from lakepact.results.runs import RunRecord
from lakepact.results.verdicts import ClauseResult, overall, tally


def clause_result(clause_id, state, observed=None, reason=None, **more):
    about = {"pointer": "/", "assurance": "attested", "samples": []}
    return ClauseResult(id=clause_id, state=state, observed=observed, reason=reason, **about, **more)


def run_record(name, at, clauses, contract=None, **more):
    states = [clause.state for clause in clauses]
    nothing = dict.fromkeys(["schedule", "target", "engine", "snapshot", "slice", "bytes_scanned"])
    return RunRecord(
        **nothing | {"run_id": at} | more,
        name=name,
        team="shop",
        contract=identity(contract) if contract else ContractIdentity(id="case", version="1", fingerprint=""),
        definition="",
        as_of=at,
        started=at,
        state=overall(states),
        counts=tally(states),
        queries=[],
        clauses=clauses,
    )
