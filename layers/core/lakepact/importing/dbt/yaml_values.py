"""YAML's values as dbt reads them. It follows YAML 1.1, where `yes` is true and `010` is 8."""

from functools import lru_cache
from typing import Any

import yaml

from lakepact.documents.node import Node
from lakepact.errors import Refused

_RESOLVER = yaml.resolver.Resolver()


def value_of(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: value_of(member) for key, member in node.value.items()}
    if isinstance(node.value, list):
        return [value_of(item) for item in node.value]
    return node.value if node.spelling is None else _scalar(node.spelling)


@lru_cache(maxsize=10_000)
def _scalar(text: str) -> Any:
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    try:
        value = text if tag.endswith(":str") else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        return text
    is_date_or_infinite = tag.endswith(":timestamp") or str(value) in ("inf", "-inf", "nan")
    return str(value) if is_date_or_infinite else value


def list_at(holder: Node, key: str) -> list[Node]:
    node = holder.get(key)
    if node.value is not None and not isinstance(node.value, list):
        raise Refused(node.remark(f"`{key}` must be a list, with a dash before each entry"))
    return node.items


def named_at(holder: Node, key: str) -> list[Node]:
    entries = list_at(holder, key)
    if nameless := next((entry for entry in entries if not entry.get("name").text.strip()), None):
        raise Refused(nameless.remark(f"each entry of `{key}` needs a `name`"))
    return entries


def map_at(holder: Node, key: str) -> dict[str, Any]:
    node = holder.get(key)
    if node.value is not None and not isinstance(node.value, dict):
        raise Refused(node.remark(f"`{key}` must be a map"))
    return {name: value_of(member) for name, member in node.members.items()}
