"""A rule about which columns a table has, in which order and of which types."""

from lakepact.checks.check import Check
from lakepact.checks.metrics import ColumnFaults
from lakepact.contracts.rules.rule import Rule, amount, only_keys, value_list
from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.model.types import parse_type
from lakepact.words import listed

_LISTS = ("required", "forbidden", "allowed")
_COUNTS = ("minCount", "maxCount")


def columns_check(rule: Rule) -> Check:
    written = rule.node.get("columns")
    only_keys(written, [*_LISTS, "types", "positions", *_COUNTS], unknown=CannotRun)
    for key in ("types", "positions"):
        if key in written.members and not written.get(key).members:
            raise CannotRun(f"`{key}` must be a map, with a column's name for each key")
    required, forbidden, allowed = (_names(written.get(key)) if key in written.members else () for key in _LISTS)
    types = tuple((name.lower(), _types(node)) for name, node in written.get("types").members.items())
    positions = tuple((name.lower(), int(amount(node))) for name, node in written.get("positions").members.items())
    least, most = (int(amount(written.get(key))) if key in written.members else None for key in _COUNTS)
    promises = [
        required and f"has {listed(required)}",
        forbidden and f"has none of {listed(forbidden)}",
        allowed and f"has no columns but {listed(allowed)}",
        types and "has " + listed(f"{name} as {' or '.join(names)}" for name, names in types),
        positions and "has " + listed(f"{name} in position {position}" for name, position in positions),
        least is not None and f"has at least {least} columns",
        most is not None and f"has at most {most} columns",
    ]
    if not any(promises):
        raise CannotRun("`columns` must be a map of what to check, such as {required: [id]}")
    metric = ColumnFaults(required, forbidden, allowed, types, positions, least, most)
    return Check(metric, f"{rule.object.name} {'; '.join(str(text) for text in promises if text)}", "conformity")


def _names(node: Node) -> tuple[str, ...]:
    return tuple(item.text.lower() for item in value_list(node))


def _types(node: Node) -> tuple[str, ...]:
    names = (node.text.lower(),) if node.is_scalar else _names(node)
    if not any(parse_type(name).is_of_the_lake for name in names):
        raise CannotRun(f"{listed(names) or 'an empty list'} names no type of the lake")
    return names
