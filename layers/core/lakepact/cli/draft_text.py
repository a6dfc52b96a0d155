"""What `init` tells a person. Costs and problems go to standard error, since a draft may go to standard output."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from lakepact.cli.text import badge, say
from lakepact.profiling.drafting.budget import Budget, usual_cost
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.drafter import Drafter
from lakepact.profiling.drafting.folder import Entry
from lakepact.results.cost import in_bytes, in_dollars
from lakepact.results.verdicts import ClauseResult
from lakepact.words import counted, listed


def print_estimate(drafter: Drafter, *, is_asked_for: bool) -> None:
    sizes, limit = [size for size in drafter.sizes.values() if size is not None], drafter.budget.limit
    if not drafter.sizes:
        if is_asked_for:
            say("No table is read on Athena, so no query is billed.")
        return
    cost = in_dollars(sum(map(usual_cost, sizes), Decimal(0)))
    unknown = len(drafter.sizes) - len(sizes)
    parts = [f"{counted(len(sizes), 'table')} of {in_bytes(sum(sizes))} will cost about {cost}"] * bool(sizes)
    parts += [f"the size of {counted(unknown, 'table')} is not known"] * bool(unknown)
    limited = f"The budget is {in_dollars(limit)}." if limit else "--budget DOLLARS sets a limit."
    say(f"On Athena, {', and '.join(parts)}. {limited}", is_error=not is_asked_for)


def print_cost(budget: Budget) -> None:
    if budget.dollars:
        say(f"Athena scanned {in_bytes(budget.bytes_scanned)}, for about {in_dollars(budget.dollars)}.", is_error=True)


def print_violations(violations: Sequence[ClauseResult]) -> None:
    for violation in violations:
        say(badge(violation.state), (violation.id, "bold"), f": {violation.reason}", is_error=True)


def print_entries(entries: Sequence[Entry], out: Path, *, is_planned: bool) -> None:
    drafts = [(entry.file, entry.draft) for entry in entries if entry.draft]
    for file, draft in [] if is_planned else drafts:
        say((str(file), "bold"), f": {'; '.join(_findings(draft))}")
    for entry in entries:
        if entry.error:
            say(badge("unverified"), (entry.table.name, "bold"), f": {entry.error}", is_error=True)
        print_violations(entry.violations)
    kept, failed = sum(entry.is_kept for entry in entries), sum(bool(entry.error) for entry in entries)
    parts = [f"{'Would draft' if is_planned else 'Drafted'} {counted(len(drafts), 'contract')} in {out}"]
    parts += [f"{counted(failed, 'table')} could not be drafted"] * bool(failed)
    parts += [f"kept {counted(kept, 'existing file')}, which --force would replace"] * bool(kept)
    say(f"{'; '.join(parts)}.")


def _findings(draft: Draft) -> Iterator[str]:
    yield "from the catalog alone" if draft.rows is None else counted(draft.rows, "row")
    if draft.key:
        yield f"key {listed(column.name for column in draft.key)}"
    if draft.cadence and draft.cadence.is_period:
        yield f"period {draft.cadence.column.name}"
    if draft.relationships:
        yield f"refers to {listed(dict.fromkeys(link.parent.name for link in draft.relationships))}"
    if remarks := [*draft.warnings()]:
        yield f"{counted(len(remarks), 'comment')} to read"
