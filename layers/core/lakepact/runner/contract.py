"""Check or explain every object of a contract."""

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import TABLE_FORMATS
from lakepact.results.explanations import Explanation
from lakepact.results.reports import CheckReport
from lakepact.runner.context import RunContext
from lakepact.runner.needed_data import parts_read_by
from lakepact.runner.suite import explain_suite, run_suite, unverified_run
from lakepact.sources.source import Part
from lakepact.words import listed


def check_contract(contract: Contract, run_context: RunContext) -> CheckReport:
    run_context.parts = parts_read_by(contract, run_context.as_of, whole_rows=run_context.needs_whole_rows)
    runs = []
    for suite in contract.suites:
        try:
            runs.append(run_suite(contract, suite, run_context))
        except Unavailable as why:
            runs.append(unverified_run(contract, suite, run_context, str(why)))
    return CheckReport(contract, runs)


def explain_contract(contract: Contract, run_context: RunContext) -> Explanation:
    run_context.parts = dict.fromkeys(objects_read_by(contract), Part(has_rows=False))
    return Explanation(contract, [explain_suite(contract, suite, run_context) for suite in contract.suites])


def require_snapshots(contract: Contract, run_context: RunContext) -> None:
    """Refuses an id that none of the tables has, so that today's data is not mistaken for that snapshot's."""
    if not run_context.sources.snapshots:
        return
    tables, unopened = {}, []
    for of in objects_read_by(contract):
        try:
            table = run_context.rows(run_context.engine_for(of), of).table
            if table.snapshot and table.snapshot.kind in TABLE_FORMATS:
                tables[of.name] = table.label, table.snapshot
        except (CannotVerify, Unavailable):
            unopened.append(of.name)
    deltas = {label for label, snapshot in tables.values() if snapshot.kind == "delta"}
    for name, wanted in run_context.sources.snapshots:
        found = [snapshot for own, (_, snapshot) in tables.items() if name in (None, own)]
        if name is None and len(deltas) > 1:
            raise Refused(f"the contract reads several Delta tables; say whose version it is, as OBJECT={wanted}")
        if all(snapshot.id != str(wanted) for snapshot in found):
            cause = "it may have expired, and a table is read at one snapshot"
            cause = cause if found else "none of them is Iceberg or Delta"
            cause = f"{listed(unopened)} could not be opened; run without --snapshot to see why" if unopened else cause
            subject = f"{name} cannot" if name else "none of the contract's tables can"
            raise Refused(f"{subject} be read at the snapshot {wanted}: {cause}")


def objects_read_by(contract: Contract) -> list[SchemaObject]:
    """Its own, then those of other contracts that its relationships lead to."""
    read = [
        of for suite in contract.suites for check in suite.checks.values() for of in check.metric.objects(suite.object)
    ]
    return list(dict.fromkeys([*(suite.object for suite in contract.suites), *read]))
