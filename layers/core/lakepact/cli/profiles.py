"""Profiles and their comparisons, for a person at a terminal."""

from lakepact.cli.text import badge, say
from lakepact.formats import Json
from lakepact.results.measurement import MASK
from lakepact.words import counted, listed, printable, shortened

_HEADINGS = ("column", "type", "nulls", "invalid", "distinct", "range")
_COUNTS = ("nulls", "invalid", "distinct")


def print_profiling(report: Json) -> None:
    for each in report["profiles"]:
        profile = each["profile"]
        _print_columns(profile["columns"])
        narrowed = f", only where {profile['slice']}" if profile["slice"] else ""
        rows = f"{counted(profile['rows'], 'row')} in {profile['target']}{narrowed}"
        rows += f", and {counted(profile['bad_lines'], 'bad line')} left out" if profile["bad_lines"] else ""
        say((profile["suite"], "bold"), f": {rows}; version {profile['version']} is {each['path']}")
        if each["comparison"]:
            say()
            print_comparison(each["comparison"])
        if each is not report["profiles"][-1]:
            say()
    for each in report["unreadable"]:
        say(badge("unverified"), (each["suite"], "bold"), f": {each['reason']}")


def print_comparison(comparison: Json) -> None:
    for alert in comparison["alerts"]:
        say((f"{alert['kind'].upper():<11} ", "bold red"), alert["message"])
    for column in dict.fromkeys(change["column"] for change in comparison["changes"]):
        changes = [
            _change(change)
            for change in comparison["changes"]
            if change["column"] == column and change["figure"] != "values"
        ]
        if changes:
            say((f"changed     {column}: {listed(changes)}", "dim"))
    for note in comparison["notes"]:
        say(("note        ", "yellow"), note)
    sides = [
        f"{_named(each)} ({counted(each['rows'], 'row')})" for each in (comparison["later"], comparison["baseline"])
    ]
    verdict = badge("fail" if comparison["alerts"] else "pass")
    say(verdict, f"{' against '.join(sides)}: {counted(len(comparison['alerts']), 'alert')}")


def _named(profile: Json) -> str:
    return f"version {profile['version']}" if profile["version"] else profile["taken_at"]


def _change(change: Json) -> str:
    before, after = (f"{each:,}" if isinstance(each, int) else each for each in (change["baseline"], change["later"]))
    if change["figure"] == "type" and None in (before, after):
        return "it is new" if after else "it is gone"
    return f"{change['figure'].replace('_', ' ')} {before or 'none'} to {after or 'none'}"


def _print_columns(columns: list[Json]) -> None:
    lines = [_HEADINGS, *map(_cells, columns)]
    widths = [max(len(line[at]) for line in lines) for at in range(len(_HEADINGS))]
    for line in lines:
        aligned = zip(line, "<<>>><", widths, strict=True)
        text = "  ".join(f"{cell:{side}{width}}" for cell, side, width in aligned).rstrip()
        say((text, "dim" if line is _HEADINGS else ""))


def _cells(column: Json) -> tuple[str, ...]:
    counts = (f"{column[key]:,}" if key in column else "" for key in _COUNTS)
    return (shortened(printable(column["name"]), 40), column["type"] or "", *counts, _range(column))


def _range(column: Json) -> str:
    if column.get("min") is not None:
        return f"{column['min']} to {column['max']}"
    if column.get("min_length") is not None:
        return f"{column['min_length']:,} to {counted(column['max_length'], 'character')}"
    return str(column.get("reason", MASK if column["sensitive"] else ""))
