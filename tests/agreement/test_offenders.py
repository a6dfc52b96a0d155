"""What a failing clause shows: a query that returns the offending rows, and the same samples on both engines."""

import duckdb
import pyathena
import pytest
import yaml

from lakepact.api import as_of_time
from lakepact.engines.engine import AthenaOptions
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from tests.support.contracts import AS_OF, Results, compiled, contract_text, settings

ORDERS = """
customProperties: {slice}
properties:
  - {{name: id, logicalType: integer}}
  - {{name: code, logicalType: string, primaryKey: true, logicalTypeOptions: {{pattern: '^[a-z]$'}}}}
  - {{name: price, logicalType: number, required: true, unique: true, logicalTypeOptions: {{minimum: 0}}}}
  - {{name: day, logicalType: date, logicalTypeOptions: {{format: dd/MM/yyyy}}}}
  - {{name: parent, logicalType: integer, relationships: [{{to: t.id}}]}}
  - name: links
    logicalType: array
    items: {{logicalType: integer, unique: true, logicalTypeOptions: {{maximum: 8}}, relationships: [{{to: t.id}}]}}
quality:
  - {{id: older, type: custom, engine: dataraft, implementation: {{predicate: parent < id}}}}
  - {{id: cheap, type: custom, engine: lakepact, implementation: {{predicate: id * 2 < 8}}}}
""".format(slice=settings(where="id < 5"))
ROWS = """
FROM (VALUES (1, 'a', 1.5::DOUBLE, '14/06/2026', 0, [1, 9, 9]), (2, 'a', 'NaN', '31/06/2026', 1, []),
             (3, 'B', NULL, NULL, 5, [2, NULL]), (4, NULL, 1.5, '01/01/2026', NULL, [7, 2]),
             (5, 'B', -1, 'never', 9, [1, 9])) v(id, code, price, day, parent, links)
"""
OFFENDING_IDS = {
    "t:primaryKey": [1, 2, 4],
    "t.code:pattern": [3],
    "t.price:required": [3],
    "t.price:unique": [1, 4],
    "t.price:minimum": [2],
    "t.day:type": [2],
    "t.parent:foreignKey": [1],
    "t.links[]:maximum": [1],
    "t.links[]:foreignKey": [1, 4],
    "t.links[]:unique": [1, 3, 4],
    "t:older": [3, 4],
    "t:cheap": [4],
}


def rows_of(query, engine):
    with duckdb.connect() if engine.name == "duckdb" else _athena() as connection:
        return connection.cursor().execute(query).fetchall()


def _athena():
    return pyathena.connect(work_group="primary", s3_staging_dir="", result_fetcher="GetQueryResults")


def test_the_query_of_a_failing_clause_returns_its_offending_rows(engine):
    results = engine.check(contract_text(ORDERS), t=ROWS)
    queries = {key: results[key].query for key in results.not_passing}
    found = {key: query and sorted(row[0] for row in rows_of(query, engine)) for key, query in queries.items()}
    assert found == OFFENDING_IDS


@pytest.mark.parametrize("athena_options", [AthenaOptions(), None], ids=["on Athena", "downloaded"])
def test_every_broken_clause_of_a_glue_table_has_a_query_that_runs_on_athena(on_trino, athena_options):
    twice = "SELECT min(id) AS id FROM {object} GROUP BY code HAVING count(*) > 1"
    orders = yaml.safe_load(ORDERS)
    orders["quality"].append(
        {"id": "twice", "type": "custom", "engine": "lakepact", "implementation": {"failedRows": twice}}
    )
    contract = compiled(contract_text(orders))
    with Sources(athena_options) as sources:
        targets = {contract.suites[0].object: on_trino.load("t", ROWS)}
        results = Results(check_contract(contract, RunContext(sources, as_of_time(AS_OF), targets=targets)))
    assert results.report.runs[0].engine == ("athena" if athena_options else "duckdb")
    found = {key: sorted(row[0] for row in rows_of(results[key].query, on_trino)) for key in results.not_passing}
    assert found == OFFENDING_IDS | {"t:twice": [1]}


@pytest.mark.parametrize(
    ("logical_type", "values", "shown"),
    [
        ("string", "['😀', 'é', chr(31), 'a\"', 'a', '']", ["", "\x1f", "a", 'a"', "é"]),
        ("number", "[0.3, 1e10, 'inf', -2, 0.1, 5]::FLOAT[]", ["-2.0", "10000000000.0", "0.1", "0.3", "5.0"]),
    ],
)
def test_each_engine_picks_the_same_five_samples(engine, logical_type, values, shown):
    contract = contract_text([{"name": "a", "logicalType": logical_type, "enum": [{"value": "7"}]}])
    samples = engine.check(contract, t=f"SELECT unnest({values}) AS a")["t.a:enum"].samples
    assert [sample["value"] for sample in samples] == shown


@pytest.mark.parametrize(("columns", "has_query"), [(20, True), (2000, False)])
def test_a_query_to_copy_does_not_spell_out_a_very_wide_file(on_duckdb, columns, has_query):
    names = [f"column_with_a_long_name_{number}" for number in range(columns)]
    text = f"{','.join(names)}\n{','.join('x' * columns)}\n"
    declared = [{"name": names[0], "logicalType": "integer"}, *({"name": name} for name in names[1:])]
    result = on_duckdb.check(contract_text(declared), t=("t.csv", text.encode()))[f"t.{names[0]}:type"]
    assert (result.state, len(result.samples), result.query is not None) == ("fail", 1, has_query)
