"""Contracts that hold many SQL rules."""

from tests.support.contracts import contract_text

LOCAL = {"server": "dev", "type": "local", "path": "t.parquet", "format": "parquet"}


def sql_rules(queries):
    return [{"id": f"r{at}", "type": "sql", "query": query, "mustNotBe": -987} for at, query in enumerate(queries)]


def with_rules(queries, schema_object=None, server=None, others=()):
    """The rules stand on the object t."""
    schema = [{"name": "t", **(schema_object or {}), "quality": sql_rules(queries)}, *others]
    return contract_text(schema=schema, **({"servers": [server]} if server else {}))


def by_query(results, queries):
    return {query: results[f"t:r{at}"] for at, query in enumerate(queries)}


def answers(results, queries):
    """Each rule's value, or its state and reason if it has none."""
    found = by_query(results, queries).items()
    return {
        query: result.observed if result.state == "pass" else f"{result.state}: {result.reason}"
        for query, result in found
    }
