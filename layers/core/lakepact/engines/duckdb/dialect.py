"""Each operation of `sql.dialect`, in DuckDB's SQL."""

from collections.abc import Sequence

from lakepact.model.patterns import WORD_BOUNDARY, Pattern
from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.dialect import CHECKSUM_RANGE, Body, lambda_parts, shortest_exact_text, spelled_type


class DuckDbDialect:
    name = "duckdb"
    prefers_one_scan = False
    whole_number = ColumnType("hugeint")

    def type_name(self, of: ColumnType) -> Sql:
        return spelled_type(of, {"binary": "BLOB"}, {"array": "{}[]", "map": "MAP({})", "struct": "STRUCT({})"})

    def matches(self, text: Sql, pattern: Pattern) -> Sql:
        if pattern.needs_backtracking:  # DuckDB's regex engine, RE2, has no lookarounds or backreferences
            return sql("lakepact_matches({}, {})", text, string(pattern.rewritten))
        return sql("regexp_matches({}, {})", text, string(pattern.rewritten.replace(WORD_BOUNDARY, r"\b")))

    def trimmed(self, text: Sql, spaces: Sql) -> Sql:
        slowly = sql("trim({}, {})", text, spaces)  # ten times as long as looking at both ends first
        template = "CASE WHEN {0} BETWEEN '!' AND '~' AND ({0})[-1] BETWEEN '!' AND '~' THEN {0} ELSE {1} END"
        return slowly if text.variables else sql(template, text, slowly)

    def iso_timestamp(self, text: Sql) -> Sql:
        return sql("TRY_CAST({} AS TIMESTAMP)", text)

    def is_json(self, text: Sql) -> Sql:
        return sql("lakepact_is_json({})", text)  # json_valid takes NaN and trailing commas

    def is_nan(self, number: Sql) -> Sql:
        return sql("isnan({})", number)

    def shortest_text(self, number: Sql, of: ColumnType) -> Sql:
        return sql("CAST({} AS VARCHAR)", number)

    def scientific_text(self, number: Sql, of: ColumnType) -> Sql:
        return shortest_exact_text(number, of, self.type_name(of), "printf")

    def hex_of(self, text: Sql) -> Sql:
        return sql("hex({})", text)

    def sha256(self, text: Sql) -> Sql:
        return sql("sha256({})", text)

    def failure(self, message: Sql) -> Sql:
        return sql("error({})", message)

    def without_nanoseconds(self, value: Sql, of: ColumnType) -> Sql:
        if of.kind == "time":
            return sql("CAST(left(CAST({} AS VARCHAR), 15) AS TIME)", value)
        whole = sql("make_timestamp(epoch_ns({0}) // 1000 - CAST(epoch_ns({0}) % 1000 < 0 AS INTEGER))", value)
        return sql("coalesce(CAST({0} AS {2}), CAST({1} AS {2}))", whole, value, self.type_name(of))  # or an infinity

    def utc_of_instant(self, value: Sql) -> Sql:
        return sql("timezone('UTC', CAST({} AS TIMESTAMPTZ))", value)

    def utc_of_local(self, value: Sql, zone: Sql) -> Sql:
        # DuckDB takes the second of an hour that happens twice. Counting on from earlier that night finds the first.
        early = sql("timezone({}, {} - INTERVAL 3 HOUR) + to_minutes(180)", zone, value)
        template = "CASE WHEN timezone({0}, {2}) = {1} THEN {2} ELSE timezone({0}, {1}) END"
        return self.utc_of_instant(sql(template, zone, value, early))

    def local_of_utc(self, value: Sql, zone: Sql) -> Sql:
        return sql("timezone({}, make_timestamptz(epoch_us({})))", zone, value)

    def plus_minutes(self, value: Sql, minutes: Sql) -> Sql:
        return sql("({} + to_minutes({}))", value, minutes)

    def each(self, array: Sql, body: Body) -> Sql:
        return sql("list_transform({}, lambda {}: {})", array, *lambda_parts(array, body))

    def without_nulls(self, array: Sql) -> Sql:
        return sql("list_filter({}, lambda _x: _x IS NOT NULL)", array)

    def size(self, array: Sql) -> Sql:
        return sql("len({})", array)

    def distinct_size(self, array: Sql) -> Sql:
        return sql("(list_unique({0}) + CAST(len({0}) > list_count({0}) AS INTEGER))", array)

    def positions(self, array: Sql) -> Sql:
        return sql("range(1, len({}) + 1)", array)

    def first(self, array: Sql) -> Sql:
        return sql("({})[1]", array)

    def lookup(self, mapping: Sql, key: Sql) -> Sql:
        return sql("map_extract_value({}, {})", mapping, key)

    def struct(self, values: Sequence[Sql], of: ColumnType) -> Sql:
        pairs = zip(of.parts, values, strict=True)
        return sql("struct_pack({})", joined(sql("{} := {}", identifier(name), value) for (name, _), value in pairs))

    def counts_of(self, value: Sql) -> Sql:
        return self.json_text(sql("histogram({})", value))

    def json_text(self, value: Sql) -> Sql:
        return sql("CAST(to_json({}) AS VARCHAR)", value)

    def checksum(self, value: Sql) -> Sql:
        return sql("CAST(sum(hash({})) % {} AS BIGINT)", value, CHECKSUM_RANGE)

    def value_counts(self, value: Sql, most: int) -> Sql:
        return self.json_text(sql("histogram({})", value))

    def estimated_distinct(self, value: Sql) -> Sql:
        return sql("approx_count_distinct({})", value)
