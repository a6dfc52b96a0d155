"""A pandas data frame as an Arrow table. None, NaN, NaT and NA are all null, as they are in `to_parquet`."""

import sys
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

from lakepact.errors import CannotVerify
from lakepact.sources.frames.conversion import Conversion
from lakepact.words import listed

# Classes that one Arrow type holds together. Any other class is a family of its own.
_FAMILIES = {
    "bool": bool,
    "number": Real | Decimal,
    "str": str,
    "datetime": datetime,
    "time": time,
    "timedelta": timedelta,
    "dict": dict,
    "ndarray": list | tuple | set,
}


class _Unreadable(Exception):
    """Says what the column holds, and quotes none of it."""


def as_arrow(frame: Any, conversion: Conversion) -> Any:
    """An index is a column if it has a name that no column has."""
    if not find_spec("pyarrow"):
        raise CannotVerify("pandas hands its data over with pyarrow, which is not installed; pip install pyarrow")
    import pyarrow as pa

    frame = frame.to_frame() if frame.ndim == 1 else frame
    levels = [(name, at) for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    named = [*((name, frame.index.get_level_values(at).to_series()) for name, at in levels), *frame.items()]
    conversion.require_names([str(name) for name, _ in named])
    columns = {}
    for name, values in named:
        try:
            columns[str(name)] = _array(values)
        except _Unreadable as why:
            conversion.unreadable[str(name)] = f"{why}; give the column one type, with astype"
            columns[str(name)] = pa.nulls(len(frame))
    return pa.table(columns)


def _array(values: Any) -> Any:
    import pyarrow as pa

    pandas = sys.modules["pandas"]
    try:
        if isinstance(values.dtype, pandas.SparseDtype):
            values = values.sparse.to_dense()
        if isinstance(values.dtype, pandas.CategoricalDtype):
            codes, categories = values.cat.codes.to_numpy(), _array(values.cat.categories.to_series())
            if not len(categories):
                return pa.nulls(len(values))
            places = pa.array(codes, mask=codes < 0)
            if pandas.api.types.is_string_dtype(values.cat.categories):  # each text is then held only once
                return pa.DictionaryArray.from_arrays(places, pa.array(categories.to_pylist()))
            return categories.take(places)
        return pa.array(_as_exact_objects(values) if values.dtype == object else values, from_pandas=True)
    except (pa.ArrowException, OverflowError, RecursionError, TypeError, ValueError):
        raise _Unreadable(f"holds {values.dtype} values that have no one type in Arrow") from None


def _as_exact_objects(values: Any) -> Any:
    is_present = values.notna()
    present = values[is_present].tolist()
    _require_one_type(present)
    is_whole = present and all(issubclass(of, Integral) for of in set(map(type, present)))
    if is_whole and not -(2**63) <= min(present) <= max(present) < 2**63:
        values = values.map(lambda number: Decimal(int(number)), na_action="ignore")
    return values.where(is_present, None)  # pyarrow does not know numpy's own NaN and NaT as nulls


def _require_one_type(objects: list[Any]) -> None:
    """At every depth. pyarrow would drop a time to fit it among dates, and a zone to fit it among local times."""
    classes = set(map(type, objects))
    families = {next((name for name, base in _FAMILIES.items() if issubclass(of, base)), of.__name__) for of in classes}
    if len(families) > 1:
        raise _Unreadable(f"mixes values of the types {listed(sorted(of.__name__ for of in classes))}")
    match next(iter(families), None):
        case "datetime" if len({moment.tzinfo is None for moment in objects}) > 1:
            raise _Unreadable("mixes times with a zone and times without one")
        case "time" if any(moment.tzinfo for moment in objects):
            raise _Unreadable("holds times of day with a zone")
        case "datetime" | "timedelta" if any(map(_has_nanoseconds, objects)):
            raise _Unreadable("holds nanoseconds in Python objects")
        case "dict" | "ndarray":
            for inner in _inside(objects):
                values = sys.modules["pandas"].Series(inner, dtype=object)
                _require_one_type(values[values.notna()].tolist())


def _has_nanoseconds(value: Any) -> bool:
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))


def _inside(containers: list[Any]) -> list[list[Any]]:
    """The values of each key of dicts, or the items of lists. The first item speaks for a typed numpy array."""
    found = defaultdict[Any, list[Any]](list)
    for container in containers:
        if isinstance(container, dict):
            for key, value in container.items():
                found[key].append(value)
        else:
            is_typed = hasattr(container, "dtype") and not container.dtype.hasobject
            found[None].extend(container[:1] if is_typed else container)
    return [*found.values()]
