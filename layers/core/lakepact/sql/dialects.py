"""Each operation, written for each dialect. Transpiling one into the other changes too many answers."""

from collections.abc import Sequence
from typing import LiteralString

from lakepact.model.patterns import WORD_BOUNDARY, Pattern
from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.dialect import Body, lambda_parts
from lakepact.sql.table import TEXT


def _type_name(of: ColumnType, scalars: dict[str, str], containers: dict[str, LiteralString]) -> Sql:
    if not of.parts:
        return Sql(scalars.get(of.kind, "VARCHAR" if of == TEXT else str(of).upper()))
    parts = [(identifier(name), _type_name(part, scalars, containers)) for name, part in of.parts]
    if of.kind in ("array", "map"):
        return sql(containers[of.kind], joined(part for _, part in parts))
    return sql(containers["struct"], joined(sql("{} {}", *pair) for pair in parts))


def _first_to_read_back(number: Sql, of: ColumnType, type_name: Sql, formatter: LiteralString) -> Sql:
    *shorter, longest = (
        sql("{}('%.{}e', CAST({} AS DOUBLE))", sql(formatter), decimals, number)
        for decimals in (range(5, 9) if of.kind == "real" else range(14, 17))
    )
    tries = (sql("WHEN TRY_CAST({0} AS {1}) = {2} THEN {0}", text, type_name, number) for text in shorter)
    return sql("CASE WHEN {} IS NULL THEN NULL {} ELSE {} END", number, joined(tries, " "), longest)


class TrinoDialect:
    name = "trino"
    is_billed = True
    whole_number = ColumnType("decimal", 38, 0)

    def type_name(self, of: ColumnType) -> Sql:
        scalars = {"timestamp": "TIMESTAMP(6)", "time": "TIME(6)", "binary": "VARBINARY"}
        return _type_name(of, scalars, {"array": "ARRAY({})", "map": "MAP({})", "struct": "ROW({})"})

    def matches(self, text: Sql, pattern: Pattern) -> Sql:
        # Given \z, Trino starts its search some bytes from the end, even inside a character, and misses a?\z in "é".
        return sql("regexp_like({}, {})", text, string(pattern.rewritten.replace(r"\z", r"(?![\s\S])")))

    def trimmed(self, text: Sql, spaces: Sql) -> Sql:
        return sql("trim({}, {})", text, spaces)

    def iso_timestamp(self, text: Sql) -> Sql:
        return sql("TRY_CAST(replace(replace({}, 'T', ' '), 'Z', '') AS TIMESTAMP(6))", text)

    def is_json(self, text: Sql) -> Sql:
        return sql("(try(json_parse({})) IS NOT NULL)", text)

    def is_nan(self, number: Sql) -> Sql:
        return sql("is_nan({})", number)

    def shortest_text(self, number: Sql, of: ColumnType) -> Sql:
        # A cast drops digits of a real, and writes the double 1e23 as 9.999999999999999E22.
        return self.scientific_text(number, of)

    def scientific_text(self, number: Sql, of: ColumnType) -> Sql:
        return _first_to_read_back(number, of, self.type_name(of), "format")

    def hex_of(self, text: Sql) -> Sql:
        return sql("to_hex(to_utf8({}))", text)

    def failure(self, message: Sql) -> Sql:
        return sql("fail({})", message)

    def without_nanoseconds(self, value: Sql, of: ColumnType) -> Sql:
        return value  # its readers give none

    def utc_of_instant(self, value: Sql) -> Sql:
        return sql("CAST(at_timezone({}, 'UTC') AS TIMESTAMP(6))", value)

    def utc_of_local(self, value: Sql, zone: Sql) -> Sql:
        # East of Greenwich, Trino takes the second of an hour that happens twice; the cure is the same as DuckDB's.
        early = sql("with_timezone({} - INTERVAL '3' HOUR, {}) + INTERVAL '3' HOUR", value, zone)
        template = "CASE WHEN CAST({2} AS TIMESTAMP(6)) = {1} THEN {2} ELSE with_timezone({1}, {0}) END"
        return self.utc_of_instant(sql(template, zone, value, early))

    def plus_minutes(self, value: Sql, minutes: Sql) -> Sql:
        return sql("date_add('minute', {}, {})", minutes, value)

    def each(self, array: Sql, body: Body) -> Sql:
        return sql("transform({}, {} -> {})", array, *lambda_parts(array, body))

    def without_nulls(self, array: Sql) -> Sql:
        return sql("filter({}, _x -> _x IS NOT NULL)", array)

    def size(self, array: Sql) -> Sql:
        return sql("cardinality({})", array)

    def distinct_size(self, array: Sql) -> Sql:
        return sql("cardinality(array_distinct({}))", array)

    def positions(self, array: Sql) -> Sql:
        return sql("filter(sequence(0, cardinality({})), _x -> _x > 0)", array)

    def first(self, array: Sql) -> Sql:
        return sql("element_at({}, 1)", array)

    def lookup(self, mapping: Sql, key: Sql) -> Sql:
        return sql("element_at({}, {})", mapping, key)

    def struct(self, values: Sequence[Sql], of: ColumnType) -> Sql:
        return sql("CAST(ROW({}) AS {})", joined(values), self.type_name(of))

    def json_text(self, value: Sql) -> Sql:
        return sql("json_format(CAST({} AS JSON))", value)


class DuckDbDialect:
    name = "duckdb"
    is_billed = False
    whole_number = ColumnType("hugeint")

    def type_name(self, of: ColumnType) -> Sql:
        return _type_name(of, {"binary": "BLOB"}, {"array": "{}[]", "map": "MAP({})", "struct": "STRUCT({})"})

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
        return _first_to_read_back(number, of, self.type_name(of), "printf")

    def hex_of(self, text: Sql) -> Sql:
        return sql("hex({})", text)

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

    def json_text(self, value: Sql) -> Sql:
        return sql("CAST(to_json({}) AS VARCHAR)", value)
