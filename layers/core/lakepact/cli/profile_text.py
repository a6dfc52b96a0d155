"""Profiles and their comparisons, for a person at a terminal."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from lakepact.cli.text import badge, say
from lakepact.results.measurement import MASK
from lakepact.results.profiles import ComparedProfile, FigureChange, ProfileComparison, ProfiledColumn, ProfilingRecord
from lakepact.words import counted, listed, printable, shortened

UNLIMITED_WIDTH = 10_000


def print_profiling(report: ProfilingRecord) -> None:
    for stored in report.profiles:
        profile = stored.profile
        _print_columns(profile.columns)
        narrowed = f", only where {profile.slice}" if profile.slice else ""
        rows = f"{counted(profile.rows, 'row')} in {profile.target}{narrowed}"
        rows += f", and {counted(profile.bad_lines, 'bad line')} left out" if profile.bad_lines else ""
        say((profile.suite, "bold"), f": {rows}; version {profile.version} is {stored.path}")
        if stored.comparison:
            say()
            print_comparison(stored.comparison)
        if stored is not report.profiles[-1]:
            say()
    for failed in report.unreadable:
        say(badge("unverified"), (failed.suite, "bold"), f": {failed.reason}")


def print_comparison(comparison: ProfileComparison) -> None:
    for alert in comparison.alerts:
        say((f"{alert.kind.upper():<11} ", "bold red"), alert.message)
    for column in dict.fromkeys(change.column for change in comparison.changes):
        changes = [
            _change(change) for change in comparison.changes if change.column == column and change.figure != "values"
        ]
        if changes:
            say((f"changed     {column}: {listed(changes)}", "dim"))
    for note in comparison.notes:
        say(("note        ", "yellow"), note)
    sides = [f"{_named(side)} ({counted(side.rows, 'row')})" for side in (comparison.later, comparison.baseline)]
    verdict = badge("fail" if comparison.alerts else "pass")
    say(verdict, f"{' against '.join(sides)}: {counted(len(comparison.alerts), 'alert')}")


def _named(profile: ComparedProfile) -> str:
    return f"version {profile.version}" if profile.version else profile.taken_at


def _change(change: FigureChange) -> str:
    before, after = (f"{value:,}" if isinstance(value, int) else value for value in (change.baseline, change.later))
    if change.figure == "type" and None in (before, after):
        return "it is new" if after else "it is gone"
    return f"{change.figure.replace('_', ' ')} {before or 'none'} to {after or 'none'}"


def _print_columns(columns: list[ProfiledColumn]) -> None:
    counts = [Column(heading, justify="right") for heading in ("nulls", "invalid", "distinct")]
    table = Table("column", "type", *counts, "range", box=None, pad_edge=False, header_style="dim")
    for column in columns:
        table.add_row(*(Text(printable(cell)) for cell in _cells(column)))
    console = Console(width=UNLIMITED_WIDTH)  # rich would cut values short to fit the terminal
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")


def _cells(column: ProfiledColumn) -> tuple[str, ...]:
    counts = ("" if count is None else f"{count:,}" for count in (column.nulls, column.invalid, column.distinct))
    return (shortened(printable(column.name), 40), column.type or "", *counts, _range(column))


def _range(column: ProfiledColumn) -> str:
    if isinstance(column.min, str):
        return f"{column.min} to {column.max}"
    if isinstance(column.min_length, int) and isinstance(column.max_length, int):
        return f"{column.min_length:,} to {counted(column.max_length, 'character')}"
    return column.reason or (MASK if column.sensitive else "")
