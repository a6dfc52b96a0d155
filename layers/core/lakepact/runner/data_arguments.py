"""Match the paths that a user gives to the contract's objects, by `OBJECT=PATH` or by file name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, S3Path, Target, Unresolved
from lakepact.runner.contract import objects_read_by
from lakepact.words import did_you_mean, listed

# A path, with the object that it is for if the caller said.
Targets = dict[SchemaObject, Target]
DataArgument = tuple[str | None, str]


def assign_data(
    contract: Contract, data: Sequence[DataArgument], *, only_these: bool = True
) -> dict[SchemaObject, Target]:
    """With `only_these`, no object is read from its server once any path is given, so a pass is about these files."""
    if not data:
        return {}
    objects, own = objects_read_by(contract), [suite.object for suite in contract.suites]
    paths: dict[SchemaObject, list[str]] = {schema_object: [] for schema_object in objects}
    for name, path in data:
        if not path.strip():  # as from a variable that is not set; it would mean the working folder
            raise Refused(f"the path{f' for {name}' if name else ''} is empty; write . for the working folder")
        if name is not None:
            paths[object_named(name, objects)].append(path)
            continue
        for schema_object, file in _by_file_name(path, own, objects):
            paths[schema_object].append(file)
    return {
        schema_object: _target(schema_object, given, is_own=schema_object in own)
        for schema_object, given in paths.items()
        if given or only_these
    }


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
        stems = {file: file.name.lower().partition(".")[0] for file in candidates}
        return [
            (schema_object, str(file))
            for file, stem in stems.items()
            for schema_object in objects
            if stem in _names(schema_object)
        ]

    if len(own) == 1 and (len(objects) == 1 or not matching([Path(path)])):
        return [(own[0], path)]
    inside = sorted(Path(path).iterdir()) if Path(path).is_dir() else []
    if found := matching([Path(path)]) or matching(inside):
        return found
    names = listed(schema_object.name for schema_object in own) or "none"
    raise Refused(f"which object is {path} for? Write OBJECT={path}; the contract's objects are: {names}")


def _target(of: SchemaObject, paths: list[str], *, is_own: bool) -> Target:
    if not paths:
        is_local = not is_own and isinstance(of.target, LocalFiles)
        return of.target if is_local else Unresolved(f"no data was given for {of.name}; add {of.name}=PATH")
    if not any(path.startswith("s3://") for path in paths):
        return LocalFiles(tuple(paths))
    if len(paths) > 1:
        raise Refused(f"{of.name} takes one S3 path; use a folder or a glob for several files")
    return S3Path(paths[0], None)
