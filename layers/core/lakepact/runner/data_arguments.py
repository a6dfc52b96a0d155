"""Match the paths, tables and frames that a user gives to the contract's objects, by `OBJECT=PATH` or by file name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.hosted_tables import is_database_url, names_only_a_database, table_at_url
from lakepact.model.targets import LocalFiles, S3Path, Target, Unresolved
from lakepact.runner.contract import objects_read_by
from lakepact.sources.detection import table_format_at
from lakepact.sources.duckdb.target import DuckDbTable, is_duckdb_file
from lakepact.sources.iceberg.target import PREFIX, IcebergTable
from lakepact.sources.source import WantedSnapshot
from lakepact.words import did_you_mean, listed

Targets = dict[SchemaObject, Target]
# A path or a frame, with the object that it is for if the caller said.
DataArgument = tuple[str | None, str | Target]


def assign_data(
    contract: Contract, data: Sequence[DataArgument], *, only_these: bool = True
) -> dict[SchemaObject, Target]:
    """With `only_these`, no object is read from its server once any path is given, so a pass is about these files."""
    if not data:
        return {}
    objects, own = objects_read_by(contract), [suite.object for suite in contract.suites]
    paths: dict[SchemaObject, list[str | Target]] = {schema_object: [] for schema_object in objects}
    for name, path in data:
        # As from a variable that is not set. It would mean the working folder.
        if isinstance(path, str) and not path.strip():
            raise Refused(f"the path{f' for {name}' if name else ''} is empty; write . for the working folder")
        if name is not None:
            paths[object_named(name, objects)].append(path)
        elif isinstance(path, Target):
            if len(own) != 1:
                names = listed(schema_object.name for schema_object in own) or "none"
                raise Refused(
                    f"which object is {path} for? Pass {{OBJECT: frame}}; the contract's objects are: {names}"
                )
            paths[own[0]].append(path)
        else:
            for schema_object, file in _by_file_name(path, own, objects):
                paths[schema_object].append(file)
    return {
        schema_object: _target(schema_object, given, is_own=schema_object in own)
        for schema_object, given in paths.items()
        if given or only_these
    }


def assign_snapshots(contract: Contract, wanted: Iterable[WantedSnapshot]) -> list[WantedSnapshot]:
    """With each object's name as the contract spells it."""
    return [(name and object_named(name, objects_read_by(contract)).name, snapshot) for name, snapshot in wanted]


def table_at(written: str, physical_name: str) -> Target | None:
    """What a path on this machine, a URL or an `iceberg:` name stands for if it is a table and not loose files."""
    if is_database_url(written):
        return table_at_url(written, physical_name)
    if written.startswith(PREFIX):
        return IcebergTable(written.removeprefix(PREFIX))
    if is_duckdb_file(written):
        return DuckDbTable.named(written, physical_name)
    return LocalFiles((written,), table_format) if (table_format := table_format_at(written)) else None


def object_named(name: str, objects: Sequence[SchemaObject]) -> SchemaObject:
    exact = [schema_object for schema_object in objects if schema_object.name == name]
    if found := exact or [schema_object for schema_object in objects if name.lower() in _names(schema_object)]:
        return found[0]
    names = [schema_object.name for schema_object in objects]
    raise Refused(f"the contract has no object {name!r}; it has {listed(names) or 'none'}{did_you_mean(name, names)}")


def _names(of: SchemaObject) -> set[str]:
    return {of.name.lower(), of.physical_name.lower(), of.physical_name.lower().rpartition(".")[2]}


def _by_file_name(path: str, own: list[SchemaObject], objects: list[SchemaObject]) -> list[tuple[SchemaObject, str]]:
    def matching(candidates: Iterable[Path]) -> list[tuple[SchemaObject, str]]:
        stems = {file: _stem(file) for file in candidates}
        return [
            (schema_object, str(file))
            for file, stem in stems.items()
            for schema_object in objects
            if stem in _names(schema_object)
        ]

    if is_duckdb_file(path) or names_only_a_database(path):  # a database has a table for each object
        return [(schema_object, path) for schema_object in objects]
    if is_database_url(path):
        table = table_at_url(path, "")
        if named := [of for of in objects if table.table.lower() in _names(of)] or own * (len(own) == 1):
            return [(named[0], path)]
    if len(own) == 1 and (len(objects) == 1 or not matching([Path(path)])):
        return [(own[0], path)]
    inside = sorted(Path(path).iterdir()) if Path(path).is_dir() else []
    if found := matching([Path(path)]) or matching(inside):
        return found
    names = listed(schema_object.name for schema_object in own) or "none"
    raise Refused(f"which object is {path} for? Write OBJECT={path}; the contract's objects are: {names}")


def _stem(file: Path) -> str:
    name = file.name.lower()
    return name.rpartition(".")[2] if name.startswith(PREFIX) else name.partition(".")[0]


def _target(of: SchemaObject, given: list[str | Target], *, is_own: bool) -> Target:
    found = [data if isinstance(data, Target) else table_at(data, of.physical_name) for data in given]
    if table := next(filter(None, found), None):
        if len(given) > 1:
            raise Refused(f"{of.name} was given {table} and other data too; it takes one table or frame")
        return table
    if not (paths := [*map(str, given)]):
        is_local = not is_own and isinstance(of.target, LocalFiles | DuckDbTable)
        return of.target if is_local else Unresolved(f"no data was given for {of.name}; add {of.name}=PATH")
    if not any(path.startswith("s3://") for path in paths):
        return LocalFiles(tuple(paths))
    if len(paths) > 1:
        raise Refused(f"{of.name} takes one S3 path; use a folder or a glob for several files")
    return S3Path(paths[0], None)
