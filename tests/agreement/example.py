"""One drawn contract and its tables, and the SQL that stores them."""

import json
from dataclasses import dataclass

from tests.support.contracts import contract_text


class Predicate(str):
    """R source that keeps its tree, so that the oracle needs no parser."""

    tree: tuple


@dataclass
class Example:
    """A stored type is a DuckDB type's name, ("array", item), ("map", key, value) or ("struct", {name: type})."""

    contract: dict
    types: dict  # table → column → stored type
    rows: dict  # table → list of {column: value}

    @property
    def text(self):
        return contract_text(**json.loads(json.dumps(self.contract)))

    @property
    def queries(self):
        return {table: _table_sql(types, self.rows[table]) for table, types in self.types.items()}

    def __repr__(self):
        return "\n".join([self.text, *(f"{table}: {query}" for table, query in self.queries.items())])


def _table_sql(types, rows):
    listed = ", ".join(
        "(" + ", ".join(_literal(row.get(name), of) for name, of in types.items()) + ")" for row in rows or [{}]
    )
    return f"FROM (VALUES {listed}) v({', '.join(types)})" + ("" if rows else " LIMIT 0")


def _type_sql(stored):
    match stored:
        case ("array", item):
            return f"{_type_sql(item)}[]"
        case ("map", key, value):
            return f"MAP({_type_sql(key)}, {_type_sql(value)})"
        case ("struct", fields):
            return f"STRUCT({', '.join(f'{name} {_type_sql(of)}' for name, of in fields.items())})"
    return stored


def _literal(value, stored):
    match stored:
        case _ if value is None:
            text = "NULL"
        case ("array", item):
            text = f"[{', '.join(_literal(element, item) for element in value)}]"
        case ("map", key, of):
            text = f"MAP {{{', '.join(f'{_literal(k, key)}: {_literal(v, of)}' for k, v in value.items())}}}"
        case ("struct", fields):
            text = f"{{{', '.join(f'{name}: {_literal(value[name], of)}' for name, of in fields.items())}}}"
        case _:
            text = "'" + str(value).replace("'", "''") + "'"
    return f"{text}::{_type_sql(stored)}"
