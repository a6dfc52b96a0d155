"""Fit a release's rows to a table's schema, or say why not. No value is changed, and no column is dropped."""

from collections.abc import Callable, Collection

import pyarrow as pa
from pyarrow import types as kinds

from lakepact.errors import CannotVerify


def schema_for(release: pa.Schema) -> pa.Schema:
    """Of a new table: the nearest types that Iceberg has, with every column optional."""
    return pa.schema([(field.name, _with_leaves(field.type, _nearest)) for field in release])


def _nearest(leaf: pa.DataType) -> pa.DataType:
    if kinds.is_unsigned_integer(leaf):
        return pa.decimal128(20, 0) if leaf.bit_width == 64 else pa.int64()
    if kinds.is_timestamp(leaf):
        return pa.timestamp("us", leaf.tz and "UTC")
    if kinds.is_time(leaf):
        return pa.time64("us")
    return pa.string() if kinds.is_null(leaf) or isinstance(leaf, pa.JsonType) else leaf


def _with_leaves(of: pa.DataType, leaf: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    if kinds.is_struct(of):
        return pa.struct([(field.name, _with_leaves(field.type, leaf)) for field in of])
    if kinds.is_map(of):
        return pa.map_(_with_leaves(of.key_type, leaf), _with_leaves(of.item_type, leaf))
    return pa.list_(_with_leaves(of.value_type, leaf)) if _is_list(of) else leaf(of)


def _is_list(of: pa.DataType) -> bool:
    return bool(kinds.is_list(of) or kinds.is_large_list(of))


def _has_null_of_structs(values: pa.Array) -> bool:
    if kinds.is_struct(values.type):
        return any(_has_null_of_structs(member) for member in values.drop_null().flatten())
    if not (kinds.is_map(values.type) or _is_list(values.type)):
        return False
    inner = values.items if kinds.is_map(values.type) else values.flatten()
    return bool(values.null_count and kinds.is_struct(inner.type)) or _has_null_of_structs(inner)


class Fitting:
    def __init__(self, release: pa.Schema, table: pa.Schema, local_times: Collection[str]) -> None:
        """Raises CannotVerify if the types rule it out. In `local_times` columns, a time with no zone is not UTC."""
        self.schema, self._local_times = table, local_times
        own, theirs = ({field.name.lower(): field for field in schema} for schema in (release, table))
        if extra := [field.name for name, field in own.items() if name not in theirs]:
            raise CannotVerify(f"it has no column {extra[0]!r}; add that first")
        if lacking := [field.name for name, field in theirs.items() if name not in own and not field.nullable]:
            raise CannotVerify(f"it requires the column {lacking[0]!r}, which the release does not have")
        self._steps = {
            name: (field.name, self._step(field.type, theirs[name].type, name)) for name, field in own.items()
        }

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays([self._column(batch, field) for field in self.schema], schema=self.schema)

    def _column(self, batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
        if field.name.lower() not in self._steps:
            return pa.nulls(len(batch), field.type)
        name, step = self._steps[field.name.lower()]
        values = batch.column(name)
        if values.null_count and not field.nullable:
            raise CannotVerify(f"it requires {field.name}, which has nulls")
        if _has_null_of_structs(values):
            raise CannotVerify(f"{name} has a null array or map of objects, which pyiceberg would write as empty")
        try:
            return values.cast(step).cast(field.type)
        except pa.ArrowException:  # its message quotes the value
            raise CannotVerify(f"its {field.name} is {_named(field.type)}, which cannot hold every value") from None

    def _step(self, own: pa.DataType, wanted: pa.DataType, path: str) -> pa.DataType:
        """The type to pass through. Arrow checks a cast to a decimal for lost digits only if it is from text."""
        if kinds.is_struct(own) and kinds.is_struct(wanted):
            if extra := [field.name for field in own if wanted.get_field_index(field.name) < 0]:
                raise CannotVerify(f"it has no column '{path}.{extra[0]}'; add that first")
            steps = [self._step(member.type, wanted.field(member.name).type, f"{path}.{member.name}") for member in own]
            return pa.struct(zip(own.names, steps, strict=True))
        if kinds.is_map(own) and kinds.is_map(wanted):
            keys = self._step(own.key_type, wanted.key_type, f"{path}{{key}}")
            return pa.map_(keys, self._step(own.item_type, wanted.item_type, f"{path}{{value}}"))
        if _is_list(own) and _is_list(wanted):
            return pa.list_(self._step(own.value_type, wanted.value_type, f"{path}[]"))
        if kinds.is_decimal(wanted) and _family(own) in ("integer", "float"):
            return pa.string()
        if not self._is_checked_cast(own, wanted, path):
            raise CannotVerify(f"its {path} is {_named(wanted)}, and the release's is {_named(own)}; make them agree")
        return own

    def _is_checked_cast(self, own: pa.DataType, wanted: pa.DataType, path: str) -> bool:
        families = (_family(own), _family(wanted))
        if families == ("float", "float"):
            return bool(own.bit_width <= wanted.bit_width)
        if families == ("timestamp", "timestamp") and bool(own.tz) != bool(wanted.tz):
            return not any(path.startswith(name) for name in self._local_times)
        return families[0] in (families[1], "null") or families in (("integer", "float"), ("decimal", "integer"))


def _family(of: pa.DataType) -> str:
    tests = {
        "integer": kinds.is_integer(of),
        "float": kinds.is_floating(of),
        "decimal": kinds.is_decimal(of),
        "timestamp": kinds.is_timestamp(of),
        "time": kinds.is_time(of),
        "string": kinds.is_string(of) or kinds.is_large_string(of) or isinstance(of, pa.JsonType),
        "binary": kinds.is_binary(of) or kinds.is_large_binary(of),
    }
    return next((name for name, holds in tests.items() if holds), str(of))


def _named(of: pa.DataType) -> str:
    return str(of).replace("large_", "").replace("decimal128", "decimal")
