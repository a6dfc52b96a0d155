"""Check or explain every object of a contract."""

from collections.abc import Collection

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.results.explanations import Explanation
from lakepact.results.reports import CheckReport
from lakepact.runner.context import RunContext
from lakepact.runner.suite import explain_suite, run_suite, unverified_run
from lakepact.words import listed


def check_contract(contract: Contract, run_context: RunContext) -> CheckReport:
    runs = []
    for suite in contract.suites:
        try:
            runs.append(run_suite(contract, suite, run_context))
        except Unavailable as why:
            runs.append(unverified_run(contract, suite, run_context, str(why)))
    return CheckReport(contract, runs)


def explain_contract(contract: Contract, run_context: RunContext) -> Explanation:
    return Explanation(contract, [explain_suite(contract, suite, run_context) for suite in contract.suites])


def require_snapshots(contract: Contract, run_context: RunContext, wanted: Collection[int]) -> None:
    """Refuses an id that none of the tables has, so that today's data is not mistaken for that snapshot's."""
    if not wanted:
        return
    found, unopened = set(), []
    for schema_object in objects_read_by(contract):
        try:
            snapshot = run_context.rows(run_context.engine_for(schema_object), schema_object).table.snapshot
            found |= {snapshot.id} if snapshot and snapshot.kind == "iceberg" else set()
        except (CannotVerify, Unavailable):
            unopened.append(schema_object.name)
    if missing := [snapshot_id for snapshot_id in wanted if str(snapshot_id) not in found]:
        cause = "it may have expired, and a table is read at one snapshot" if found else "none of them is Iceberg"
        cause = f"{listed(unopened)} could not be opened; run without --snapshot to see why" if unopened else cause
        raise Refused(f"none of the contract's tables can be read at the snapshot {missing[0]}: {cause}")


def objects_read_by(contract: Contract) -> list[SchemaObject]:
    """Its own, then those of other contracts that its relationships lead to."""
    read = [
        of for suite in contract.suites for check in suite.checks.values() for of in check.metric.objects(suite.object)
    ]
    return list(dict.fromkeys([*(suite.object for suite in contract.suites), *read]))
