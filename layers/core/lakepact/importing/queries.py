"""Edit the text of a query: rename its tables, or break it into lines. The rest stays as its author wrote it."""

import re
from collections.abc import Callable

from sqlglot import exp

from lakepact.contracts.rules.user_sql import ENGINE_DIALECTS, parse_sql
from lakepact.errors import CannotRun

_SHORT = 80
_CLAUSE = (
    r"(?<!DISTINCT) (?=(?:FROM|WHERE|GROUP BY|HAVING|UNION|EXCEPT|(?:LEFT|FULL|CROSS) JOIN) )|(?<=\w\w) (?=SELECT )"
)
_PIECE = re.compile(rf"""'[^']*'|"[^"]*"|[()]|{_CLAUSE}""")


def laid_out(text: str) -> str:
    """A long line gets a break before each clause."""
    depth = 0

    def piece(found: re.Match[str]) -> str:
        nonlocal depth
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        return "\n" + "  " * depth if found[0] == " " else found[0]

    return text if len(text) <= _SHORT or "\n" in text or "--" in text else _PIECE.sub(piece, text)


def tables_in(text: str) -> list[tuple[str, exp.Table]]:
    """In the order of the text. Raises CannotRun if no engine can parse it."""
    try:
        tree = parse_sql(text, ENGINE_DIALECTS[1])
    except CannotRun:
        tree = parse_sql(text, ENGINE_DIALECTS[0])
    ctes = {cte.alias.lower(): cte for cte in tree.find_all(exp.CTE)}

    def is_real(table: exp.Table) -> bool:
        cte = None if table.db else ctes.get(table.name.lower())
        if cte is None or not isinstance(cte.parent, exp.With):
            return all("start" in part.meta for part in table.parts) and isinstance(table.this, exp.Identifier)
        return not cte.parent.recursive and any(node is table for node in cte.walk())

    tables = sorted(filter(is_real, tree.find_all(exp.Table)), key=lambda table: table.this.meta["start"])
    return [(".".join(part.name for part in table.parts), table) for table in tables]


def with_tables_renamed(text: str, new_name: Callable[[str], str]) -> str:
    for name, table in reversed(tables_in(text)):
        text = text[: table.parts[0].meta["start"]] + new_name(name) + text[table.this.meta["end"] + 1 :]
    return text.strip().rstrip(";")
