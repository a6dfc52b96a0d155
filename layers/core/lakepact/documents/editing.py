"""Set one value in a YAML or JSON document, and leave the rest of its text as it is, comments too."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from lakepact.documents.writing import as_json, as_yaml


def with_value(text: str, path: Sequence[str], value: Any) -> str | None:
    """Maps that are missing on the path are added. None if the text has no place for it.

    An alias can make the edit show in other places too, so read the result to be sure of it.
    """
    try:
        holder = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)  # JSON may be indented with tabs
    except yaml.YAMLError:
        return None
    for at, name in enumerate(path):
        if not isinstance(holder, yaml.MappingNode):
            return None
        pair = next((pair for pair in holder.value if pair[0].value == name), None)
        if pair is None or at == len(path) - 1:
            for inner in reversed(path[at + 1 :]):
                value = {inner: value}
            return _with_member(text, holder, pair, name, value)
        holder = pair[1]
    return None


def _with_member(
    text: str, holder: yaml.MappingNode, old: tuple[yaml.Node, yaml.Node] | None, name: str, value: Any
) -> str:
    indent = " " * (holder.value[0][0] if holder.value else holder).start_mark.column
    if holder.flow_style:
        member = f"{json.dumps(name)}: {as_json(value, indent)}"
    else:
        member = textwrap.indent(as_yaml({name: value}, compact=True), indent).strip(" \n")
    if old:
        start, end = old[0].start_mark.index, _end_of(old[1], text)
    elif not holder.value:
        start = end = holder.end_mark.index - 1
    elif holder.flow_style:
        start = end = _end_of(holder.value[-1][1], text)
        member = f",\n{indent}{member}"
    else:
        last = _end_of(holder.value[-1][1], text)
        start = end = last + len(re.split(r"[\r\n]", text[last:], maxsplit=1)[0])  # after any comment on that line
        member = f"\n{indent}{member}"
    return text[:start] + (member.replace("\n", "\r\n") if "\r\n" in text else member) + text[end:]


def _end_of(node: yaml.Node, text: str) -> int:
    """PyYAML ends a block where the next thing starts, which is after the comments that belong to that."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip("\r\n "))
