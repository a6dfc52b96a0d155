"""Read the sections of a SodaCL file into its checks, each with its table and what else applies to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lakepact.contracts.other_tools.assertions import column_named
from lakepact.documents.node import Node, nodes_of
from lakepact.errors import Diagnostic, Refused
from lakepact.words import did_you_mean

_TABLE = r"""(?P<table>(?:"[^"]+"|`[^`]+`|[^\s\[])+)"""
_CHECKS = re.compile(rf"checks(?: for {_TABLE}(?: ?\[(?P<filter>[^\]]+)\])?)?")
_FILTER = re.compile(rf"filter {_TABLE} ?\[(?P<filter>[^\]]+)\]")
_CONFIGURATIONS = re.compile(rf"configurations for {_TABLE}")
_FOR_EACH = re.compile(r"for each (?:dataset|table) (?P<alias>\S+)")
_WITH_OTHER_CHECKS = re.compile(r"reconciliation\b.*|for each column\b.*")
_WITHOUT_CHECKS = re.compile(r"(discover|sample) (datasets|tables).*|profile columns.*|automated monitoring")
_VARIABLE = re.compile(r"\$\{\s*([\w.]+)\s*\}")
_NOW = re.compile(r"(?i:\b(?:(?P<date>date)|timestamp)\s*)?'\$\{\s*NOW\s*\}'")
_HEADERS = ("checks for", "filter", "configurations for", "for each dataset", "variables")


@dataclass(frozen=True)
class SodaCheck:
    line: str  # such as `missing_count(email) = 0`
    options: Node
    node: Node
    table: str | None = None
    where: str | None = None  # of its section's filter
    filters: Mapping[tuple[str, str], str] = field(default_factory=dict)  # the file's, by table and name
    column_options: Mapping[str, dict[str, Node]] = field(default_factory=dict)  # by column, in lower case
    obstacle: str | None = None  # why it cannot be run, whatever it says

    @property
    def name(self) -> str:
        """As Soda reports it."""
        levels = (f" {key} {text}" for key in ("warn", "fail") if (text := self.options.get(key).text))
        return self.options.get("name").text or self.line + "".join(levels)


@dataclass(frozen=True)
class ForEach:
    alias: str
    included: list[str]  # names, in which % and * stand for any text
    excluded: list[str]
    checks: list[SodaCheck]


@dataclass
class Sections:
    checks: list[SodaCheck] = field(default_factory=list)
    for_each: list[ForEach] = field(default_factory=list)
    column_options: dict[str, dict[str, dict[str, Node]]] = field(default_factory=dict)  # by table, in lower case
    warnings: list[Diagnostic] = field(default_factory=list)


def is_a_header(key: str) -> bool:
    return key == "variables" or any(form.fullmatch(key) for form in (_CHECKS, _FILTER, _CONFIGURATIONS, _FOR_EACH))


def table_name(written: str) -> str:
    """Without its quotes."""
    return ".".join(column_named(part) or part for part in re.findall(r'"[^"]+"|`[^`]+`|[^.]+', written))


def read_sections(root: Node, variables: Mapping[str, str]) -> Sections:
    """Raises Refused if the file is not laid out as SodaCL."""
    if not isinstance(root.value, dict):
        raise Refused(root.remark("this is not SodaCL, whose sections start like `checks for orders:`"))
    own = {name: node.text for name, node in root.get("variables").members.items()}
    values = {name: _filled(text, {**own, **variables}) for name, text in own.items()} | dict(variables)
    sections, headers = (
        Sections(),
        {" ".join(key.split()): node for key, node in with_variables(root, values).members.items()},
    )
    filters = {
        (table_name(found["table"]).lower(), found["filter"].strip()): node.get("where").text
        for header, node in headers.items()
        if (found := _FILTER.fullmatch(header))
    }
    for header, node in headers.items():
        if found := _CHECKS.fullmatch(header):
            table, named = found["table"] and table_name(found["table"]), (found["filter"] or "").strip()
            where = filters.get((table.lower(), named)) if named else None
            obstacle = f"the file has no `filter {table} [{named}]` with a `where`" if named and not where else None
            sections.checks += (
                replace(check, table=table, where=where, filters=filters, obstacle=check.obstacle or obstacle)
                for check in checks_in(node, header)
            )
        elif found := _CONFIGURATIONS.fullmatch(header):
            _add_column_options(node, sections.column_options.setdefault(table_name(found["table"]).lower(), {}))
        elif found := _FOR_EACH.fullmatch(header):
            sections.for_each.append(_for_each(found["alias"], node))
        elif _WITH_OTHER_CHECKS.fullmatch(header):
            obstacle = f"Lakepact has no translation for `{header}`"
            sections.checks += (replace(check, obstacle=obstacle) for check in checks_in(node.get("checks"), header))
        elif _WITHOUT_CHECKS.fullmatch(header):
            sections.warnings.append(node.remark(f"`{header}` holds no checks, and is left out", "warning"))
        elif header != "variables" and not _FILTER.fullmatch(header):
            near = did_you_mean(" ".join(header.split()[:2]), _HEADERS)
            raise Refused(node.remark(f"`{header}` is not a section of SodaCL, such as `checks for orders`{near}"))
    return sections


def checks_in(section: Node, header: str) -> Iterator[SodaCheck]:
    if not isinstance(section.value, list):
        raise Refused(section.remark(f"`{header}` must hold a list of checks, each starting with a dash"))
    yield from (read_check(item) for item in section.items if [*item.members] != ["attributes"])


def read_check(item: Node) -> SodaCheck:
    line, *others = [*item.members] or [item.text]
    options = item.get(line)
    if not line.strip():
        raise Refused(item.remark("a check must be a line such as `row_count > 0`"))
    if others or not (options.value is None or isinstance(options.value, dict)):
        obstacle = "its options must be a map, indented further than the check"
        return SodaCheck(" ".join(line.split()), options, item, obstacle=obstacle)
    return SodaCheck(" ".join(line.split()), options, item)


def with_variables(node: Node, values: Mapping[str, str]) -> Node:
    if isinstance(node.value, dict):
        members = {_filled(key, values): with_variables(member, values) for key, member in node.value.items()}
        if len(members) < len(node.value):
            raise Refused(node.remark("two keys here are the same, once their variables are filled in"))
        return replace(node, value=members)
    if isinstance(node.value, list):
        return replace(node, value=[with_variables(item, values) for item in node.value])
    return replace(node, value=_filled(node.text, values), spelling=None) if "${" in node.text else node


def unset_variables(check: SodaCheck) -> Sequence[str]:
    options = (node for key, node in check.options.members.items() if key not in ("name", "attributes"))
    texts = [check.line, check.where or "", check.table or "", *(n.text for node in options for n in nodes_of(node))]
    return [name for text in texts for name in _VARIABLE.findall(text)]


def _filled(text: str, values: Mapping[str, str]) -> str:
    """Soda sets NOW to the time of each scan, so it becomes SQL for the as-of time."""
    text = _VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)
    return _NOW.sub(lambda found: "current_date" if found["date"] else "localtimestamp", text)


def _add_column_options(section: Node, options: dict[str, dict[str, Node]]) -> None:
    if not section.members:
        raise Refused(section.remark("configurations must be a map, such as `valid min for amount: 0`"))
    for key, value in section.members.items():
        option, _, column = key.partition(" for ")
        if option in ("samples columns", "samples limit"):  # of Soda's own report
            continue
        if not column:
            raise Refused(value.remark(f"`{key}` names no column; write it like `valid min for amount`"))
        options.setdefault((column_named(column) or column).lower(), {})[option.strip()] = value


def _for_each(alias: str, section: Node) -> ForEach:
    names = [item.text.strip() for item in section.first_of("datasets", "tables").items]
    if not names or not all(names):
        raise Refused(section.remark("`for each` must list the names of tables under `datasets`"))
    excluded = [name.removeprefix("exclude ").strip() for name in names if name.startswith("exclude ")]
    included = [name.removeprefix("include ").strip() for name in names if not name.startswith("exclude ")]
    return ForEach(alias, included, excluded, [*checks_in(section.get("checks"), "checks")])
