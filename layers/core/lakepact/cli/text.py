"""Reports for a person at a terminal. They lead with what broke and why."""

import os
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import groupby

from lakepact.cli.breakdown_text import breakdown_lines
from lakepact.cli.group_table import group_table
from lakepact.errors import Diagnostic
from lakepact.results.cost import in_bytes, in_dollars
from lakepact.results.explanations import Explanation
from lakepact.results.measurement import Sample
from lakepact.results.reports import CheckReport, LintReport, needing_attention
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import WORST_FIRST, ClauseResult, tally
from lakepact.words import counted, listed, printable, shortened

_STYLES = {"critical": "bold white on red", "fail": "bold red", "unverified": "bold magenta", "warn": "bold yellow"}
_STYLES |= {
    "pass": "bold green",
    "error": "bold red",
    "warning": "bold yellow",
    "refused": "bold red",
    "accepted": "bold green",
    "released": "bold green",
    "blocked": "bold red",
}
_INDENT = " " * 12


def say(*parts: str | tuple[str, str], is_error: bool = False) -> None:
    """Every part is shown as text: no markup in it is read, and no control character is sent."""
    safe = [printable(part) if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts]
    stream = sys.stderr if is_error else sys.stdout
    if not (stream.isatty() or os.environ.get("FORCE_COLOR")):
        print("".join(part if isinstance(part, str) else part[0] for part in safe), file=stream, flush=True)
        return
    from rich.console import Console  # slow to import, and a log has no use for it
    from rich.text import Text

    Console(file=stream, soft_wrap=True).print(Text.assemble(*safe))


def badge(state: str) -> tuple[str, str]:
    return f"{state.upper():<11} ", _STYLES.get(state, "dim")


def coverage(counts: dict[str, int]) -> str:
    states = (*WORST_FIRST, "not_run", "missing", "disabled")
    checked = [f"{counts[state]:,} {state.replace('_', ' ')}" for state in states if state in counts]
    return f"{', '.join(checked) or 'nothing was checked'}; {counts.get('not_enforced', 0):,} not enforced"


def print_check(report: CheckReport) -> None:
    print_findings(report.clauses)
    contract = report.contract
    _print_not_enforced(report.clauses)
    print_diagnostics(contract.document.source, contract.warnings)
    for run in report.runs:
        if run.engine:
            _print_run(run)
    counts = tally(clause.state for clause in report.clauses)
    say(badge(report.state), (f"{contract.id} {contract.version}", "bold"), f": {coverage(counts)}")


def _print_run(run: SuiteRun) -> None:
    details = [f"{run.suite}: {run.target} on {run.engine}"]
    if run.snapshot and run.snapshot.kind in ("iceberg", "delta"):
        details.append(f"at {'version' if run.snapshot.kind == 'delta' else 'snapshot'} {run.snapshot.id}")
    if run.slice:
        details.append(f"only where {run.slice}")
    if run.partitions and run.partitions.read < run.partitions.total:
        details.append(f"{run.partitions.read:,} of {counted(run.partitions.total, 'partition')} read")
    if reused := sorted(clause.reused_from for clause in run.clauses if clause.reused_from):
        details.append(f"{counted(len(reused), 'measurement')} reused (the oldest from {reused[0]})")
    if run.bytes_scanned is not None and run.estimated_dollars is not None:
        cost = f"{in_bytes(run.bytes_scanned)} scanned for about {in_dollars(run.estimated_dollars)}"
        details.append(cost if run.queries else "nothing scanned")
    say((", ".join(details), "dim"))
    for label, snapshot in {run.target or "": run.snapshot, **run.also_read}.items():
        if snapshot is None:
            why = "changed during the run" if label in run.changed else "has no snapshot"
            say((f"{run.suite}: {label} {why}, so what was measured on it is attested, not verified", "yellow"))


def print_explanation(explanation: Explanation) -> None:
    def bound(most: Decimal | None) -> str:
        return "a cost that has no known bound" if most is None else f"at most {in_dollars(most)}"

    for suite in explanation.suites:
        say((suite.suite, "bold"), f": {suite.target} on {suite.engine}" if suite.engine else "")
        if suite.reused:
            say((f"-- {counted(len(suite.reused), 'check')} will reuse stored measurements", "dim"))
        for query in suite.queries:
            size = "" if query.most_bytes is None else f", at most {in_bytes(query.most_bytes)}"
            say((f"-- {'' if query.is_certain else 'if needed: '}{query.purpose}{size}", "dim"))
            say(query.sql, ";")
        if suite.obstacle:
            say(badge("unverified"), suite.obstacle)
        elif suite.is_billed:
            budget = f", within its budget of {in_dollars(suite.budget)}" if suite.budget else ""
            say(f"{suite.suite}: {bound(suite.most_dollars)}{budget}")
        say()
    contract = explanation.contract
    say((f"{contract.id} {contract.version}", "bold"), f": {bound(explanation.most_dollars)}. No query was run.")


def print_findings(clauses: Sequence[ClauseResult]) -> None:
    # One missing table or column leaves many clauses unverified, for one reason.
    for _, group in groupby(
        needing_attention(clauses),
        lambda clause: clause.reason if clause.state in ("unverified", "missing") else clause.id,
    ):
        first, *others = group
        say(
            badge(first.state),
            (listed([first.id, *(other.id for other in others)], 3), "bold"),
            "" if others else _line_of(first),
        )
        say(_INDENT, first.reason or "")
        for line in [*breakdown_lines(first, most=5), *group_table(first, most=10)]:
            say(_INDENT, f"  {line}")
        for line in dict.fromkeys(map(_sample, first.samples)):
            say(_INDENT, (f"  {line}", "dim"))
        say()
    for clause in (clause for clause in clauses if clause.newest_period_fails):
        say(badge("note"), (clause.id, "bold"))
        say(_INDENT, clause.reason or "")
        say()


def _line_of(clause: ClauseResult) -> str:
    """A clause that could not be checked often has a mistake to fix."""
    if clause.state != "unverified" or not clause.line:
        return ""
    return f" (line {clause.line}{' of its suite file' * clause.added})"


def _sample(sample: Sample) -> str:
    def shown(text: str | None) -> str:
        return "null" if text is None else repr(shortened(text, 100))

    place = [sample.get("file"), "line" in sample and f"line {sample['line']:,}"]
    key = ", ".join(f"{name}={shown(text)}" for name, text in sample.get("key", {}).items())
    copies, others = sample.get("copies", 1), sample.get("count", 1) - 1
    details = ["value" in sample and shown(sample["value"]), key and f"key {key}", copies > 1 and f"in {copies:,} rows"]
    details.append(others > 0 and f"and in {counted(others, 'more row')} of {sample.get('period', 'no period')}")
    halves = (", ".join(part for part in place if part), "  ".join(part for part in details if part))
    return ": ".join(half for half in halves if half)


def _print_not_enforced(clauses: Iterable[ClauseResult]) -> None:
    for clause in clauses:
        if clause.state == "not_enforced":
            say(("not enforced  ", "yellow"), (clause.id, "bold"), f": {clause.reason}")
        elif clause.state == "disabled":
            say(("disabled      ", "yellow"), (clause.id, "bold"), f": {clause.reason}")
        elif clause.drifted:
            limit = f", and expects {clause.expected}" if clause.expected else ""
            say(("overridden    ", "yellow"), (clause.id, "bold"), f": a suite file has changed it{limit}")


def print_diagnostics(source: str, diagnostics: Iterable[Diagnostic], *, is_error: bool = False) -> None:
    for diagnostic in diagnostics:
        place = f"{source}:{diagnostic.line}: " if diagnostic.line else ""
        path = f" (at {diagnostic.path})" if diagnostic.path else ""
        say(
            place,
            (diagnostic.level, _STYLES[diagnostic.level]),
            f": {diagnostic.message}",
            (path, "dim"),
            is_error=is_error,
        )


def print_refusal(report: LintReport, *, is_error: bool = True) -> None:
    source = report.document.source if report.document else ""
    print_diagnostics(source, report.diagnostics, is_error=is_error)
    if source:
        errors = sum(diagnostic.level == "error" for diagnostic in report.diagnostics)
        say(badge("refused"), (source, "bold"), f": {counted(errors, 'error')}", is_error=is_error)


def print_lint(report: LintReport) -> None:
    if not report.accepted or report.document is None:
        print_refusal(report, is_error=False)
        return
    for clause in report.clauses:
        if clause.state == "not_run":
            say(("enforced      ", "green"), (clause.id, "bold"), f": {clause.promise}")
    if missing := [clause.id for clause in report.clauses if clause.state == "missing"]:
        say(("missing       ", "yellow"), listed(missing, 50))
    if metadata := [clause.id for clause in report.clauses if clause.state == "metadata"]:
        say((f"metadata      {listed(metadata)}", "dim"))
    _print_not_enforced(report.clauses)
    for clause in report.clauses:
        if clause.state == "unverified":
            say(("unverified    ", _STYLES["unverified"]), (clause.id, "bold"), f": {clause.reason}", _line_of(clause))
    print_diagnostics(report.document.source, report.diagnostics)
    counts = tally(clause.state for clause in report.clauses)
    totals = f"{counts.get('not_run', 0):,} enforced, {counts.get('not_enforced', 0):,} not enforced"
    totals += "".join(
        f", {counts[state]:,} {state}" for state in ("unverified", "disabled", "missing") if state in counts
    )
    totals += f", {len(metadata):,} metadata"
    say(badge("accepted"), (report.document.source, "bold"), f": {totals}")
