"""Count repeated keys exactly, with less work than a distinct count. In DuckDB's SQL.

Each way reads the key's columns again, so they are only for large columnar files, where that is nearly free.
"""

from lakepact.sql.builder import Sql, sql, string
from lakepact.sql.rows import Rows

_BITS_PER_ROW, _MOST_BITS = 64, 2**29  # each thread holds a copy, which cannot spill


def surplus_of_integers(rows: Rows, key: Sql, count: int, least: int, greatest: int) -> Sql | None:
    """By one bit for each number in their range. None if they are too sparse for that."""
    if greatest - least >= min(_BITS_PER_ROW * count, _MOST_BITS):
        return None
    bits = sql(
        "bitstring_agg(CAST(CAST({} AS BIGINT) - CAST({} AS BIGINT) AS INTEGER), 0, {})",
        key,
        string(str(least)),
        greatest - least,
    )
    return rows.select([sql("count({}) - bit_count({})", key, bits)])


def surplus_by_hash(rows: Rows, key: Sql, is_whole: Sql) -> Sql:
    """Equal keys have equal hashes, so only the keys whose hash comes twice in sorted order need comparing."""
    keys = rows.select([sql("{} AS k", key)], is_whole)
    pairs = sql("SELECT h, lag(h) OVER (ORDER BY h) AS previous FROM (SELECT hash(k) AS h FROM ({}))", keys)
    template = "SELECT count(*) - count(DISTINCT k) FROM ({}) WHERE hash(k) IN (SELECT h FROM ({}) WHERE h = previous)"
    return sql(template, keys, pairs)
