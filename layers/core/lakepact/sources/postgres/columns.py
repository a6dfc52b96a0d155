"""How each type of column leaves PostgreSQL as text, and becomes the same value in DuckDB."""

from dataclasses import dataclass

from lakepact.model.fields import Field
from lakepact.model.types import BIGINT, SURE_DIGITS, ColumnType
from lakepact.sql.builder import Sql, identifier, sql

MAX_DIGITS = 38

# Any other type, such as an enum, an interval or an inet, is read as its text.
_TYPES = {
    "int2": "SMALLINT",
    "int4": "INTEGER",
    "int8": "BIGINT",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "bool": "BOOLEAN",
    "uuid": "UUID",
    "bytea": "BLOB",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMPTZ",
}


@dataclass(frozen=True)
class StoredColumn:
    name: str
    kind: str  # its type's name in pg_type, or that of its items
    modifier: int
    is_array: bool

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("numeric", "money")

    @property
    def declared_decimal(self) -> str | None:
        """That of numeric(p, s), if DuckDB has it."""
        precision, scale = divmod(self.modifier - 4, 2**16)
        fits = self.kind == "numeric" and self.modifier >= 0 and scale <= precision <= MAX_DIGITS
        return f"DECIMAL({precision},{scale})" if fits else None

    @property
    def item_type(self) -> str:
        """In DuckDB's words. A numeric's own type depends on its values."""
        return (self.declared_decimal or "DECIMAL(38,0)") if self.is_numeric else _TYPES.get(self.kind, "VARCHAR")

    def is_document_for(self, field: Field | None) -> bool:
        """Whether it is read as a value of a JSON file is, since only its contract says what is inside it."""
        inner = field and (field.element("item") if self.is_array else field)
        has_parts = bool(inner and (inner.children or inner.logical_type in ("object", "array", "map", "vector")))
        return has_parts and (self.is_array or self.kind in ("json", "jsonb", "record"))

    def promised_by(self, field: Field) -> ColumnType | None:
        """The type that a contract gives its values, if that says more than `number` does."""
        inner = field.element("item") if self.is_array else field
        return inner.physical_type or (BIGINT if inner.logical_type == "integer" else None)

    def as_text(self) -> Sql:
        """In PostgreSQL's SQL."""
        column, brackets = identifier(self.name), sql("[]" if self.is_array else "")
        if self.kind == "money":
            column = sql("{}::numeric{}", column, brackets)
        if self.is_array:
            return sql("to_json({}::text[])", column)
        return sql("{}::text", column) if self.kind == "bpchar" else column  # the cast drops the padding

    def texts(self, text: Sql) -> Sql:
        """In DuckDB's SQL: a list of the text of each value in the row."""
        return sql("""from_json({}, '["VARCHAR"]')""" if self.is_array else "[{}]", text)

    def parsed(self, text: Sql, item_type: str) -> Sql:
        """In DuckDB's SQL."""
        item = sql("_x") if self.is_array else text
        if self.kind == "bytea":
            item = sql("unhex(substr({}, 3))", item)
        elif self.kind in ("date", "timestamp", "timestamptz"):
            moved = r"regexp_replace({0}, '^(\S+)(.*) BC$', '\1 (BC)\2')"
            item = sql("CASE WHEN ends_with({0}, 'BC') THEN {1} ELSE {0} END", item, sql(moved, item))
        item = sql("CAST({} AS {})", item, Sql(item_type))
        return sql("list_transform({}, lambda _x: {})", self.texts(text), item) if self.is_array else item


@dataclass(frozen=True)
class Digits:
    """Of the values of a numeric column."""

    whole: int
    fraction: int
    all_finite: bool

    @staticmethod
    def aggregates(texts: Sql) -> list[Sql]:
        """Of a list of texts, in DuckDB's SQL."""
        figures = (
            sql("CASE WHEN _x NOT SIMILAR TO '-?[NI].*' THEN length(ltrim(split_part(_x, '.', 1), '-0')) END"),
            sql("length(rtrim(split_part(_x, '.', 2), '0'))"),
            sql("CAST(_x IN ('NaN', 'Infinity', '-Infinity') AS INTEGER)"),
        )
        return [
            sql("coalesce(max(list_max(list_transform({}, lambda _x: {}))), 0)", texts, figure) for figure in figures
        ]

    def type_for(self, column: StoredColumn, promised: ColumnType | None) -> str | None:
        """None if DuckDB has no type that holds them all exactly. `promised` is the type that a contract gives them."""
        if not self.all_finite:
            return "DOUBLE" if not promised and self.whole + self.fraction <= SURE_DIGITS["double"] else None
        precision, scale = (promised.precision, promised.scale or 0) if promised else (None, 0)
        if max(self.whole + self.fraction, precision or 0) > MAX_DIGITS:
            return None
        # A bare numeric has no digits of its own, so it takes the contract's wherever its values fit them.
        if column.modifier < 0 and precision and self.whole <= precision - scale and self.fraction <= scale:
            return f"DECIMAL({precision},{scale})"
        return column.declared_decimal or f"DECIMAL({MAX_DIGITS},{self.fraction})"
