"""What is found while a frame's columns are made fit for DuckDB."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lakepact.errors import CannotVerify
from lakepact.model.types import ALL_NULL, ColumnType
from lakepact.sources.arrow import refuse_repeated

BATCH_ROWS = 122_880  # DuckDB gives each batch to one thread
MAX_DIGITS = 38

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


@dataclass
class Conversion:
    label: str
    unreadable: dict[str, str] = field(default_factory=dict)  # columns that are replaced by nulls, and why
    durations: dict[str, str] = field(default_factory=dict)  # columns that become integers, as in Parquet: their units
    all_null: set[tuple[str, ...]] = field(default_factory=set)  # the paths of fields with no type, that are given one

    def as_given(self, of: ColumnType, path: tuple[str, ...] = ()) -> ColumnType:
        parts = tuple((name, self.as_given(part, (*path, name))) for name, part in of.parts)
        return ALL_NULL if path in self.all_null else replace(of, parts=parts)

    def require_names(self, names: Sequence[str]) -> None:
        if not names:
            raise CannotVerify(f"{self.label} has no columns")
        if "" in names:
            raise CannotVerify(f"{self.label} cannot be read: its column {names.index('') + 1} has no name")
        refuse_repeated(self.label, names)

    def note_duration(self, name: str, unit: str) -> None:
        self.durations[name] = _UNITS[unit]
