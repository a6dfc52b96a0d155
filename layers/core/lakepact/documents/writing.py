"""Write a document as YAML or JSON that reads back with the same meaning."""

import json
import re
from decimal import Decimal
from typing import Any

import yaml

from lakepact.documents.node import Node

# Beneath these a scalar may stand for text, so `007` and `1.10` are not 7 and 1.1.
_OF_ANY_TYPE = ("enum", "validValues", "arguments", "implementation", "customProperties", "examples")
_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$")


class LongNumber(float):
    """A number with more digits than a float holds. Only `as_json` and `as_yaml` write them all."""

    digits: str


def long_number(text: str) -> float:
    if Decimal(repr(float(text))) == Decimal(text):
        return float(text)
    number = LongNumber(text)
    number.digits = f"{Decimal(text):f}" if abs(Decimal(text).adjusted()) < 50 else str(Decimal(text))
    return number


def portable(node: Node, key: str | None = None, *, of_any_type: bool = False) -> Any:
    """The tree as plain values. A scalar whose spelling matters, such as `007`, becomes text."""
    of_any_type = of_any_type or key in _OF_ANY_TYPE
    if isinstance(node.value, dict):
        members = {name: portable(member, name, of_any_type=of_any_type) for name, member in node.value.items()}
        if node.get("property").text.lower() == "lakepact.nullvalues":  # where an unquoted NULL is that word
            spellings = node.get("value")
            members["value"] = [
                item.spelling or item.text for item in ([spellings] if spellings.is_scalar else spellings.items)
            ]
        return members
    if isinstance(node.value, list):
        return [portable(item, of_any_type=of_any_type) for item in node.value]
    if node.value is None or isinstance(node.value, str):
        return node.value
    is_a_value = key in (None, "value") or not isinstance(node.value, float)
    if of_any_type and is_a_value and node.spelling not in (None, json.dumps(node.value)):
        return node.text
    return long_number(node.text) if isinstance(node.value, float) else node.value


def as_json(value: Any, indent: str = "") -> str:
    inner = f"{indent}  "
    if isinstance(value, dict) and value:
        members = (f"{inner}{as_json(key)}: {as_json(member, inner)}" for key, member in value.items())
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + as_json(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, LongNumber):
        return value.digits
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)  # a terminal obeys the control characters above ASCII


class PlainDumper(yaml.SafeDumper):
    """Writes no aliases, and indents lists under their keys."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


class _Dumper(PlainDumper):
    def text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else "'" if _NUMBER.match(text) else None  # YAML 1.2 has more numbers than PyYAML
        is_printable = text.replace("\n", "").isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style if is_printable else '"')

    def long_number(self, number: LongNumber) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:float", number.digits)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(LongNumber, _Dumper.long_number)


def as_yaml(value: Any, *, compact: bool = False) -> str:
    """With `compact`, a list or a map of scalars is written in brackets."""
    style = None if compact else False
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120, default_flow_style=style)
