"""A result as a table in a notebook."""

from collections.abc import Sequence
from html import escape

from lakepact.results.verdicts import ClauseResult
from lakepact.words import printable

# Each can be read on a light and on a dark page.
_COLOURS = {"pass": "#1a7f37", "warn": "#9a6700", "fail": "#cf222e", "critical": "#a40e26"}
_NEUTRAL = "#59636e"
_BADGE = "color:#fff;border-radius:3px;padding:1px 6px;white-space:nowrap"
_CELL = "text-align:left;vertical-align:top;padding:3px 10px"


def as_html(
    title: str, state: str, summary: str, findings: Sequence[ClauseResult], rest: Sequence[ClauseResult]
) -> str:
    """The clauses that need attention, with the others folded away. Notebooks drop style sheets, so it has none."""
    heading = f"<p>{_badge(state)} <strong>{_text(title)}</strong>: {_text(summary)}</p>"
    others = f"<details><summary>{'The other' if findings else 'All'} clauses</summary>{_table(rest)}</details>"
    return f"<div>{heading}{_table(findings)}{others if rest else ''}</div>"


def _table(clauses: Sequence[ClauseResult]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="{_CELL}">{cell}</{tag}>' for cell in cells) + "</tr>"

    rows = [
        row(
            "td",
            [_badge(clause.state), f"<code>{_text(clause.id)}</code>", _text(clause.reason or ""), _samples(clause)],
        )
        for clause in clauses
    ]
    header = row("th", ["State", "Clause", "Finding", "Samples"])
    return f"<table><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table>" if rows else ""


def _samples(clause: ClauseResult) -> str:
    values = dict.fromkeys(sample["value"] for sample in clause.samples if "value" in sample)
    return ", ".join("null" if value is None else f"<code>{_text(value)}</code>" for value in values)


def _badge(state: str) -> str:
    return f'<span style="background:{_COLOURS.get(state, _NEUTRAL)};{_BADGE}">{state.replace("_", " ")}</span>'


def _text(text: str) -> str:
    """A dollar sign stands alone, or a notebook would take the text between two for a formula."""
    return escape(printable(text)).replace("$", "<span>$</span>")
