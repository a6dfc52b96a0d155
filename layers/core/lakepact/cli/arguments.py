"""Turn the arguments that several commands take into values. Each function raises Refused for a bad one."""

import os
import re
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.lint.loading import accept_file
from lakepact.runner.contract import objects_read_by
from lakepact.runner.data_arguments import assign_snapshots
from lakepact.sources.source import WantedSnapshot

MIN_MEMORY = 256 * 2**20


def data_arguments(arguments: list[str], contract: Contract) -> list[tuple[str | None, str]]:
    """Tells `OBJECT=PATH` from a path that holds an equals sign, as a partition's does."""
    names = {schema_object.name for schema_object in objects_read_by(contract)}
    found: list[tuple[str | None, str]] = []
    for argument in arguments:
        name, sign, path = argument.partition("=")
        is_named = sign and (name in names or not ("/" in name or Path(argument).exists()))
        found.append(
            (name, str(Path(path).expanduser()) if path.startswith("~") else path) if is_named else (None, argument)
        )
    return found


def snapshot_arguments(arguments: list[str] | None, contract: Contract) -> list[WantedSnapshot]:
    parts = [argument.rpartition("=") for argument in arguments or ()]
    if bad := [wanted for *_, wanted in parts if not re.fullmatch(r"-?[0-9]{1,19}", wanted)]:
        raise Refused(f"--snapshot {bad[0]} is not the id of an Iceberg snapshot, or a Delta table's version")
    return assign_snapshots(contract, [(name or None, int(wanted)) for name, _, wanted in parts])


def assigned(assignments: list[str] | None) -> dict[str, str]:
    if bare := [text for text in assignments or () if "=" not in text]:
        raise Refused(f"--var {bare[0]} has no value; write --var NAME=VALUE")
    return dict(text.split("=", 1) for text in assignments or ())


def all_variables(assignments: list[str] | None) -> dict[str, str]:
    return {**os.environ, **assigned(assignments)}


def accepted_contract(
    contract: Path,
    server: str | None,
    variables: list[str] | None,
    *,
    strict: bool,
    suite_files: list[Path] | None = None,
    where: str | None = None,
) -> Contract:
    return accept_file(contract, server, all_variables(variables), suite_files or [], strict=strict, where=where)


def memory_in_bytes(size: str) -> int:
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MG])I?B?", size.strip().upper())
    amount = int(float(found[1]) * {"M": 2**20, "G": 2**30}[found[2]]) if found else 0
    if amount < MIN_MEMORY:
        raise Refused(f"--memory-limit {size} must be a size of at least 256MB, such as 512MB or 4GB")
    return amount
