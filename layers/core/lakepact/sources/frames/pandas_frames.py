"""A pandas data frame as an Arrow table. None, NaN, NaT and NA are all null, as they are in `to_parquet`."""

from datetime import datetime
from decimal import Decimal
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

from lakepact.errors import CannotVerify
from lakepact.sources.frames.conversion import Conversion
from lakepact.words import listed

_FAMILIES = ((bool, "bool"), (Real, "number"), (str, "str"), (datetime, "datetime"))


class _Unreadable(Exception):
    """Says what the column holds, and quotes none of it."""


def as_arrow(frame: Any, conversion: Conversion) -> Any:
    """An index is a column if it has a name that no column has."""
    if not find_spec("pyarrow"):
        raise CannotVerify("pandas hands its data over with pyarrow, which is not installed; pip install pyarrow")
    import pyarrow as pa

    levels = [(name, at) for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    named = [*((name, frame.index.get_level_values(at).to_series()) for name, at in levels), *frame.items()]
    conversion.require_names([str(name) for name, _ in named])
    columns = {}
    for name, values in named:
        try:
            columns[str(name)] = _array(values.sparse.to_dense() if hasattr(values, "sparse") else values)
        except _Unreadable as why:
            conversion.unreadable[str(name)] = f"{why}; give the column one type, with astype"
            columns[str(name)] = pa.nulls(len(frame))
    return pa.table(columns)


def _array(values: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(_of_one_type(values) if values.dtype == object else values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        raise _Unreadable(f"holds {values.dtype} values that have no one type in Arrow") from None


def _of_one_type(values: Any) -> Any:
    """Of Python objects. pyarrow would drop a time to fit it among dates, and a zone to fit it among local times."""
    is_present = values.notna()
    present = values[is_present]
    classes = set(map(type, present))
    families = {next((name for base, name in _FAMILIES if issubclass(of, base)), of.__name__) for of in classes}
    if len(families - {"ndarray", "tuple", "list"}) > 1 and families != {"number", "Decimal"}:
        raise _Unreadable(f"mixes values of the types {listed(sorted(of.__name__ for of in classes))}")
    if families == {"datetime"}:
        if len({moment.tzinfo is None for moment in present}) > 1:
            raise _Unreadable("mixes times with a zone and times without one")
        if any(getattr(moment, "nanosecond", 0) for moment in present):
            raise _Unreadable("holds times with nanoseconds as Python objects")
    is_whole = families == {"number"} and all(issubclass(of, Integral) for of in classes)
    if is_whole and not -(2**63) <= min(present) <= max(present) < 2**63:
        return values.map(lambda number: Decimal(int(number)), na_action="ignore")
    return values
