"""Read the generic tests of a resource's YAML, and name each as dbt does."""

import re
from collections.abc import Callable, Iterator

from lakepact.contracts.other_tools.assertions import quoted
from lakepact.documents.node import Node
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.importing.dbt.configs import merged
from lakepact.importing.dbt.resources import DbtTest, Resource, as_list
from lakepact.importing.dbt.yaml_values import list_at, map_at, value_of
from lakepact.importing.tables import Place
from lakepact.words import near_miss

_LISTS = ("data_tests", "tests")
_CONFIG_KEYS = ["severity", "tags", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc", "store_failures"]
_CONFIG_KEYS += ["store_failures_as", "meta", "database", "schema", "alias"]


def tests_of(resource: Resource, own: Node, inherited: Callable[[str], Json]) -> Iterator[DbtTest]:
    """`own` holds the tests of the whole table. `inherited` gives dbt_project.yml's config for a test's name."""
    for holder in [*resource.columns, own]:
        for key in holder.members.keys() - {*_LISTS}:
            if key != "data_type" and (near := near_miss(key, _LISTS, 0.85)):
                raise Refused(holder.get(key).remark(f"dbt does not read `{key}`; did you mean `{near}`?"))
        column = None if holder is own else holder.get("name").text
        if column and value_of(holder.get("quote")) is True:
            column = quoted(column)
        for entry in [entry for key in _LISTS for entry in list_at(holder, key)]:
            test = _test(entry, resource, column)
            test.config = merged(inherited(test.name), test.config)
            yield test


def _test(entry: Node, resource: Resource, column: str | None) -> DbtTest:
    if "test_name" in entry.members:
        kind, body = entry.get("test_name").text, entry
    elif len(entry.members) > 1:
        raise Refused(entry.remark("a test is a map with one key, its name; indent its arguments further"))
    else:
        kind = next(iter(entry.members), entry.text)
        body = entry.get(kind)
    if not kind.strip() or not (body.value is None or isinstance(body.value, dict)):
        raise Refused(entry.remark("a test is a name, such as not_null, with its arguments as a map beneath it"))
    written = {key: value_of(node) for key, node in body.members.items()} | map_at(body, "arguments")
    config = {key: written[key] for key in _CONFIG_KEYS if written.get(key) is not None} | map_at(body, "config")
    others = (*_CONFIG_KEYS, "test_name", "arguments", "config", "name", "description")
    arguments = {key: value for key, value in written.items() if key not in others}
    arguments |= {"column_name": column} if column and "column_name" not in map_at(body, "arguments") else {}
    given = str(written.get("name") or "")
    name, place = given or _default_name(kind, resource, arguments), Place(resource.place.file, entry.line)
    return DbtTest(name, kind, place, arguments, config, str(written.get("description") or ""), bool(given))


def _default_name(kind: str, resource: Resource, arguments: Json) -> str:
    source, name, version = resource.name
    package, _, test = kind.rpartition(".")
    start = [package, source and "source", test, source, name, version and f"v{version}"]
    values = (arguments[key] for key in sorted(arguments))
    parts = (part for value in values for part in ([*value.values()] if isinstance(value, dict) else _parts(value)))
    return (
        "_".join(filter(None, start))
        + "_"
        + "__".join(re.sub(r"\W+", "_", str(part), flags=re.ASCII) for part in parts)
    )


def _parts(value: object) -> list[object]:
    return [None] if value is None else as_list(value)
