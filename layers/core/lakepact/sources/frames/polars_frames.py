"""A polars data frame as Arrow streams that share its memory. NaN is a value there, and not a null."""

import sys
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from lakepact.formats import hash_of
from lakepact.sources.arrow import ArrowStream, StreamFailed
from lakepact.sources.frames.conversion import BATCH_ROWS, MAX_DIGITS, Conversion

_MOST_PARTS = 500  # each adds to the planning of every query
_EVEN_PARTS = 16  # of a frame that is in one piece, so that threads can share it


def parts_of(frame: Any, conversion: Conversion) -> tuple[list[ArrowStream], int]:
    """With their size in bytes. polars copies a frame of several chunks to export it, so each chunk is a part."""
    polars = sys.modules["polars"]
    if isinstance(frame, polars.LazyFrame):
        try:
            frame = frame.collect()
        except Exception as error:  # noqa: BLE001 - its query may call any function
            raise StreamFailed(conversion.label, type(error).__name__) from None
    conversion.require_names(frame.columns)
    frame = polars.DataFrame([_readable(column, conversion) for column in frame.get_columns()])
    ends = {end for column in frame.get_columns() for end in accumulate(column.chunk_lengths())}
    if len(ends) == 1:
        ends |= {*range(0, frame.height, max(BATCH_ROWS, frame.height // _EVEN_PARTS))}
    cuts = sorted(ends - {0, frame.height})
    cuts = cuts[:: 1 + len(cuts) // _MOST_PARTS] if frame.height > BATCH_ROWS else []
    parts = [frame.slice(start, end - start) for start, end in pairwise([0, *cuts, frame.height])]
    return parts, int(frame.estimated_size())


def hash_of_rows(parts: Sequence[Any]) -> str | None:
    """In a quarter of the time that DuckDB takes. None if a column is nested, or is stored as codes."""
    polars, schema = sys.modules["polars"], parts[0].schema
    if any(of.is_nested() or of in (polars.Categorical, polars.Enum) for of in schema.values()):
        return None
    total = sum(part.hash_rows().sum() for part in parts) % 2**64
    return hash_of(repr((schema, sum(map(len, parts)), total)).encode())


def _readable(column: Any, conversion: Conversion) -> Any:
    polars, name = sys.modules["polars"], column.name

    def readable(of: Any, path: tuple[str, ...]) -> Any:
        match of.base_type().__name__:
            case "Null":  # DuckDB refuses the form in which polars exports these
                conversion.all_null.add(path)
                return polars.Boolean
            case "Duration":
                conversion.note_duration(name, of.time_unit)
                return polars.Int64
            case "Int128" | "UInt128":
                return polars.Decimal(MAX_DIGITS, 0)
            case "Float16":
                return polars.Float32
            case "List" | "Array":
                return of if (item := readable(of.inner, (*path, "item"))) == of.inner else polars.List(item)
            case "Struct":
                return polars.Struct({field.name: readable(field.dtype, (*path, field.name)) for field in of.fields})
        return of

    if column.dtype == polars.Object:  # it would export their addresses
        conversion.unreadable[name] = "holds Python objects; give the column a type"
    else:
        try:
            return column if (wanted := readable(column.dtype, (name,))) == column.dtype else column.cast(wanted)
        except polars.exceptions.PolarsError:
            conversion.unreadable[name] = f"holds a number of more than {MAX_DIGITS} digits"
    return polars.repeat(None, len(column), dtype=polars.Boolean, eager=True).alias(name)
