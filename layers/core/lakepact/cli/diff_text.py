"""What `diff` prints: text for a terminal, or Markdown for a pull request."""

import re
from collections.abc import Iterable, Iterator

from lakepact.cli.text import badge, print_diagnostics, say
from lakepact.contracts.diff.change import Change
from lakepact.contracts.diff.compare import Diff
from lakepact.pull_requests.folder_diff import ContractChange, FolderDiff
from lakepact.words import counted, listed, printable

_STYLES = {"breaking": "bold red", "stricter": "bold yellow", "neutral": "dim"}
_MOST_LISTED = 30  # of one contract's changes or consumers, since a comment's length is limited


def print_diff(found: Diff) -> None:
    _print_changes(found.changes)
    heading = (f"{found.new.id} {found.old.version} to {found.new.version}", "bold")
    if not found.changes:
        say(heading, ": no changes")
        return
    say()
    counts = ", ".join(f"{count:,} {impact}" for impact, count in found.counts.items() if count)
    say(heading, f": {counted(len(found.changes), 'change')} ({counts})")
    say((_bump(found), "green" if found.is_bump_enough else "bold yellow"))


def print_folder_diff(found: FolderDiff) -> None:
    for contract in found.contracts:
        say((_name(contract), "bold"), f": {contract.kind}, {_files(contract)}")
        _print_changes(contract.changes)
        if contract.changes and contract.consumers:
            say("Consumers: ", listed(_consumers(contract), _MOST_LISTED))
        if advice := _advice(contract, found):
            say((advice, "yellow"))
        say()
    for file, errors in found.refused.items():
        print_diagnostics(file, errors)
        say(badge("refused"), (file, "bold"))
    say(badge("pass" if found.passes else "fail"), _totals(found))


def folder_diff_as_markdown(found: FolderDiff) -> Iterator[str]:
    yield f"## Data contracts: {'pass' if found.passes else 'fail'}\n\n{_totals(found)}."
    for file, errors in found.refused.items():
        yield f"\n### {_code(file)} is refused\n"
        yield from _bullets([_code(str(error)) for error in errors])
    for contract in sorted(found.contracts, key=lambda contract: not contract.is_breaking):
        yield f"\n### {_code(_name(contract))}: {contract.kind}\n\n{_code(_files(contract))}\n"
        yield from _bullets(
            [f"**{change.impact}** {_code(change.subject)}: {_code(change.message)}" for change in contract.changes]
        )
        if contract.changes and contract.consumers:
            yield f"\nConsumers: {listed(map(_code, _consumers(contract)), _MOST_LISTED)}"
        if advice := _advice(contract, found):
            yield f"\n{advice}"


def _print_changes(changes: Iterable[Change]) -> None:
    for change in changes:
        say((f"{change.impact.upper():<11} ", _STYLES[change.impact]), (change.subject, "bold"), f": {change.message}")


def _bump(found: Diff) -> str:
    made = {
        "none": "the version has not risen",
        "downgrade": "the version has gone down",
        "unknown": "the versions are not numbers that can be compared",
    }.get(found.bump_made, f"a {found.bump_made} one was made")
    return f"This calls for a {found.bump_needed} bump, {'and' if found.is_bump_enough else 'but'} {made}."


def _advice(contract: ContractChange, found: FolderDiff) -> str | None:
    if objection := contract.objection(allow_major=found.allow_major):
        return objection
    changed = contract.diff
    return _bump(changed) if changed and changed.changes and changed.bump_made != "none" else None


def _name(contract: ContractChange) -> str:
    versions = dict.fromkeys(side.version for side in (contract.old, contract.new) if side and side.version)
    return f"{contract.id} {' to '.join(versions)}".strip()


def _files(contract: ContractChange) -> str:
    return " to ".join(dict.fromkeys(side.document.source for side in (contract.old, contract.new) if side))


def _consumers(contract: ContractChange) -> list[str]:
    return [f"{node.kind} {node.id}" + (f" (team {node.team})" if node.team else "") for node in contract.consumers]


def _totals(found: FolderDiff) -> str:
    breaking = sum(contract.is_breaking for contract in found.contracts)
    changed = f"{counted(len(found.contracts), 'contract')} changed since {found.base[:7]}, {breaking:,} breaking"
    return f"{changed}; {counted(len(found.refused), 'file')} that an upload would refuse"


def _bullets(lines: list[str]) -> Iterator[str]:
    yield from (f"- {line}" for line in lines[:_MOST_LISTED])
    if rest := lines[_MOST_LISTED:]:
        yield f"- and {len(rest):,} more"


def _code(text: str) -> str:
    """In a code span, a contract's text cannot be a link, markup or a mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
