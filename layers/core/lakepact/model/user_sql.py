"""SQL that a contract holds, once it has been parsed and vetted. This module does not import sqlglot, which is slow."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import exp

    from lakepact.model.fields import SchemaObject

ANY_COLUMN = "*"


@dataclass(frozen=True)
class UserSql:
    text: str
    # One tree if the server fixes the dialect. Otherwise one for each engine that can read the text as its own.
    trees: "dict[str, exp.Expr]"
    objects: "tuple[SchemaObject, ...]"  # that a query reads; a row condition has none

    def read_by(self, engine_dialect: str) -> "tuple[str, exp.Expr]":
        """The dialect that this engine takes it to be written in, and a copy of the tree."""
        dialect = engine_dialect if engine_dialect in self.trees else next(iter(self.trees))
        return dialect, self.trees[dialect].copy()

    @property
    def counts_per_group(self) -> bool:
        """Whether it is `SELECT count(*) … GROUP BY … HAVING …`."""
        return (
            self._selects_only_counts
            and len(self._tree.expressions) == 1
            and all(map(self._tree.args.get, ("group", "having")))
        )

    @property
    def columns_read(self) -> set[str]:
        """In lower case. Every word of the text is taken for a column, so that none is missed."""
        text = self.text.lower()
        words = {*re.findall(r"\w+", text), *re.findall(r'"([^"]+)"', text)}
        return words | {
            field.column.lower() for of in self.objects for field in of.fields if field.name.lower() in words
        }

    @property
    def shown_columns(self) -> set[str]:
        """The names, in lower case, of the columns whose values it may return, with ANY_COLUMN for a star."""
        if self._selects_only_counts:
            return set()
        nodes = list(self._tree.walk())
        names = {node.name.lower() for node in nodes if node.key == "identifier"}
        has_star = any(node.key == "star" and node.parent and node.parent.key != "count" for node in nodes)
        return names | {ANY_COLUMN} if has_star else names

    @property
    def _tree(self) -> "exp.Expr":
        return next(iter(self.trees.values()))

    @property
    def _selects_only_counts(self) -> bool:
        return self._tree.key == "select" and all(result.unalias().key == "count" for result in self._tree.expressions)
