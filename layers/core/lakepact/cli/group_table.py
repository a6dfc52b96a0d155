"""A clause's broken groups as a small table of plain text."""

from decimal import Decimal

from lakepact.results.groups import value_text
from lakepact.results.verdicts import ClauseResult
from lakepact.words import number, printable, shortened


def group_table(clause: ClauseResult, most: int) -> list[str]:
    if not clause.groups:
        return []
    shown, names = clause.groups[:most], [*clause.groups[0].key]
    unit = "%" * (clause.group_unit == "percent")
    rows = [[*names, "observed", "rows"]]
    for group in shown:
        observed = "-" if group.observed is None else number(Decimal(repr(group.observed))) + unit
        rows.append([*map(value_text, group.key.values()), observed, f"{group.rows:,}"])
    rows = [[printable(shortened(cell, 40)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell.ljust(widths[at]) if at < len(names) else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in rows
    ]
    rest = clause.group_count - len(shown)
    return lines + [f"and {rest:,} more"] * (rest > 0)
