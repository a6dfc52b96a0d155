"""Turn a dbt project into tables and their tests."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from lakepact.contracts.other_tools.assertions import column_named
from lakepact.documents.node import Node
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.importing.dbt.calls import Call
from lakepact.importing.dbt.configs import merged
from lakepact.importing.dbt.constraints import constraint_tests, freshness_test
from lakepact.importing.dbt.data_tests import translate
from lakepact.importing.dbt.manifest import read_manifest
from lakepact.importing.dbt.project_files import PROJECT_FILE, read_project
from lakepact.importing.dbt.resources import CALL, DbtTest, Name, Project, Resource, as_list, as_map, is_off
from lakepact.importing.dbt.yaml_values import value_of
from lakepact.importing.reading import refusing
from lakepact.importing.tables import Column, Import, Table, Test

_DEFAULTS = {"severity": "error", "warn_if": "!= 0", "error_if": "!= 0", "fail_calc": "count(*)", "where": "none"}


def read_dbt(path: Path, variables: Mapping[str, str], database: str | None) -> Import:
    project = _project_at(path, variables, database)
    imported, tables = Import("dbt", warnings=project.warnings), dict[Resource, Table]()
    for resource in project.resources:
        is_ephemeral = resource.config.get("materialized") == "ephemeral"
        if is_off(resource.config.get("enabled")):
            imported.homeless += [
                _left_out(test, f"{resource.name.name} is disabled in dbt") for test in resource.tests
            ]
        elif resource.tests or not is_ephemeral:
            name = ".".join(filter(None, [resource.name.source, resource.versioned_name]))
            tables[resource] = imported.add(_table(resource, project), name, project.name)
            if is_ephemeral:
                note = f"{name} is ephemeral, so its contract is unverified until it is a table or a view"
                imported.warnings.append((resource.place, note))
    if not tables:
        raise Refused(f"{path} has no enabled models, seeds, snapshots or sources")
    by_name = {resource.name: table for resource, table in reversed(tables.items())}
    by_name = {r.name._replace(version=None): table for r, table in tables.items() if r.is_latest} | by_name
    for resource, table in tables.items():
        with refusing(resource.place.file):
            for constraint in constraint_tests(resource, table, by_name):
                table.tests.append(constraint)  # one by one, since a second primary key must see the first
        table.tests += filter(None, [freshness_test(resource, table, by_name)])
        table.tests += [_translated(test, table, by_name, project) for test in resource.tests]
    for test in project.singular_tests:
        read = (by_name.get(Name.called_in(found)) for found in CALL.finditer(str(test.arguments.get("sql"))))
        if first := next(filter(None, read), None):
            first.tests.append(_translated(test, first, by_name, project))
        else:
            imported.homeless.append(_left_out(test, "it names no enabled table of the project with ref() or source()"))
    return imported


def _project_at(path: Path, variables: Mapping[str, str], database: str | None) -> Project:
    path = path.parent if path.name == PROJECT_FILE and path.is_file() else path
    if path.is_dir() and not (path / PROJECT_FILE).is_file():
        if not (path / "manifest.json").is_file():
            raise Refused(f"{path} has no {PROJECT_FILE}; give a dbt project's folder, or its manifest.json")
        path /= "manifest.json"
    if path.suffix.lower() != ".json":
        return read_project(path, database, dict(variables))
    if variables:
        raise Refused("--var goes with a project's folder; for a manifest, give `dbt parse` its --vars")
    return read_manifest(path, database)


def _table(resource: Resource, project: Project) -> Table:
    config, is_qualified = resource.config, resource.schema and not project.is_on_athena
    table = Table(
        resource.versioned_name,
        f"{resource.schema}.{resource.identifier}" if is_qualified else resource.identifier,
        resource.place,
        {project.name},
        database=resource.schema if project.is_on_athena else None,
        description=resource.properties.get("description").text.strip(),
        team=_team(config, project),
        tags=_tags(config),
        meta={key: value for key, value in as_map(config.get("meta")).items() if key != "owner"},
        is_exact=as_map(config.get("contract")).get("enforced") is True,
    )
    for entry in resource.columns:
        column = _column(entry)
        # A name such as `a || b` or `address.zip` is SQL for its tests, and no column of the table.
        if value_of(entry.get("quote")) is True or not set(column.name) & set(".|()'"):
            table.columns[column.name.lower()] = column
        elif column.description:
            table.meta.setdefault("descriptions", {})[column.name] = column.description
    return table


def _column(entry: Node) -> Column:
    written, name = as_map(value_of(entry)), entry.get("name").text.strip()
    config = merged({key: written.get(key) for key in ("meta", "tags")}, as_map(written.get("config")))
    description, data_type = (entry.get(key).text.strip() for key in ("description", "data_type"))
    return Column(column_named(name) or name, description, data_type, _tags(config), as_map(config.get("meta")))


def _tags(config: Json) -> list[str]:
    return sorted({str(tag) for tag in as_list(config.get("tags"))})


def _team(config: Json, project: Project) -> Json:
    """The model's group, and its owners: those in `meta`, else the group's."""
    group = str(config.get("group") or "")
    owners = as_list(as_map(config.get("meta")).get("owner") or project.groups.get(group))
    members = []
    for owner in (owner if isinstance(owner, dict) else {"email": owner} for owner in owners):
        username, name = next(iter(as_list(owner.get("email"))), None) or owner.get("name"), owner.get("name")
        if username:
            members.append({"username": str(username)} | ({"name": str(name)} if name else {}) | {"role": "owner"})
    return {key: value for key, value in {"name": group, "members": members}.items() if value}


def _left_out(test: DbtTest, reason: str | None) -> Test:
    config = {
        key: value for key, usual in _DEFAULTS.items() if str(value := test.config.get(key) or usual).lower() != usual
    }
    written = {test.kind: test.arguments | ({"config": config} if config else {})}
    key = test.name if test.is_named else test.kind.rpartition(".")[2].removeprefix("expect_")
    return Test(test.name, test.kind, key, test.place, written, test.description.strip(), reason=reason)


def _translated(test: DbtTest, table: Table, tables: dict[Name, Table], project: Project) -> Test:
    call = Call(test.arguments, table, tables, project.time_zone)
    return _left_out(test, None).translated(partial(translate, test, call, project.own_tests))
