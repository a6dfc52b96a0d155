"""What holds for every metric: it has one builder, its state merges under any grouping, and a filter narrows it."""

from dataclasses import replace
from datetime import UTC, datetime

import duckdb
import pyathena
import pytest

from lakepact.checks import metrics
from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.model.types import parse_type
from lakepact.results.measurement import Measurement
from lakepact.sql.builder import Sql, select, sql
from lakepact.sql.metric_query import ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.builders import metric_query_for
from lakepact.sql.metrics.registry import BUILDERS, builds
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from tests.support.contracts import compiled, contract_text, settings

OBJECT = f"""
customProperties: {settings(maxAgeHours=1, freshnessColumn="day")}
properties:
  - {{name: id, logicalType: integer, primaryKey: true}}
  - {{name: day, logicalType: date}}
  - {{name: shop, logicalType: string, required: true, unique: true}}
  - {{name: price, logicalType: number, logicalTypeOptions: {{minimum: 2}}}}
  - {{name: parent, logicalType: integer, relationships: [{{to: t.id}}]}}
"""
RULES = """
quality:
  - {id: older, type: custom, engine: dataraft, implementation: {predicate: parent < id}}
  - {id: cheap, type: custom, engine: lakepact, implementation: {predicate: price < 5}}
  - {id: query, type: sql, query: "SELECT sum(price) FROM t WHERE id > 1", mustBe: 0}
  - {id: alone, type: sql, query: "SELECT count(*) FROM (SELECT DISTINCT day FROM t)", mustBe: 0}
  - {id: first, <<: &ge {type: custom, engine: great-expectations},
     implementation: {type: expect_column_min_to_be_between, kwargs: {column: day, min_value: 2026-01-01}}}
  - {id: lacks, <<: *ge,
     implementation: {type: expect_column_distinct_values_to_contain_set, kwargs: {column: shop, value_set: [a, c]}}}
  - {id: copies, <<: *ge,
     implementation: {type: expect_column_values_to_be_unique, kwargs: {column: shop, mostly: 0.9}}}
""" + "".join(
    f"  - {{id: {kind.__name__}, <<: *ge,"
    f" implementation: {{type: {kind.expectation}, kwargs: {{column: price, max_value: 0}}}}}}\n"
    for kind in metrics.Aggregate.kinds()
)
COLUMNS = parse_type("struct<id:int,day:date,shop:string,price:decimal(3,1),parent:int>")
VALUES = """(SELECT id, CAST(day AS DATE) AS day, shop, price, parent FROM (VALUES
    (1, '2026-06-01', 'a', 1.5, 9), (1, '2026-06-01', 'a', 2.5, NULL), (2, '2026-06-02', 'b', 7.0, 1),
    (3, '2026-06-02', 'a', NULL, 8), (4, '2026-06-03', NULL, 0.5, 4), (5, '2026-06-04', 'c', 9.5, 7)
) v(id, day, shop, price, parent))"""
SUITE = compiled(contract_text(OBJECT + RULES)).suites[0]
# A filter that keeps some rows, is false in others, and is null in one.
FILTER = sql("(price < 8 AND id <> 2)")


class Measuring:
    """Runs the queries of the checks that read rows, on a table of constants."""

    def __init__(self, dialect, connection):
        self.connection = connection
        self.rows = Rows(SUITE.object, Table("t", Sql(VALUES), COLUMNS), dialect, datetime(2026, 6, 15, tzinfo=UTC))

    def fetch(self, query):
        return self.connection.cursor().execute(query.text).fetchall()

    def queries(self, rows):
        built = {key: metric_query_for(check, rows, lambda _: rows, None) for key, check in SUITE.checks.items()}
        return {key: query for key, query in built.items() if isinstance(query, ScanAggregates | StandaloneQuery)}

    def outcome(self, found):
        found = found.read(self.fetch(found.sql)) if isinstance(found, StandaloneQuery) else found
        assert isinstance(found, Measurement)
        return found.value, found.rows, found.finding, found.samples

    def scan(self, rows, aggregates_of, group_by="'all'"):
        """For each check that has aggregates, their values in each group. One query reads each relation."""
        queries = {key: query for key, query in self.queries(rows).items() if isinstance(query, ScanAggregates)}
        groups = {}
        for relation in {query.joined for query in queries.values()}:
            wanted = {key: aggregates_of(query) for key, query in queries.items() if query.joined == relation}
            columns = [Sql(group_by), *(aggregate for aggregates in wanted.values() for aggregate in aggregates)]
            answer = self.fetch(sql("{} GROUP BY 1", select(columns, relation or rows.table.relation, rows.in_slice)))
            for key, aggregates in wanted.items():
                groups[key] = [[row[columns.index(aggregate)] for aggregate in aggregates] for row in answer]
        return groups

    def measure(self, rows):
        totals = self.scan(rows, lambda query: query.aggregates)
        return {
            key: self.outcome(query.read(totals[key][0]) if key in totals else query)
            for key, query in self.queries(rows).items()
        }


@pytest.fixture
def measuring(engine):
    if engine.name == "duckdb":
        dialect, connection = DuckDbDialect(), duckdb.connect()
    else:
        dialect = TrinoDialect()
        connection = pyathena.connect(work_group="primary", s3_staging_dir="", result_fetcher="GetQueryResults")
    with connection:
        yield Measuring(dialect, connection)


def test_each_metric_has_exactly_one_builder():
    assert set(BUILDERS) == set(metrics.Metric.kinds())
    with pytest.raises(TypeError, match="RowCount has a builder already"):
        builds(metrics.RowCount)(lambda metric, context: None)


def test_each_metric_declares_its_columns_and_its_unit():
    assert [kind for kind in metrics.Metric.kinds() if kind.__abstractmethods__] == []


def test_merged_states_give_the_whole_tables_result_under_any_grouping(measuring):
    rows = measuring.rows
    whole, queries = measuring.measure(rows), measuring.queries(rows)
    for group_by, needing_a_scan in [("day", {"t.shop:unique"}), ("shop", {"t:primaryKey"})]:
        states = measuring.scan(rows, lambda query: query.state.aggregates if query.state else [], group_by)
        merged = {key: queries[key].state.merge(groups) for key, groups in states.items() if queries[key].state}
        assert states.keys() - merged.keys() <= {"t:query"}  # a SQL rule has a state only on Trino
        assert {key for key, row in merged.items() if row is None} == needing_a_scan  # its groups' keys overlap
        found = {key: measuring.outcome(queries[key].read(row)) for key, row in merged.items() if row is not None}
        assert found == {key: whole[key] for key in found}


def test_a_filter_gives_what_a_slice_of_the_table_would(measuring):
    rows = measuring.rows
    filtered, sliced = measuring.measure(rows.where(FILTER)), measuring.measure(replace(rows, in_slice=FILTER))
    assert filtered == sliced
    assert (filtered["t:notEmpty"][0], filtered["t:Sum"][0], filtered["t.parent:foreignKey"][0]) == (3, 4.5, 1)


@pytest.mark.parametrize(
    ("is_filtered", "offending_ids"),
    [
        (False, {"primaryKey": "11", "required": "4", "unique": "113", "copies": "113", "minimum": "14",
                 "foreignKey": "135", "older": "11345", "cheap": "235"}),
        (True, {"primaryKey": "11", "required": "4", "unique": "11", "copies": "11", "minimum": "14",
                "foreignKey": "1", "older": "114", "cheap": ""}),
    ],
)  # fmt: skip
def test_a_metric_that_counts_rows_says_which_rows_offend(measuring, is_filtered, offending_ids):
    rows = measuring.rows.where(FILTER) if is_filtered else measuring.rows
    counting = {key: query for key, query in measuring.queries(rows).items() if SUITE.checks[key].metric.counts_rows}
    answer = measuring.fetch(select([sql("id"), *(query.offends for query in counting.values())], rows.table.relation))
    found = {
        key.partition(":")[2]: "".join(sorted(str(row[0]) for row in answer if row[at]))
        for at, key in enumerate(counting, 1)
    }
    assert found == offending_ids


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_a_large_files_duplicates_are_counted_alike_in_two_passes_and_by_group(measuring):
    rows = measuring.rows.where(FILTER)
    large = replace(rows, table=replace(rows.table, is_large_and_columnar=True))
    assert measuring.measure(large) == measuring.measure(rows)
    query = measuring.queries(large)["t:primaryKey"]
    states = measuring.scan(large, lambda query: query.state.aggregates if query.state else [], "day")
    assert query.follow_up
    assert query.read(query.state.merge(states["t:primaryKey"])).value == 1
