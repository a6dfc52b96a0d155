"""A draft as YAML that a person will edit."""

import re
import textwrap
from typing import Any

import yaml

from lakepact.documents.writing import PlainDumper
from lakepact.profiling.drafting.draft import Draft
from lakepact.words import counted, printable

_ON_ONE_LINE = ("logicalTypeOptions", "enum")
_PLAIN = re.compile(r"[A-Za-z_/][\w/. -]*(?<! )|[0-9]+\.[0-9]+\.[0-9]+|decimal\([0-9,]+\)")


class _Dumper(PlainDumper):
    pass


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """PyYAML quotes by YAML 1.1, in which 1e3 is text. We read YAML 1.2."""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if _PLAIN.fullmatch(text) else '"')


def _mapping(dumper: yaml.SafeDumper, entries: dict[str, Any]) -> yaml.Node:
    node = dumper.represent_mapping("tag:yaml.org,2002:map", entries, flow_style="property" in entries)
    for key, value in node.value:
        if key.value in _ON_ONE_LINE:
            value.flow_style = True
    return node


_Dumper.add_representer(str, _text)
_Dumper.add_representer(dict, _mapping)


def as_yaml(draft: Draft) -> str:
    document = draft.document(is_trial=False)
    opening = f"A draft, from {counted(draft.rows or 0, 'row')}. It says what they are like, which may be more or less"
    opening += " than you would promise: review each `required`, key, `enum` and classification."
    if draft.rows is None:
        opening = "A draft, from the catalog alone. The data could not be read, so nothing here has been checked."
    remarks = [opening, *draft.warnings()]
    comments = [line for remark in remarks for line in textwrap.wrap(printable(remark), 118)]
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return "".join(f"# {line}\n" for line in comments) + body + _next_steps(draft)


def _next_steps(draft: Draft) -> str:
    lines = ["Alerts name the owner:", "team: {members: [{username: TEAM, role: owner}]}"]
    temporal = [
        column
        for column in draft.columns
        if not column.is_sensitive and column.reading.logical_type in ("date", "timestamp")
    ]
    if temporal:
        element = printable(f"{draft.name}.{temporal[-1].name}")
        lines += [
            "If the data must be fresh:",
            f"slaProperties: [{{property: latency, value: 1, unit: d, element: {element}}}]",
        ]
    return "".join(f"# {line}\n" for line in lines)
