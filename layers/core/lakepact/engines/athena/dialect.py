"""Each operation of `sql.dialect`, in Trino's SQL, which Athena runs."""

from collections.abc import Sequence

from lakepact.model.patterns import Pattern
from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql, joined, sql, string
from lakepact.sql.dialect import CHECKSUM_RANGE, Body, lambda_parts, shortest_exact_text, spelled_type


class TrinoDialect:
    name = "trino"
    prefers_one_scan = True
    whole_number = ColumnType("decimal", 38, 0)

    def type_name(self, of: ColumnType) -> Sql:
        scalars = {"timestamp": "TIMESTAMP(6)", "time": "TIME(6)", "binary": "VARBINARY"}
        return spelled_type(of, scalars, {"array": "ARRAY({})", "map": "MAP({})", "struct": "ROW({})"})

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
        return shortest_exact_text(number, of, self.type_name(of), "format")

    def hex_of(self, text: Sql) -> Sql:
        return sql("to_hex(to_utf8({}))", text)

    def sha256(self, text: Sql) -> Sql:
        return sql("lower(to_hex(sha256(to_utf8({}))))", text)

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

    def local_of_utc(self, value: Sql, zone: Sql) -> Sql:
        return sql("CAST(at_timezone(with_timezone({}, 'UTC'), {}) AS TIMESTAMP(6))", value, zone)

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

    def counts_of(self, value: Sql) -> Sql:
        return self.json_text(sql("transform_keys(histogram({}), (_k, _v) -> CAST(_k AS VARCHAR))", value))

    def json_text(self, value: Sql) -> Sql:
        return sql("json_format(CAST({} AS JSON))", value)

    def checksum(self, value: Sql) -> Sql:
        # It is a 64-bit sum of hashes, in little-endian bytes.
        return sql("bitwise_and(from_big_endian_64(reverse(checksum({}))), {})", value, CHECKSUM_RANGE - 1)

    def value_counts(self, value: Sql, most: int) -> Sql:
        return sql("json_format(CAST(approx_most_frequent({1}, {0}, {1}) AS JSON))", value, most)

    def estimated_distinct(self, value: Sql) -> Sql:
        return sql("approx_distinct({})", value)
