"""`lakepact run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli.arguments import assigned
from lakepact.cli.commands.gate import run_job
from lakepact.cli.options import GATE_MEMORY, AsOf, LineageTo, MemoryLimit, Output, Strict, Variables
from lakepact.cli.output import Format, refusals_reported
from lakepact.gate.project import read_project


def command(
    project: Annotated[Path, typer.Argument(metavar="project.yaml")],
    output: Output = Format.TEXT,
    variables: Variables = None,
    as_of: AsOf = None,
    strict: Strict = False,
    memory_limit: MemoryLimit = GATE_MEMORY,
    lineage: LineageTo = None,
) -> None:
    """Gate the delivery that a project file names."""
    with refusals_reported(output):
        project_id, job = read_project(project, {**os.environ, **assigned(variables)}, strict=strict)
    run_job(job, output, as_of, memory_limit, lineage, project_id)
