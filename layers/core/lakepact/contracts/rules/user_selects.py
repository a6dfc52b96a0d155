"""Vet a SELECT that is no part of a contract, such as a project's transform, as strictly as a SQL rule."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lakepact.contracts.rules.rule import Rule
from lakepact.contracts.rules.user_sql import read_sql
from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import Server
from lakepact.model.settings import Settings
from lakepact.model.targets import Unresolved
from lakepact.model.user_sql import UserSql
from lakepact.words import listed

_CHANCE = re.compile(r"rand|random|uuid|uuidv[47]|gen_random_uuid|txid_current|current_(connection|transaction)_id")
_OF_A_CONTRACT = re.compile(r"an object of this contract|the contract's (own objects|tables)")


def read_select(text: str, tables: Sequence[str]) -> UserSql:
    """In DuckDB's dialect. Its `objects` are named as the tables that it reads. Raises CannotRun."""
    nowhere = Node({})
    objects = [SchemaObject(name, name, nowhere, Settings({}), Unresolved("")) for name in tables]
    server = Server(Node({"type": Node("duckdb")}), {}, None)
    try:
        select = read_sql(text, Rule(nowhere, None, objects[0], objects, server), is_condition=False)
    except CannotRun as why:
        raise CannotRun(_OF_A_CONTRACT.sub(f"its input ({listed(tables)})", str(why))) from None
    if not select.objects:
        raise CannotRun(f"it does not read its input ({listed(tables)})")
    for call in select.trees["duckdb"].find_all(exp.Func):
        name = (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()
        if _CHANCE.fullmatch(name):
            raise CannotRun(f"{call.sql('duckdb').lower()} gives another answer each time it is run")
    return select
