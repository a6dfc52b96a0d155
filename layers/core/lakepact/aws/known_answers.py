"""Ask a stack's Athena questions whose answers are known. Its functions are Trino's, but AWS does not promise that."""

from collections.abc import Iterator
from contextlib import suppress
from time import monotonic, sleep

from botocore.exceptions import BotoCoreError, ClientError

from lakepact.aws.client import NoAnswer, StackClient
from lakepact.aws.inspection import Finding
from lakepact.errors import LakepactError
from lakepact.sql.builder import identifier
from lakepact.words import counted

_POLL_SECONDS = 0.5
_FOLDER = "measurements/DOCTOR/"  # it expires, and no team's folder has capitals
_FILE = "a b+c%20d=é.txt"
_TABLE = "doctor"
_STOP = "stopped on purpose"

# Each function that checks are built from, and what it must give as text. `n` is a column that holds 1.
KNOWN_ANSWERS = {
    "abs(-n) + greatest(n, 2) + least(n, 2) + coalesce(nullif(n, 1), 5)": "9",
    "7 / (n + 1)": "3",
    "DECIMAL '10.30' % DECIMAL '0.001' = 0": "true",
    "CAST(round(2.5e0) + floor(1.5) + ceil(1.5) + sign(-n) + mod(-7, 2) AS BIGINT)": "4",
    "is_nan(nan()) AND NOT nan() > n": "true",
    "coalesce(TRY_CAST('1.5' AS BIGINT), TRY_CAST('12' AS BIGINT))": "12",
    "TRY_CAST('2026-02-30' AS DATE) IS NULL": "true",
    "format('%.5e', 1234.5e0)": "1.23450e+03",
    "typeof(CAST(ROW(n) AS ROW(a BIGINT)))": "row(a bigint)",
    # Text
    "length('é' || chr(128512))": "2",
    "lower('ÉA') || lpad('7', 2, '0') || rtrim('100', '0') || trim(' a ') || trim('-b-', '-')": "éa071ab",
    "replace('a,b', ',', '.') || substr('abc', 2, 1) || split_part('1.5', '.', 1)": "a.bb1",
    "strpos('éab', 'b')": "3",
    "concat_ws('-', 'a', NULL, 'b')": "a-b",
    "upper('é') || ltrim('-a', '-')": "Éa",
    "starts_with('ab', 'a') AND 'a_' LIKE 'a!_' ESCAPE '!'": "true",
    "to_hex(to_utf8('é'))": "C3A9",
    "substr(to_hex(sha256(to_utf8('a'))), 1, 8)": "CA978112",
    "from_utf8(from_hex('61FF')) = 'a' || chr(65533)": "true",
    # Regular expressions
    r"regexp_like('ab', 'a(?=b)') AND NOT regexp_like('ab', 'a(?!b)')": "true",
    r"regexp_like('ab', '(?<=a)b') AND NOT regexp_like('ab', '(?<!a)b')": "true",
    r"regexp_like('aa', '\A(a)\1\z') AND regexp_like(chr(160), '\x{A0}')": "true",
    r"regexp_like('a' || chr(10), '\Aa\z') OR regexp_like('a' || chr(10), '\Aa(?![\s\S])')": "false",
    "regexp_extract('a12', '([a-z])([0-9]+)', 2)": "12",
    r"regexp_replace('é 1_a', '[^\p{L}\p{N}]', '')": "é1a",
    # Times
    "CAST(at_timezone(TIMESTAMP '2026-06-15 12:00:00 +02:00', 'UTC') AS TIMESTAMP(6))": "2026-06-15 10:00:00.000000",
    "at_timezone(with_timezone(TIMESTAMP '2026-06-15 12:00:00', 'Europe/Berlin'), 'UTC')": "2026-06-15 10:00:00 UTC",
    "TRY_CAST('2026-06-15 12:00:00.123456' AS TIMESTAMP(6))": "2026-06-15 12:00:00.123456",
    "date_add('minute', -n, TIMESTAMP '2026-01-01 00:00:00')": "2025-12-31 23:59:00",
    "date_add('millisecond', n, TIMESTAMP '1970-01-01 00:00:00.000')": "1970-01-01 00:00:00.001",
    "at_timezone(from_unixtime_nanos(CAST(-1000 * n AS DECIMAL(19, 0))), 'UTC')": "1969-12-31 23:59:59.999999000 UTC",
    "date_diff('day', TIMESTAMP '2026-01-01 12:00:00', TIMESTAMP '2026-01-03 11:00:00')": "1",
    "day_of_week(DATE '2026-06-14') + year(DATE '2026-06-14') + quarter(DATE '2026-06-14')": "2035",
    "date_trunc('month', DATE '2026-06-15')": "2026-06-01",
    "extract(DOW FROM DATE '2026-06-14')": "7",
    # Arrays, maps and JSON
    "cardinality(array_distinct(ARRAY[n, NULL, NULL, 1]))": "2",
    "element_at(transform(filter(sequence(0, 2), x -> x > 0), x -> x + n), 1)": "2",
    "element_at(MAP(ARRAY['a'], ARRAY[n]), 'b') IS NULL": "true",
    "cardinality(flatten(ARRAY[map_keys(MAP(ARRAY[n], ARRAY[2])), map_values(MAP(ARRAY[n], ARRAY[2]))]))": "2",
    "element_at(transform_values(MAP(ARRAY['a'], ARRAY[n]), (k, v) -> v + 1), 'a')": "2",
    "(SELECT count(*) FROM UNNEST(ARRAY[1, NULL]) u(x))": "2",
    "try(json_parse('{\"a\": 1,}')) IS NULL": "true",
    "json_format(CAST(ARRAY['a', NULL] AS JSON))": '["a",null]',
    # Aggregates
    "(SELECT count(x) + count(DISTINCT x) + sum(x) + min(x) + max(x) FROM (VALUES 1, 1, 3, NULL) v(x))": "14",
    "(SELECT count_if(x > 1) FROM (VALUES CAST(NULL AS BIGINT)) v(x))": "0",
    "(SELECT avg(x) = 2 FROM (VALUES 1e0, 2e0, 3e0) v(x))": "true",
    "(SELECT max(r) FROM (SELECT row_number() OVER (PARTITION BY x) r FROM (VALUES 1, 1, 2) v(x)))": "2",
    "(SELECT sum(r) FROM (SELECT lag(x) OVER (ORDER BY x) r FROM (VALUES 1, 2, 4) v(x)))": "3",
    "(SELECT bool_and(x) AND bool_or(x) FROM (VALUES TRUE, NULL) v(x))": "true",
    "(SELECT sum(g) FROM (SELECT grouping(x) g FROM (VALUES 1) v(x) GROUP BY GROUPING SETS ((x), ())))": "1",
    "(SELECT approx_distinct(x) + approx_most_frequent(2, x, 2)[1] FROM (VALUES BIGINT '1', 1, 2) v(x))": "4",
    "(SELECT transform_keys(histogram(x), (k, c) -> -k)[-1] FROM (VALUES 1, 1, 2) v(x))": "2",
    # The checksums of two partitions add up to that of their table.
    "(SELECT bitwise_and(sum(IF(x IS NULL, -c, c)), 255) FROM (SELECT x, "
    "bitwise_and(from_big_endian_64(reverse(checksum(y))), 255) c "
    "FROM (VALUES (1, 'a'), (2, 'b')) v(x, y) GROUP BY ROLLUP (x)))": "0",
    "CASE WHEN n = 0 THEN fail('not reached') ELSE 'reached' END": "reached",
}


class _Failed(LakepactError):
    """The query ran, and failed."""


def ask_known_answers(stack: StackClient, seconds: float) -> Iterator[Finding]:
    """Two queries, since the one that tests fail() can return nothing."""
    answers, rows = dict(KNOWN_ANSWERS), "(VALUES 1) t(n)"
    try:
        rows = _one_row_table(stack)
        answers['"$path"'] = f"s3://{stack.results.name}/{_FOLDER}{_FILE}"
    except (BotoCoreError, ClientError) as error:
        yield Finding("Athena's paths", "unverified", f"a table with one file could not be made to test them: {error}")
    try:
        wrong = _wrong_answers(stack, answers, rows, seconds) or _wrong_failure(stack, rows, seconds)
    except _Failed as failure:
        yield Finding("Athena", "fail", f"a query with known answers failed: {failure}")
    except (BotoCoreError, ClientError, NoAnswer) as error:
        yield Finding("Athena", "unverified", f"a query with known answers could not be run: {error}")
    else:
        if wrong:
            yield Finding("Athena", "fail", f"{'; '.join(wrong)}. Checks that use this may give wrong results")
        else:
            yield Finding("Athena", "pass", f"it gave {counted(len(answers) + 1, 'known answer')}")


def _wrong_answers(stack: StackClient, answers: dict[str, str], rows: str, seconds: float) -> list[str]:
    columns = ", ".join(f"CAST({question} AS VARCHAR)" for question in answers)
    if len(found := _rows_of(stack, f"SELECT {columns} FROM {rows}", seconds)) != 1:
        return [f"a table of one row gave {counted(len(found), 'row')}"]
    return [
        f"{question} gave {given!r}, not {known!r}"
        for (question, known), given in zip(answers.items(), found[0], strict=True)
        if given != known
    ]


def _wrong_failure(stack: StackClient, rows: str, seconds: float) -> list[str]:
    try:
        _rows_of(stack, f"SELECT count_if(CASE WHEN n = 1 THEN fail('{_STOP}') ELSE TRUE END) FROM {rows}", seconds)
    except _Failed as failure:
        return [] if _STOP in str(failure) else [f"fail() lost its message: {failure}"]
    return ["fail() did not stop the query"]


def _one_row_table(stack: StackClient) -> str:
    """Its file's name has the characters that a URL would escape."""
    glue, database = stack.service("glue"), stack.outputs["ScratchDatabase"]
    stack.results.write(_FOLDER + _FILE, b"1\n")
    storage = {
        "Columns": [{"Name": "n", "Type": "int"}],
        "Location": f"s3://{stack.results.name}/{_FOLDER}",
        "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
        "OutputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
        "SerdeInfo": {"SerializationLibrary": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
        "NumberOfBuckets": -1,
    }
    with suppress(glue.exceptions.AlreadyExistsException):
        table = {"Name": _TABLE, "TableType": "EXTERNAL_TABLE", "StorageDescriptor": storage}
        glue.create_table(DatabaseName=database, TableInput=table)
    return identifier(database, _TABLE).text


def _rows_of(stack: StackClient, query: str, seconds: float) -> list[list[str | None]]:
    athena, deadline = stack.service("athena"), monotonic() + seconds
    started = athena.start_query_execution(QueryString=query, WorkGroup=stack.outputs["WorkGroup"])
    key = {"QueryExecutionId": started["QueryExecutionId"]}
    while (status := athena.get_query_execution(**key)["QueryExecution"]["Status"])["State"] in ("QUEUED", "RUNNING"):
        if monotonic() >= deadline:
            athena.stop_query_execution(**key)
            raise NoAnswer(f"it did not end in {seconds:g} s")
        sleep(_POLL_SECONDS)
    if status["State"] != "SUCCEEDED":
        raise _Failed(status.get("StateChangeReason", status["State"]))
    rows = athena.get_query_results(**key)["ResultSet"]["Rows"][1:]  # the first is the header
    return [[cell.get("VarCharValue") for cell in row["Data"]] for row in rows]
