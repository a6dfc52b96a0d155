"""PostgreSQL: its types, what is read from it and when, its failures, and who gets the password."""

import threading
import time
from pathlib import Path

import duckdb
import pytest
import yaml

from lakepact.sources.postgres.database import Database
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.engines import run
from tests.support.postgres_server import HOST, PASSWORD

ID = {"name": "id", "logicalType": "integer", "required": True}
ONE_NULL = "CREATE TABLE t AS SELECT unnest(ARRAY[1, NULL]) AS id"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(postgres, schema_object, server=None, **top):
    return run(postgres.contract(schema_object, server, **top), folder=Path())


def sent(postgres):
    """The last COPY that the server was asked for."""
    return [line for line in postgres.postgres.log.read_text().splitlines() if "COPY (" in line][-1]


@pytest.mark.parametrize(
    ("stored", "values", "declared", "broken"),
    [
        (
            "numeric",
            ["0.1", "0.100", "0.1000000000000000000001"],
            "number, unique: true, logicalTypeOptions: {maximum: 0.1}",
            {"unique": 1, "maximum": 1},
        ),
        ("numeric", ["9007199254740993.0", "9007199254740992"], "integer, unique: true", {}),
        (
            "numeric(5,2)",
            ["1.5", "NaN", None],
            "number, required: true, logicalTypeOptions: {minimum: 0}",
            {"required": 1, "minimum": 1},
        ),
        ("numeric(5,2)", ["1.5"], "number, physicalType: 'numeric(5,2)'", {}),
        ("numeric", ["1.5", "-999"], "number, physicalType: 'numeric(5,2)'", {}),
        ("numeric", ["1.125"], "number, physicalType: 'numeric(5,2)'", {"type": None}),
        ("numeric", ["1000"], "number, physicalType: 'numeric(5,2)'", {"type": None}),
        ("numeric(2,-3)", ["12000"], "integer, logicalTypeOptions: {maximum: 11999}", {"maximum": 1}),
        ("money", ["-1,000.25"], "number, logicalTypeOptions: {minimum: -1000.24}", {"minimum": 1}),
        (
            "float8",
            ["0.30000000000000004", "0.3", "Infinity"],
            "number, logicalTypeOptions: {maximum: 0.3}",
            {"maximum": 2},
        ),
        ("float", ["1.5"], "number, physicalType: float", {}),
        ("char(4)", ["ab"], "string, logicalTypeOptions: {maxLength: 2}", {}),
        ("text", ["", None, 'a,"\r\n', "\\.", "\\N"], "string, required: true, unique: true", {"required": 1}),
        ("text", ["\ufeffa", "a"], "string, unique: true", {}),
        ("date", ["0044-03-15 BC", "2026-06-01"], "date, logicalTypeOptions: {minimum: '0001-01-01'}", {"minimum": 1}),
        (
            "timestamptz",
            ["2026-06-01 12:00+02", "2026-06-01 10:00Z", "infinity"],
            "timestamp, unique: true",
            {"unique": 1},
        ),
        ("bytea", ["\\x00ff", "\\x00ff", "\\x"], "string, physicalType: binary, unique: true", {"unique": 1}),
        ("mood", ["sad", "fine"], "string, enum: [{value: fine}]", {"enum": 1}),
        ("price", ["1.25"], "number, physicalType: 'decimal(4,2)'", {}),
        ("jsonb", ['{"a": 1}'], "string, logicalTypeOptions: {minLength: 9}", {"minLength": 1}),
        (
            "numeric[]",
            ["{1.00000000000000000001,NULL}", "{}", None],
            "array, items: {logicalType: number, logicalTypeOptions: {maximum: 1}}",
            {"maximum": 1},
        ),
        (
            "int[]",
            ["{{1,2},{3,9}}"],
            "array, items: {logicalType: array, items: {logicalType: integer, logicalTypeOptions: {maximum: 5}}}",
            {"maximum": 1},
        ),
        (
            "jsonb",
            ['{"n": 9007199254740993}', '{"n": 9007199254740992}', "{}", "[1]", None],
            "object, properties: [{name: n, logicalType: integer, required: true, unique: true}]",
            {"type": 1, "required": 1},
        ),
        (
            "pair",
            ["(1,a)", "(,b)"],
            "object, properties: [{name: n, logicalType: integer, required: true}]",
            {"required": 1},
        ),
    ],
)
def test_each_type_keeps_its_values(postgres, stored, values, declared, broken):
    rows = ", ".join("(NULL)" if value is None else f"('{value}')" for value in values)
    postgres.execute(
        "CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN price AS numeric(4, 2); "
        f"CREATE TYPE pair AS (n int, s text); CREATE TABLE t (x {stored}); INSERT INTO t VALUES {rows}"
    )
    results = check(postgres, f"[{{name: x, logicalType: {declared}}}]")
    found = results.not_passing
    assert [results[key].reason for key in found if results[key].state != "fail"] == []
    assert {key.rpartition(":")[2]: result for key, result in found.items()} == {
        name: ("fail", count) for name, count in broken.items()
    }


@pytest.mark.parametrize(
    ("value", "declared"),
    [
        ("1e40::numeric", "number, logicalTypeOptions: {minimum: 0}"),
        ("'NaN'::numeric(5, 2)", "number, physicalType: 'numeric(5,2)'"),
        ("1::numeric(78, 0)", "number, physicalType: 'numeric(78,0)'"),
        ("ARRAY[[1], [2]]", "array, items: {logicalType: integer}"),
    ],
)
def test_a_column_that_cannot_be_read_exactly_is_unverified_alone(postgres, value, declared):
    postgres.execute(f"CREATE TABLE t AS SELECT NULL::int AS id, {value} AS x")
    found = check(postgres, [ID, yaml.safe_load(f"{{name: x, logicalType: {declared}}}")])
    assert (found.of("t.id:required"), found["t.x:type"].state) == (("fail", 1), "unverified")


def test_a_very_long_value_is_read(postgres):
    postgres.execute("CREATE TABLE t AS SELECT repeat('x', 40000000) AS x")
    assert check(postgres, "[{name: x, logicalType: string, logicalTypeOptions: {maxLength: 9}}]").not_passing == {
        "t.x:maxLength": ("fail", 1)
    }


def test_updates_and_deletes_change_the_counts_and_the_snapshot(postgres):
    postgres.execute('CREATE TABLE "T" AS SELECT unnest(ARRAY[1, NULL, NULL]) AS "Id"')
    first, again = check(postgres, [ID]), check(postgres, [ID])
    postgres.execute('DELETE FROM "T" WHERE "Id" = 1; UPDATE "T" SET "Id" = 2')
    later = check(postgres, [ID])
    assert (first.of("t.id:required"), later.of("t.id:required"), later["t.id:required"].assurance) == (
        ("fail", 2),
        ("pass", 0),
        "verified",
    )
    assert first.report.runs[0].snapshot == again.report.runs[0].snapshot != later.report.runs[0].snapshot


def test_all_tables_are_read_as_of_one_moment_though_one_fails(postgres, monkeypatch):
    postgres.execute(
        "CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE c AS SELECT 1 AS id; "
        "CREATE VIEW b AS SELECT id / 0 AS id FROM a"
    )
    find = Database.find

    def writing_meanwhile(database, target):
        found = find(database, target)
        postgres.execute("INSERT INTO c VALUES (NULL)")
        return found

    monkeypatch.setattr(Database, "find", writing_meanwhile)
    found = check(postgres, None, schema=[{"name": name, "properties": [ID]} for name in "abc"])
    assert [found[f"{name}.id:required"].state for name in "abc"] == ["pass", "unverified", "pass"]


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ("TRUNCATE stored; INSERT INTO stored VALUES (NULL)", "unverified"),
        ("ALTER TABLE stored SET UNLOGGED", "unverified"),
        ("INSERT INTO next VALUES (NULL); DROP VIEW t; ALTER TABLE next RENAME TO t", "unverified"),
        ("DROP VIEW t; CREATE TABLE t AS TABLE stored", "unverified"),
        ("CREATE INDEX ON stored (id); TRUNCATE next; DELETE FROM stored; ANALYZE stored", "fail"),
    ],
)
def test_a_table_that_is_reloaded_during_the_run_is_not_taken_for_empty(postgres, monkeypatch, change, state):
    postgres.execute(
        "CREATE TABLE stored AS SELECT NULL::int AS id; CREATE VIEW t AS TABLE stored; CREATE TABLE next (id int)"
    )
    find = Database.find
    monkeypatch.setattr(Database, "find", lambda *arguments: (find(*arguments), postgres.execute(change))[0])
    result = check(postgres, [ID])["t.id:required"]
    assert (result.state, "during the run" in result.reason) == (state, state == "unverified")


def test_a_sql_rule_compares_nan_as_postgresql_does(postgres):
    postgres.execute("CREATE TABLE t AS SELECT unnest('{1, NaN, NaN, Infinity, -Infinity, NULL}'::float8[]) AS x")
    queries = [
        "SELECT count(*) FROM t WHERE x > 1",
        "SELECT count(*) FROM t WHERE x * 0 = x - x AND round(x) >= 1",
        "SELECT count(DISTINCT x) FROM t WHERE x < (SELECT max(x) FROM t)",
    ]
    rules = [{"id": f"q{at}", "type": "sql", "query": query, "mustBe": 0} for at, query in enumerate(queries)]
    found = check(postgres, {"properties": [{"name": "x"}], "quality": rules})
    with postgres.postgres.connect() as connection:
        connection.execute(f"SET search_path = {postgres.schema}")
        own = [connection.execute(query).fetchone()[0] for query in queries]
    assert [found[f"t:{rule['id']}"].observed for rule in rules] == own == [3, 4, 3]


def test_only_the_needed_columns_are_read(postgres):
    postgres.execute("CREATE TABLE t AS SELECT NULL::int AS id, 7 AS ruled, 'x' AS unneeded")
    rule = {"id": "sum", "type": "sql", "query": "SELECT sum(ruled) FROM t", "mustBe": 7}
    found = check(postgres, {"properties": [ID], "quality": [rule]})
    assert (found.not_passing, "unneeded" in sent(postgres)) == (
        {"t:columns": ("warn", 2), "t.id:required": ("fail", 1)},
        False,
    )
    Path("c.yaml").write_text(postgres.contract([ID]))
    for flags, shown in [([], "(masked)"), (["--unmasked"], "x")]:
        lakepact("check", "c.yaml", "--failed-rows", "bad.csv", *flags)
        assert Path("bad.csv").read_text().splitlines()[1].split(",")[2] == shown
    assert (lakepact("check", "c.yaml", "--explain").exit_code, "WHERE FALSE" in sent(postgres)) == (0, True)


@pytest.mark.parametrize(
    ("where", "count", "pushed"),
    [
        ("day >= current_date - INTERVAL '1' DAY", 2, '"day" >= '),
        ("day BETWEEN '2026-06-13' AND '2026-06-14' AND id % 2 = 0", 1, "\"day\" <= DATE '2026-06-14'"),
        ("at > TIMESTAMP '2026-06-14 00:00:00' OR id = 1", 2, " OR "),
        ("name IN ('a', 'it''s')", 2, "IN ('a', 'it''s')"),
        ("name > 'Z'", 3, None),
        ("id = 1 OR length(name) = 4", 2, None),
    ],
)
def test_a_slice_narrows_what_is_sent_and_keeps_its_meaning(postgres, where, count, pushed):
    postgres.execute(
        "CREATE TABLE t AS SELECT id, day::date, (day || 'Z')::timestamptz AS at, name FROM "
        "(VALUES (1, '2026-06-13', 'a'), (2, '2026-06-14', 'b'), (3, '2026-06-15', 'it''s')) v(id, day, name)"
    )
    rule = {"id": "count", "metric": "rowCount", "mustBe": count}
    found = check(postgres, {"properties": [ID], "quality": [rule], "customProperties": settings(where=where)})
    assert found.of("t:count") == ("pass", count), found["t:count"].reason
    assert pushed in sent(postgres) if pushed else "WHERE" not in sent(postgres)


def test_a_parent_is_read_whole_whatever_its_slice(postgres):
    postgres.execute("CREATE TABLE t AS SELECT * FROM (VALUES (1, NULL), (2, 1)) v(id, parent)")
    parent = {"name": "parent", "logicalType": "integer", "relationships": [{"to": "t.id"}]}
    assert check(postgres, {"properties": [ID, parent], "customProperties": settings(where="id = 2")}).not_passing == {}


@pytest.mark.parametrize(
    ("setup", "server", "cause"),
    [
        ("CREATE TABLE tt (id int)", {}, "there is no table postgresql://"),
        (ONE_NULL, {"database": "user=owner"}, 'database "user=owner" does not exist'),
        (ONE_NULL, {"host": f"{HOST},{HOST}"}, "must be one name or address"),
        (f"{ONE_NULL}; ALTER TABLE t ENABLE ROW LEVEL SECURITY", {}, "row-level security"),
        ("CREATE TABLE u AS SELECT 'SECRET' AS x; CREATE VIEW t AS SELECT x::int AS id FROM u", {}, "22P02"),
        (
            "CREATE SEQUENCE n; GRANT ALL ON n TO guest; CREATE VIEW t AS SELECT nextval('n') AS id",
            {},
            "read-only transaction",
        ),
    ],
)
def test_what_cannot_be_read_is_unverified_with_the_cause(postgres, monkeypatch, setup, server, cause):
    monkeypatch.setenv("PGUSER", "guest")
    postgres.execute(setup)
    result = check(postgres, [ID], server)["t.id:required"]
    assert (result.state, cause in result.reason, "SECRET" in result.reason) == ("unverified", True, False), (
        result.reason
    )


def test_a_connection_that_drops_halfway_is_unverified(postgres):
    postgres.execute(
        "CREATE VIEW t AS SELECT i AS id FROM generate_series(1, 90000) i WHERE i < 90000 OR pg_sleep(60)::text = ''"
    )

    def drop():
        ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        with postgres.postgres.connect() as connection:
            while not connection.execute(ending).fetchall():
                time.sleep(0.05)

    threading.Thread(target=drop, daemon=True).start()
    result = check(postgres, [ID])["t.id:required"]
    assert (result.state, "connection" in result.reason) == ("unverified", True), result.reason


def test_a_missing_extra_says_how_to_install_it(postgres, monkeypatch):
    monkeypatch.setattr("lakepact.sources.postgres.source.find_spec", lambda _: None)
    assert 'pip install ".[postgres]"' in check(postgres, [ID])["t.id:required"].reason


ESCAPED, NOT_NAMED = PASSWORD.replace(":", "\\:"), "gets none until you name it in PGHOST"


@pytest.mark.parametrize(
    ("environment", "password_file", "said"),
    [
        ({"PGHOST": HOST, "PGPASSWORD": PASSWORD}, "", "1 of 2 rows"),
        ({"PGHOST": HOST}, f"*:*:*:*:{ESCAPED}", "1 of 2 rows"),
        (
            {"PGPASSWORD": "for another host"},
            f"# ours\r\n{HOST}:*:other:*:no\r\n{HOST}:*:*:owner:{ESCAPED}\r\n",
            "1 of 2 rows",
        ),
        ({"PGSERVICE": "own"}, "", "1 of 2 rows"),
        ({"PGUSER": "guest"}, "", "1 of 2 rows"),
        ({"PGHOST": HOST, "PGPASSWORD": "WRONG-ONE"}, "", "password authentication failed"),
        ({"PGPASSWORD": PASSWORD}, "", NOT_NAMED),
        ({"PGHOST": "db.invalid", "PGPASSWORD": PASSWORD}, "", NOT_NAMED),
        ({"PGHOST": HOST, "PGPORT": "1", "PGPASSWORD": PASSWORD}, "", NOT_NAMED),
        ({"PGSERVICE": "other"}, "", NOT_NAMED),
        ({}, f"*:*:*:*:{ESCAPED}", NOT_NAMED),
    ],
)
def test_a_password_goes_only_to_a_host_that_the_user_has_named(
    postgres, monkeypatch, environment, password_file, said
):
    """The server takes the password, so a check that ran shows that it was sent."""
    postgres.execute(ONE_NULL)
    Path("pgpass").touch(0o600)
    Path("pgpass").write_text(password_file)
    Path("services").write_text(
        f"[own]\nhost={HOST}\npassword={PASSWORD}\n[other]\nhost=db.invalid\npassword={PASSWORD}\n"
    )
    Path("c.yaml").write_text(postgres.contract([ID]))
    monkeypatch.delenv("PGHOST")
    monkeypatch.delenv("PGPASSWORD")
    for name, value in {"PGPASSFILE": "pgpass", "PGSERVICEFILE": "services", **environment}.items():
        monkeypatch.setenv(name, value)
    done = lakepact("check", "c.yaml", "--format", "json")
    assert (done.exit_code, said in done.output) == (1 if "rows" in said else 3, True), done.output
    assert [secret for secret in (PASSWORD, "WRONG-ONE") if secret in done.output] == []


def test_a_variable_is_not_sent_to_a_host_that_only_the_contract_names(postgres, monkeypatch):
    monkeypatch.setattr("psycopg.connect", lambda **_: pytest.fail("it connected"))
    Path("c.yaml").write_text(postgres.contract([ID], {"host": "db.invalid", "database": "${TOKEN}"}))
    done = lakepact("check", "c.yaml", "--var", "TOKEN=x")
    assert (done.exit_code, "is called only if you name it in PGHOST" in done.output) == (3, True)


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://owner:SECRET@{HOST}:9/postgres/public.t",
        f"postgresql+psycopg://owner:SECRET@{HOST}:9/postgres",
        f"jdbc:postgresql://{HOST}:9/postgres?user=owner&password=SECRET",
    ],
)
def test_a_url_with_a_password_is_refused_and_not_shown(url):
    Path("c.yaml").write_text(contract_text([ID]))
    for command in (
        ["check", "c.yaml", url],
        ["init", url],
        ["profile", url],
        ["gate", "c.yaml", url, "--into", "out"],
    ):
        done = lakepact(*command)
        assert (done.exit_code, "SECRET" in done.output, "come from the environment" in done.output) == (2, False, True)


def test_init_check_profile_backtest_and_gate(postgres):
    postgres.execute(
        "CREATE TABLE orders AS SELECT i AS id, DATE '2026-04-01' + i / 50 AS day, "
        "(i % 9 + 0.25)::numeric(6, 2) AS amount "
        "FROM generate_series(0, 2999) i WHERE i / 50 <> 55 OR i % 50 < 3; CREATE TABLE staging AS TABLE orders"
    )
    drafted = yaml.safe_load(lakepact("init", f"{postgres.url}.orders").stdout)
    assert drafted["servers"] == [postgres.server | {"server": "production"}]
    Path("c.yaml").write_text(yaml.safe_dump(drafted))
    assert lakepact("check", "c.yaml", "--as-of", "2026-05-31").exit_code == 0
    drafted["schema"][0] |= {"customProperties": settings(period="day", severity="error")}
    drafted["schema"][0]["properties"][0] = ID
    Path("c.yaml").write_text(yaml.safe_dump(drafted))
    assert "2,953" in lakepact("profile", "c.yaml").output
    periods = lakepact("backtest", "c.yaml", "--as-of", "2026-05-31", "--format", "json").json["periods"]
    assert [period["period"] for period in periods if period["findings"]] == ["2026-05-26"]

    gate = ["gate", "c.yaml", f"{postgres.url}.staging", "--into", "out", "--as-of", "2026-05-31"]
    assert lakepact(*gate).exit_code == 0
    assert duckdb.sql("SELECT count(*), max(amount)::VARCHAR FROM 'out/releases/*/*.parquet'").fetchall() == [
        (2953, "8.25")
    ]
    postgres.execute("UPDATE staging SET id = NULL WHERE id = 7")
    assert lakepact(*gate).exit_code == 1
    assert lakepact("gate", "c.yaml", "--server", "production", "--into", "out", "--as-of", "2026-05-31").exit_code == 0
