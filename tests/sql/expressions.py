"""Queries on which the engines are apt to differ, and the rows that bring that out."""

TABLE = """
    SELECT id::INT AS id, n::BIGINT AS n, price::DECIMAL(10, 2) AS price, x::DOUBLE AS x, x::FLOAT AS f,
        odd::DOUBLE AS odd, s, digits, d::DATE AS d, ts::TIMESTAMP AS ts, ok, tags, {zip: s, floor: id} AS address
    FROM (VALUES
        (1, 7, 10.30, 2.5, 'NaN', 'abc', '12', '2026-01-31', '2026-06-14 00:59:00', true, ['a', NULL, NULL]),
        (2, -7, 0.05, -0.5, '1', e'abc\\n', '-3', '2024-02-29', '2026-06-14 23:30:00.5', false, []),
        (3, 2, -1.99, 0.1, 'inf', ' Straße ', 'n/a', '2026-06-15', '1969-12-31 23:30:00', true, ['b']),
        (4, 0, 3.00, 0, '2', '٣', NULL, '2026-06-16', '2026-06-15 12:00:01', NULL, NULL),
        (5, NULL, NULL, NULL, NULL, NULL, '7', NULL, NULL, NULL, ['a'])
    ) v(id, n, price, x, odd, s, digits, d, ts, ok, tags)
"""
COLUMNS = ["id", "n", "price", "x", "f", "odd", "s", "digits", "d", "ts", "ok", "tags"]
DECLARED = {
    "properties": [
        *({"name": name} for name in COLUMNS),
        {"name": "address", "logicalType": "object", "properties": [{"name": "zip"}, {"name": "floor"}]},
    ]
}


def _queries(text):
    """A line is a whole query, or an aggregate over t, or after `?` a condition: its value says which rows hold."""

    def query(line):
        if line.startswith("?"):
            line = f"sum(CASE WHEN {line[2:]} THEN id * id * id WHEN NOT ({line[2:]}) THEN 0 ELSE 1000 * id END)"
        return line if line.startswith(("SELECT", "WITH")) else f"SELECT {line} FROM t"

    return [query(line.strip()) for line in text.strip().splitlines()]


# Written alike for both engines, and they must have an answer on both.
COMMON = _queries(r"""
    100.0 * count_if(n > 0) / count(n) + 100.0 * 2 / 3
    count_if(ok) * 100 / (count(*) - 2)
    round(100.0 * sum(CASE WHEN s IS NULL THEN 1 ELSE 0 END) / nullif(count(*) + 2, 0), 2)
    CAST(count(n) AS DOUBLE) / 3
    sum(n / 2 * id) + sum(n % 4 * id)
    avg(price)
    avg(n) + avg(x)
    sum(price / 3) + sum(price / -0.7 * id) + sum(price * price / 7)
    coalesce(count_if(n > 99 AND NULL), -1)
    sum(round(price, 1) / 4 + floor(price) + ceil(x) + round(x) + abs(n) + floor(n) / 2)
    sum(CAST(price AS INTEGER) * id) + sum(CAST(price AS DECIMAL(5, 1))) + sum(CAST(ok AS INTEGER))
    sum(TRY_CAST(digits AS INTEGER)) + sum(length(CAST(n AS VARCHAR) || CAST(d AS VARCHAR)))
    sum(greatest(id, n)) + sum(least(price, 1))
    sum(length(trim(s)) * id + strpos(s, 'c') + length(concat(s, digits)))
    sum(date_diff('day', d, DATE '2026-06-15') * id) + sum(date_diff('day', ts, TIMESTAMP '2026-06-15 00:30:00'))
    sum(date_diff('hour', ts, TIMESTAMP '2026-06-14 01:01:00') * id)
    sum(date_diff('month', d, DATE '2026-02-28') * id + 100 * date_diff('year', d, DATE '2025-02-28'))
    sum(year(d) + month(ts) * id + extract(DAY FROM d + INTERVAL '1' MONTH) + day(date_trunc('week', d)))
    count(DISTINCT date_trunc('month', ts)) + 10 * count(DISTINCT (id % 2, ok)) + 100 * count(*) FILTER (WHERE ok)
    ? d > DATE '2026-06-15' - INTERVAL '30' DAY AND CAST(ts AS DATE) <= d
    ? ts BETWEEN TIMESTAMP '2026-06-15 00:00:00' - INTERVAL '1' HOUR AND d + INTERVAL '1' DAY
    ? upper(s) LIKE '%ß%' OR lower(substr(s, 1, 2)) IN ('ab', 'x') AND replace(s, 'b', '') <> 'ac'
    ? f = 0.1 OR x >= 2.5 OR price IS NOT DISTINCT FROM NULL
    ? address.zip = 'abc' OR t.address.floor / 2 = 2
    ? n NOT IN (SELECT id FROM t) OR NOT ok
    SELECT count(*) FROM t a LEFT JOIN t b ON a.n = b.id WHERE b.id IS NULL
    SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.id = a.n)
    WITH g AS (SELECT ok, sum(id) AS id, avg(price) AS mean FROM t GROUP BY ok) SELECT max(id / 4 + mean) FROM g
    SELECT sum(g) FROM (SELECT n - lag(n) OVER (ORDER BY d DESC) + rank() OVER (ORDER BY n) * id AS g FROM t) w
    SELECT count(tag) FROM t CROSS JOIN UNNEST(tags) AS u(tag) WHERE tag = 'a'
    SELECT max(n) > 5 AND bool_or(ok) FROM (SELECT n, ok FROM t ORDER BY n DESC LIMIT 2) top
""")

ANSWERED = {
    "trino": COMMON
    + _queries(r"""
        ? regexp_like(s, '^abc$') OR regexp_like(s, '^\d+$')
        ? regexp_like(digits, '(?i)^\w/A$|^\S$')
        ? date_add('day', -id, d) < date(ts) OR day_of_week(d) = 1
        sum(cardinality(tags) * id) + sum(CAST(x AS BIGINT) * id) + sum(if(ok, 1.5, 0)) + DECIMAL '0.25'
    """),
    "duckdb": COMMON
    + _queries(r"""
        ? regexp_matches(s, '^abc$') OR regexp_full_match(s, '\d+')
        ? s ILIKE '%STRA%' OR ok IS TRUE AND contains(s, 'b')
        sum(n // 2 * id + len(tags)) + sum(d - DATE '2026-01-01') + sum(day(d + 3)) + sum(n::DOUBLE)
    """),
}

# The other engine may leave these unverified, but may not give another answer.
DOUBTFUL = _queries(r"""
    ? odd > 1
    ? odd = odd
    sum(odd - odd) FILTER (WHERE id = 3)
    ? x / x > 0
    ? id / n > 0
    ? n = '7'
    ? digits > 5
    ? (id, n) = (5, NULL)
    ? regexp_like(s, '^\w+$')
    ? regexp_matches(s, '\s$')
    ? regexp_like(s, 'a(?=b)')
    sum(price % 0.001)
    round(max(x) + 0.175, 2)
    coalesce(max(price) FILTER (WHERE id > 9), 0.001)
    sum(f)
    max(f) FILTER (WHERE id = 3)
    sum(CAST(x AS INTEGER))
    sum(CAST(x AS DECIMAL))
    sum(length(CAST(x AS VARCHAR)))
    sum(length(CAST(s AS VARCHAR(2))))
    sum(length(substr(s, 0, 2)))
    sum(length(replace(s, '', '-')))
    sum(length(split_part(s, 'b', 3)))
    count(TRY_CAST(concat(digits, '.5') AS INTEGER))
    count(TRY_CAST(' 12 ' AS INTEGER))
    count(TRY_CAST(replace(CAST(d AS VARCHAR), '-', '/') AS DATE))
    count(TRY_CAST('2026-06-01T10:00:00' AS TIMESTAMP))
    sum(cardinality(array_distinct(tags)))
    ? any_match(tags, each_tag -> each_tag = 'a')
    sum(extract(DOW FROM d))
    sum(date_diff('week', d, DATE '2026-06-15'))
    stddev(x)
    SELECT sum(v / 2) FROM (SELECT id AS v FROM t UNION ALL SELECT price FROM t) u
    SELECT sum(id / 2) FROM (SELECT price FROM t) u(id)
""")
