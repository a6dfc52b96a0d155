"""A data frame as a target."""

from dataclasses import dataclass, field
from typing import Any

import duckdb

from lakepact.model.targets import Target

_LIBRARIES = {"pandas": "a pandas data frame", "polars": "a polars data frame", "pyarrow": "an Arrow table"}


@dataclass(frozen=True, eq=False)
class Frame(Target):
    source_type = "frame"

    rows: Any = field(repr=False)

    @staticmethod
    def is_one(given: object) -> bool:
        """A polars LazyFrame has no stream until it is collected."""
        return hasattr(type(given), "__arrow_c_stream__") or _is_a(given, "polars", "LazyFrame")

    def is_a(self, library: str, *classes: str) -> bool:
        return _is_a(self.rows, library, *classes)

    def __str__(self) -> str:
        if isinstance(self.rows, duckdb.DuckDBPyRelation):
            return "a DuckDB relation"
        return next((label for library, label in _LIBRARIES.items() if self.is_a(library)), "an Arrow stream")


def _is_a(given: object, library: str, *classes: str) -> bool:
    return any(
        base.__module__.partition(".")[0] == library and (base.__name__ in classes or not classes)
        for base in type(given).__mro__
    )
