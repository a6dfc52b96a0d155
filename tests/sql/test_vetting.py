"""A rule is one read-only SELECT over the contract's own objects. Anything else never reaches an engine."""

import pytest

from lakepact.engines.engine import QueryFailed
from lakepact.model.targets import LocalFiles
from lakepact.sources.source import Sources
from lakepact.sql.builder import Sql
from tests.sql.rules import LOCAL, answers, sql_rules, with_rules
from tests.support.contracts import ATHENA, compiled, contract_text

REFUSED = """
    SELECT count(* FROM t
    SELECT 1; SELECT 2
    DROP TABLE t
    DELETE FROM t
    INSERT INTO t SELECT * FROM t
    CREATE TABLE copy AS SELECT * FROM t
    SELECT * INTO copy FROM t
    WITH gone AS (DELETE FROM t RETURNING *) SELECT count(*) FROM gone
    UNLOAD (SELECT * FROM t) TO 's3://bucket/out/' WITH (format = 'JSON')
    COPY t TO 'out.csv'
    USING EXTERNAL FUNCTION f(x INT) RETURNS INT LAMBDA 'f' SELECT f(1)
    WITH FUNCTION f(x INT) RETURNS INT RETURN x SELECT f(1)
    EXPLAIN ANALYZE SELECT 1
    SELECT count(*) FROM (DESCRIBE other)
    SELECT count(*) FROM (SHOW TABLES)
    SELECT count(*) FROM other
    SELECT count(*) FROM (TABLE other)
    SELECT count(*) FROM t WHERE id IN (TABLE other)
    SELECT count(*) FROM t WHERE id IN (FROM other)
    SELECT count(*) FROM t, other
    SELECT count(*) FROM (t JOIN other USING (id))
    SELECT count(*) FROM t, LATERAL (SELECT * FROM other) o
    SELECT count(*) FROM t ORDER BY (SELECT max(id) FROM other)
    SELECT count(*) FROM hr.t
    SELECT count(*) FROM elsewhere.sales.t
    SELECT count(*) FROM information_schema.tables
    SELECT count(*) FROM "t$files"
    SELECT count(*) FROM t FOR VERSION AS OF 1
    WITH other AS (SELECT * FROM other) SELECT count(*) FROM other
    WITH a AS (SELECT * FROM other), other AS (SELECT 1) SELECT count(*) FROM a
    SELECT count(*) FROM (WITH other AS (SELECT 1) SELECT * FROM other) a, other
    WITH other AS (SELECT 1) SELECT count(*) FROM sales.other
    SELECT count(*) FROM 'other.csv'
    SELECT count(*) FROM read_csv('other.csv')
    SELECT count(*) FROM t, LATERAL read_text('other.csv')
    SELECT count(*) FROM query_table('other')
    SELECT count(*) FROM TABLE(system.query(query => 'SELECT 1'))
    SELECT length(getenv('HOME'))
    SELECT length(current_setting('temp_directory'))
    SELECT hr.lookup(id) FROM t
    SELECT count(*) FROM t WHERE id = ?
    SELECT count(*) FROM t WHERE d > current_date - INTERVAL '1' "DAY + (SELECT 1 FROM other)"
    SELECT count({property}) FROM {object}
"""


@pytest.mark.parametrize("server", [ATHENA, LOCAL, None], ids=["athena", "local", "none"])
def test_what_is_never_run(server):
    queries = [line.strip() for line in REFUSED.strip().splitlines()]
    clauses = {clause.id: clause for clause in compiled(with_rules(queries, server=server)).clauses}
    found = {query: clauses[f"t:r{at}"] for at, query in enumerate(queries)}
    assert [query for query, clause in found.items() if clause.enforcement != "unverified" or not clause.reason] == []


@pytest.mark.parametrize(
    "predicate", ["id IN (SELECT id FROM other)", "sum(id) > 0", "id > 0; DROP TABLE t", "1) OR (1"]
)
def test_a_predicate_is_a_condition_on_one_row(predicate):
    rule = {"id": "r", "type": "custom", "engine": "lakepact", "implementation": {"predicate": predicate}}
    clauses = compiled(contract_text({"quality": [rule]})).clauses
    assert [clause.enforcement for clause in clauses if clause.id == "t:r"] == ["unverified"]


def test_the_contracts_objects_by_any_of_their_names(engine):
    expected = {
        "SELECT count(*) FROM {object};": 3,
        'SELECT count(*) FROM "${table}" -- a comment': 3,
        "SELECT max(orders_v2.id) FROM ORDERS_V2": 2,
        "SELECT max(sales.orders_v2.id) FROM awsdatacatalog.sales.orders_v2": 2,
        "SELECT count(*) FROM t JOIN customers USING (id)": 1,
        "WITH t AS (SELECT * FROM t WHERE id > 0) SELECT count(*) FROM t": 2,
        "WITH customers AS (SELECT 7 AS id) SELECT max(id) + (SELECT max(id) FROM sales.customers) FROM customers": 9,
    }
    columns = {"properties": [{"name": "id"}]}
    text = with_rules(expected, {"physicalName": "orders_v2", **columns}, ATHENA, [{"name": "customers", **columns}])
    results = engine.check(text, t="SELECT range AS id FROM range(3)", customers="SELECT 2::BIGINT AS id")
    assert answers(results, expected) == expected


def test_placeholders_for_the_property(on_duckdb):
    queries = ["SELECT count(*) FROM {model} WHERE regexp_matches({field}, '^[0-9]{4}$') AND '${column}' = 'Zip Code'"]
    text = contract_text([{"name": "zip", "physicalName": "Zip Code", "quality": sql_rules(queries)}])
    assert on_duckdb.check(text, t="""FROM (VALUES ('1234'), ('12')) v("zip code")""")["t.zip:r0"].observed == 1


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM read_csv('{folder}/other.csv')",
        "SELECT * FROM read_text('{folder}/*.csv')",
        "SELECT * FROM '{folder}/other.csv'",
        "COPY (SELECT 1) TO '{folder}/written.csv'",
        "ATTACH '{folder}/written.db'",
        "SET enable_external_access = true",
    ],
)
def test_duckdb_itself_refuses_other_files(on_duckdb, tmp_path, statement):
    data = on_duckdb.save("t", "SELECT 1 AS id")
    (data.parent / "other.csv").write_text("id\n1\n")
    target = LocalFiles((str(data),))
    with Sources() as sources:
        sources.of(target).open(compiled(contract_text([{"name": "id"}])).suites[0].object, sources.duckdb)
        with pytest.raises(QueryFailed) as failure:
            sources.of(target).engine().query(Sql(statement.format(folder=data.parent)))
    assert "configuration" in failure.value.detail
    assert list(tmp_path.rglob("written.*")) == []
