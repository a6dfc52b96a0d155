"""Read each object's slice: its `lakepact.where`, or the `--where` of one run."""

from lakepact.contracts.ledger import Ledger
from lakepact.contracts.rules.rule import Rule
from lakepact.errors import CannotRun, Diagnostic, Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import Server
from lakepact.model.user_sql import UserSql
from lakepact.words import listed


def read_slices(objects: list[SchemaObject], server: Server, for_this_run: str | None, ledger: Ledger) -> None:
    """A slice that cannot be used is refused: checking the whole table in its place could pass a slice that is bad."""

    def condition(of: SchemaObject, text: str) -> UserSql:
        return Rule(of.node, None, of, objects, server).sql(text, is_condition=True)

    for of in objects:
        if where := of.settings.values.get("where"):
            try:
                of.slice = condition(of, where.text)
            except CannotRun as why:
                ledger.diagnostics.append(where.remark(f"lakepact.where cannot be used: {why}"))
    if for_this_run is None:
        return
    if not for_this_run.strip():  # as from a variable that is not set
        raise Refused("--where is empty; give a SQL condition, such as day = DATE '2026-06-15'")
    try:
        slices = {of: condition(of, for_this_run) for of in objects}
    except CannotRun as why:
        raise Refused(f"--where cannot be used: {why}") from None
    # A lookup table has no day to be sliced by. If no object declares the columns, each table must have them.
    narrowed = [of for of in objects if _declares_a_column_of(of, slices[of])] or objects
    for of in narrowed:
        of.slice = slices[of]
    if others := [of.name for of in objects if of not in narrowed]:
        message = f"--where is not applied to {listed(others)}, where none of its columns is declared"
        ledger.diagnostics.append(Diagnostic(message, level="warning"))


def _declares_a_column_of(of: SchemaObject, condition: UserSql) -> bool:
    nodes = (node for tree in condition.trees.values() for node in tree.walk())
    return any(node.key == "identifier" and of.find(node.name) for node in nodes)
