"""Which columns of a delivery each released column comes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

# OpenLineage's words. The first three make a value, and the rest choose or order rows.
Use = Literal["identity", "transformation", "aggregation", "filter", "join", "group_by", "sort"]


class Origin(NamedTuple):
    column: str
    use: Use


@dataclass(frozen=True)
class Lineage:
    columns: Mapping[str, frozenset[Origin] | None]  # None where it could not be derived
    rows: frozenset[Origin] = frozenset()
    gap: str | None = None  # why it is incomplete

    @staticmethod
    def unchanged(names: Iterable[str]) -> "Lineage":
        return Lineage({name: frozenset([Origin(name, "identity")]) for name in names})

    def of(self, column: str) -> list[Origin]:
        return sorted(
            next((origins or () for name, origins in self.columns.items() if name.lower() == column.lower()), ())
        )

    def to_json(self) -> dict[str, Any]:
        def listed(origins: frozenset[Origin] | None) -> list[dict[str, str]] | None:
            return None if origins is None else [origin._asdict() for origin in sorted(origins)]

        return {
            "complete": self.gap is None,
            "reason": self.gap,
            "columns": {name: listed(origins) for name, origins in self.columns.items()},
            "rows": listed(self.rows),
        }
