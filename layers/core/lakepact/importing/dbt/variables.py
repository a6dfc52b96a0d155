"""Look up `{{ var('name', default) }}`, as ref() is looked up. Any other Jinja stays as it is, and nothing runs it."""

import ast
import re
from typing import Any

from lakepact.documents.node import Node, placed
from lakepact.formats import Json
from lakepact.importing.dbt.configs import literal_of
from lakepact.importing.dbt.resources import has_jinja

_VAR = re.compile(
    r"""\{\{\s*var\(\s*['"]([^'"]+)['"]\s*(?:,([^(){}]+))?\)\s*(?:\|\s*as_(?:bool|number|native|text)\s*)?\}\}"""
)


def with_variables(node: Node, variables: Json) -> Node:
    if isinstance(node.value, dict):
        return placed(node, {key: with_variables(member, variables) for key, member in node.value.items()})
    if isinstance(node.value, list):
        return placed(node, [with_variables(item, variables) for item in node.value])
    return placed(node, filled_in(node.value, variables)) if has_jinja(node.value) else node


def filled_in(value: Any, variables: Json) -> Any:
    """A text that is one var() and no more becomes its value, which may be a list or a number."""
    if not isinstance(value, str):
        return value
    if found := _VAR.fullmatch(value.strip()):
        return _value(found, variables)
    return _VAR.sub(lambda found: str(_value(found, variables)), value)


def _value(call: re.Match[str], variables: Json) -> Any:
    if call[1] in variables:
        return variables[call[1]]
    try:
        return literal_of(ast.parse(call[2].strip(), mode="eval").body) if call[2] else call[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return call[0]
