"""pyarrow's tables and readers, with the few types that DuckDB lacks cast to ones that hold the same values."""

from typing import Any

from lakepact.sources.arrow import ArrowStream
from lakepact.sources.frames.conversion import BATCH_ROWS, MAX_DIGITS, Conversion


def parts_of(rows: Any, conversion: Conversion) -> tuple[list[ArrowStream], int]:
    """With their size in bytes."""
    import pyarrow as pa

    table = pa.table(rows)
    table = _cast(table, _schema_for(table.schema, conversion))
    return [pa.Table.from_batches(table.to_batches(BATCH_ROWS), table.schema)], table.get_total_buffer_size()


def converted_stream(reader: Any, conversion: Conversion) -> ArrowStream:
    import pyarrow as pa

    schema = _schema_for(reader.schema, conversion)
    converted: ArrowStream = pa.RecordBatchReader.from_batches(schema, (_cast(batch, schema) for batch in reader))
    return converted


def _cast(rows: Any, schema: Any) -> Any:
    import pyarrow as pa

    columns = [
        pa.nulls(len(rows)) if of == pa.null() else column if of == column.type else column.cast(of)
        for column, of in zip(rows.columns, schema.types, strict=True)
    ]
    return type(rows).from_arrays(columns, schema=schema)


def _schema_for(schema: Any, conversion: Conversion) -> Any:
    import pyarrow as pa

    def readable(name: str, of: Any) -> Any:
        def inside(field: Any) -> Any:
            return field.with_type(readable(name, field.type))

        if pa.types.is_duration(of):
            conversion.note_duration(name, of.unit)
            return pa.int64()
        if pa.types.is_float16(of):
            return pa.float32()
        if pa.types.is_decimal(of):
            digits = max(of.precision - min(of.scale, 0), of.scale)
            if digits > MAX_DIGITS:
                conversion.unreadable[name] = f"is a decimal of {digits} digits, and {MAX_DIGITS} is the most"
                return of
            return pa.decimal128(digits, max(of.scale, 0))
        if pa.types.is_dictionary(of):
            return of if (value := readable(name, of.value_type)) == of.value_type else value
        if pa.types.is_struct(of):
            return pa.struct([*map(inside, of)])
        if pa.types.is_map(of):
            key, item = inside(of.key_field), inside(of.item_field)
            return of if (key, item) == (of.key_field, of.item_field) else pa.map_(key, item)
        if pa.types.is_list(of) or pa.types.is_large_list(of) or pa.types.is_fixed_size_list(of):
            return of if (item := inside(of.value_field)) == of.value_field else pa.large_list(item)
        return of

    conversion.require_names(schema.names)
    types = {field.name: readable(field.name, field.type) for field in schema}
    return pa.schema({name: pa.null() if name in conversion.unreadable else of for name, of in types.items()})
