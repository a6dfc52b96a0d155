"""`lakepact gate`."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli.lineage import LineageTo
from lakepact.cli.options import (
    GATE_MEMORY,
    AsOf,
    MemoryLimit,
    Output,
    ServerName,
    Strict,
    SuiteFiles,
    Variables,
    accepted_contract,
)
from lakepact.cli.output import Format, refusals_reported
from lakepact.errors import Refused


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The delivery: a file, a folder or a glob.")],
    into: Annotated[str, typer.Option(metavar="DIR", help="Gets releases/, latest.json, reports/ and quarantine/.")],
    others: Annotated[
        list[str] | None, typer.Argument(metavar="[OBJECT=PATH]...", help="Objects that it is checked against.")
    ] = None,
    object_name: Annotated[
        str | None, typer.Option("--object", metavar="NAME", help="Which object it is, if there are several.")
    ] = None,
    quarantine: Annotated[str | None, typer.Option(metavar="DIR", help="In place of DIR/quarantine.")] = None,
    iceberg: Annotated[
        str | None, typer.Option(metavar="[CATALOG.]NAMESPACE.TABLE", help="Also append the release to this table.")
    ] = None,
    output: Output = Format.TEXT,
    server: ServerName = None,
    variables: Variables = None,
    as_of: AsOf = None,
    strict: Strict = False,
    suite_files: SuiteFiles = None,
    memory_limit: MemoryLimit = GATE_MEMORY,
    lineage: LineageTo = None,
) -> None:
    """Check a delivery, then publish it as a typed release or block it."""
    from lakepact.cli.arguments import data_arguments
    from lakepact.cli.gate import run_job
    from lakepact.gate.files import GateJob, local_path
    from lakepact.gate.release_folder import ReleaseFolder

    with refusals_reported(output):
        accepted = accepted_contract(contract, server, variables, strict=strict, suite_files=suite_files)
        named = data_arguments(others or [], accepted)
        if loose := [path for name, path in named if name is None]:
            raise Refused(f"a delivery is one file, folder or quoted glob; write OBJECT={loose[0]} for another object")
        if empty := [name for name, path in named if not path.strip()]:
            raise Refused(f"{empty[0]}= names no path")
        aside = None if quarantine is None else Path(local_path(quarantine, "--quarantine"))
        folder = ReleaseFolder(Path(local_path(into, "--into")), aside)
        job = GateJob(accepted, local_path(file, "the delivery"), folder, object_name, named, iceberg=iceberg)
    run_job(job, output, as_of, memory_limit, lineage)
