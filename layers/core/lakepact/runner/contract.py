"""Check a whole contract now, and wait for the answer."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, S3Path, Target, Unresolved
from lakepact.results.explanations import Explanation
from lakepact.results.reports import CheckReport
from lakepact.runner.context import RunContext
from lakepact.runner.suite import explain_suite, run_suite, unverified_run
from lakepact.words import did_you_mean, listed

# A path, with the object that it is for if the caller said.
DataArgument = tuple[str | None, str]


def check_contract(contract: Contract, run_context: RunContext) -> CheckReport:
    runs = []
    for suite in contract.suites:
        try:
            runs.append(run_suite(contract, suite, run_context))
        except Unavailable as why:
            runs.append(unverified_run(contract, suite, run_context, str(why)))
    return CheckReport(contract, runs)


def explain_contract(contract: Contract, run_context: RunContext) -> Explanation:
    return Explanation(contract, [explain_suite(contract, suite, run_context) for suite in contract.suites])


def require_snapshots(contract: Contract, run_context: RunContext, wanted: Collection[int]) -> None:
    """Refuses an id that none of the tables has, lest a result about today's data be taken for that snapshot's."""
    if not wanted:
        return
    found, violations = set(), []
    for each in objects_read_by(contract):
        try:
            snapshot = run_context.rows(run_context.engine_for(each), each).table.snapshot
            found |= {snapshot.id} if snapshot and snapshot.kind == "iceberg" else set()
        except (CannotVerify, Unavailable):
            violations.append(each.name)
    if missing := [each for each in wanted if str(each) not in found]:
        cause = "it may have expired, and a table is read at one snapshot" if found else "none of them is Iceberg"
        cause = f"{listed(violations)} could not be opened; run without --snapshot to see why" if violations else cause
        raise Refused(f"none of the contract's tables can be read at the snapshot {missing[0]}: {cause}")


def objects_read_by(contract: Contract) -> list[SchemaObject]:
    """Its own, then those of other contracts that its relationships lead to."""
    read = [
        of for suite in contract.suites for check in suite.checks.values() for of in check.metric.objects(suite.object)
    ]
    return list(dict.fromkeys([*(suite.object for suite in contract.suites), *read]))


def assign_data(
    contract: Contract, data: Sequence[DataArgument], *, only_these: bool = True
) -> dict[SchemaObject, Target]:
    """With `only_these`, once any path is given no object is read from its server: a green is about these files."""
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
        for each, found in _by_file_name(path, own, objects):
            paths[each].append(found)
    return {each: _target(each, given, is_own=each in own) for each, given in paths.items() if given or only_these}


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
    names = listed(each.name for each in own) or "none"
    raise Refused(f"which object is {path} for? Write OBJECT={path}; the contract's objects are: {names}")


def _target(of: SchemaObject, paths: list[str], *, is_own: bool) -> Target:
    if not paths:
        is_at_hand = not is_own and isinstance(of.target, LocalFiles)
        return of.target if is_at_hand else Unresolved(f"no data was given for {of.name}; add {of.name}=PATH")
    if not any(path.startswith("s3://") for path in paths):
        return LocalFiles(tuple(paths))
    if len(paths) > 1:
        raise Refused(f"{of.name} takes one S3 path; use a folder or a glob for several files")
    return S3Path(paths[0], None)
