"""Read a dbt project from its manifest.json, in which dbt has worked out every config and table name."""

import json
from collections.abc import Iterator
from pathlib import Path

from lakepact.documents.node import Node, placed
from lakepact.errors import Diagnostic, Refused
from lakepact.formats import Json
from lakepact.importing.dbt.resources import CALL, DbtTest, Name, Project, Resource, as_list, as_map
from lakepact.importing.reading import refusing
from lakepact.importing.tables import Place
from lakepact.storage.write_once import read_whole

_TABLES = ("model", "seed", "snapshot", "source")
_NOWHERE = Node(None, line=0)


def read_manifest(path: Path, database: str | None) -> Project:
    raw = read_whole(path)  # far larger than a contract may be, so it is not parsed as one
    with refusing(path):
        try:
            manifest = as_map(json.loads(raw))
        except json.JSONDecodeError as error:
            raise Refused(Diagnostic(f"not valid JSON: {error.msg}", error.lineno)) from None
        except (ValueError, RecursionError):
            raise Refused(Diagnostic("this is not JSON in UTF-8; have `dbt parse` write it again", 1)) from None
        if "manifest" not in str(as_map(manifest.get("metadata")).get("dbt_schema_version")):
            raise Refused(Diagnostic("this is not dbt's manifest, which `dbt parse` writes to target/manifest.json", 1))
        return _project(manifest, str(path), database)


def _entries(manifest: Json, section: str) -> Iterator[Json]:
    if not isinstance(manifest.get(section) or {}, dict):
        raise Refused(f"`{section}` must be a map; have `dbt parse` write the manifest again")
    for key, value in sorted(as_map(manifest.get(section)).items()):
        for entry in as_list(value):
            if not isinstance(as_map(entry).get("name"), str):
                raise Refused(f"{key} has no name; have `dbt parse` write the manifest again")
            yield entry | {"unique_id": key}


def _project(manifest: Json, file: str, database: str | None) -> Project:
    metadata = manifest["metadata"]
    nodes = [*_entries(manifest, "nodes"), *_entries(manifest, "sources")]
    ids = {node["unique_id"] for node in nodes}
    disabled = {node["unique_id"]: node for node in _entries(manifest, "disabled") if node["unique_id"] not in ids}
    nodes += [node | {"config": as_map(node.get("config")) | {"enabled": False}} for node in disabled.values()]
    name = str(metadata.get("project_name") or next((node.get("package_name") for node in nodes), None) or "dbt")
    project = Project(name, is_on_athena=database is not None or metadata.get("adapter_type") == "athena")
    project.groups = {group["name"]: as_map(group.get("owner")) for group in _entries(manifest, "groups")}
    macros = (macro["name"] for macro in _entries(manifest, "macros") if macro.get("package_name") == name)
    project.own_tests = {macro.rpartition("__")[2].removeprefix("test_") for macro in macros if "test_" in macro}
    for node in _entries(manifest, "unit_tests"):
        project.note_unit_test(node["name"], _place(node, file))
    nodes.sort(key=lambda node: node.get("package_name") != name)  # the project's own win a name
    resources = {node["unique_id"]: _resource(node, file) for node in nodes if node.get("resource_type") in _TABLES}
    project.resources = [*resources.values()]
    by_name = {resource.name: resource for resource in reversed(project.resources)}
    for resource in project.resources:
        resource.schema = database if database and not resource.name.source else resource.schema
    for node in (node for node in nodes if node.get("resource_type") == "test"):
        test = _test(node, file)
        called = CALL.search(str(test.arguments.pop("model", "")))
        tested = resources.get(str(node.get("attached_node"))) or (called and by_name.get(Name.called_in(called)))
        (tested.tests if tested else project.singular_tests).append(test)
    return project


def _place(node: Json, file: str) -> Place:
    return Place(str(node.get("patch_path") or node.get("original_file_path") or file).rpartition("://")[2])


def _resource(node: Json, file: str) -> Resource:
    version, config = node.get("version"), as_map(node.get("config"))
    name = Name(
        node.get("source_name") and str(node["source_name"]), node["name"], None if version is None else str(version)
    )
    outside: Json = {key: node[key] for key in ("freshness", "loaded_at_field", "loaded_at_query") if key in node}
    outside |= {"meta": as_map(node.get("source_meta")) | as_map(config.get("meta")) | as_map(node.get("meta"))}
    return Resource(
        name,
        _place(node, file),
        placed(_NOWHERE, {key: node.get(key) for key in ("description", "constraints")}),
        [placed(_NOWHERE, as_map(column) | {"name": key}) for key, column in as_map(node.get("columns")).items()],
        config | outside | {"tags": as_list(node.get("tags"))},
        identifier=str(node.get("identifier") or node.get("alias") or node["name"]),
        schema=str(node.get("schema") or "") or None,
        is_latest=version is None or str(version) == str(node.get("latest_version")),
    )


def _test(node: Json, file: str) -> DbtTest:
    name, generic, config = node["name"], as_map(node.get("test_metadata")), as_map(node.get("config"))
    place, description = _place(node, file), str(node.get("description") or "")
    if not generic:
        code = {"sql": str(node.get("raw_code") or node.get("raw_sql") or "")}
        return DbtTest(name, "singular", place, code, config, description, is_named=True)
    kind = ".".join(str(part) for part in (generic.get("namespace"), generic.get("name")) if part)
    is_named = not name.replace("source_", "", 1).startswith(kind.replace(".", "_") + "_")
    return DbtTest(name, kind, place, dict(as_map(generic.get("kwargs"))), config, description, is_named)
