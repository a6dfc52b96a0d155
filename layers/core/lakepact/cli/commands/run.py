"""`lakepact run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli.lineage import LineageTo
from lakepact.cli.options import (
    GATE_MEMORY,
    AsOf,
    MemoryLimit,
    Output,
    Strict,
    Variables,
    assigned,
)
from lakepact.cli.output import Format, refusals_reported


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
    from lakepact.cli.gate import run_job
    from lakepact.gate.project import read_project

    with refusals_reported(output):
        project_id, job = read_project(project, {**os.environ, **assigned(variables)}, strict=strict)
    run_job(job, output, as_of, memory_limit, lineage, project_id)
