"""A draft as YAML that a person will edit."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from lakepact.documents.writing import PlainDumper
from lakepact.formats import Json
from lakepact.profiling.drafting.draft import Draft
from lakepact.words import counted, printable

_ON_ONE_LINE = ("logicalTypeOptions", "enum", "team", "from", "to")
_MAX_LINE = 120  # before it is indented
_PLAIN = re.compile(r"(?:[A-Za-z_/]|\.\./)[\w/. -]*(?<! )|[0-9]+\.[0-9]+\.[0-9]+|decimal\([0-9,]+\)")


class _Dumper(PlainDumper):
    pass


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """PyYAML quotes by YAML 1.1, in which 1e3 is text. We read YAML 1.2."""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if _PLAIN.fullmatch(text) else '"')


def _mapping(dumper: yaml.SafeDumper, entries: dict[str, Any]) -> yaml.Node:
    node = dumper.represent_mapping("tag:yaml.org,2002:map", entries, flow_style=_fits_one_line(entries))
    for key, value in node.value:
        if key.value in _ON_ONE_LINE and isinstance(value, yaml.CollectionNode):
            value.flow_style = True
    return node


def _fits_one_line(entries: dict[str, Any]) -> bool:
    """So that a table of fifty columns is reviewed on one screen."""
    return len(re.sub("['\"]", "", repr(entries))) <= _MAX_LINE and not {"schema", "properties"} & entries.keys()


_Dumper.add_representer(str, _text)
_Dumper.add_representer(dict, _mapping)


def as_yaml(draft: Draft, folder: Path | None = None) -> str:
    """Paths start from the folder in which it will be saved, if that is known."""
    document = draft.document(is_trial=False)
    if folder and draft.server:
        document["servers"] = [_seen_from(folder, draft.server)]
    opening = f"A draft, from {counted(draft.rows or 0, 'row')}. Its guesses only warn, until you remove"
    opening += " lakepact.valueSeverity."
    if draft.rows is None:
        opening = "A draft, from the catalog alone. The data was not read, so nothing here has been checked."
    remarks = [opening, *draft.warnings()]
    comments = [line for remark in remarks for line in textwrap.wrap(printable(remark), 118)]
    return _commented(comments) + _dumped(document) + _commented(_next_steps(draft))


def _seen_from(folder: Path, server: Json) -> Json:
    """A folder that is a link is followed, as `..` would follow it."""
    paths = {key: server[key] for key in ("path", "database") if key in server}
    return server | {key: Path(os.path.relpath(path, folder.resolve())).as_posix() for key, path in paths.items()}


def _next_steps(draft: Draft) -> Iterator[str]:
    if not draft.team:
        yield from ["Alerts name the owner:", "team: {name: TEAM}"]
    if not draft.is_watched:
        yield "The table has no recent rows. If it should have, set lakepact.watch to true, and add:"
        yield from _dumped({"slaProperties": draft.service_levels()}).splitlines()


def _dumped(document: Json) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


def _commented(lines: Iterable[str]) -> str:
    return "".join(f"# {printable(line)}\n" for line in lines)
