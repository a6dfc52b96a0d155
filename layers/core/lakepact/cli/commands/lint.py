"""`lakepact lint`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli import REFUSED
from lakepact.cli.options import Output, ServerName, Strict
from lakepact.cli.output import Format, print_json
from lakepact.cli.text import print_lint
from lakepact.lint import loading


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    output: Output = Format.TEXT,
    server: ServerName = None,
    strict: Strict = False,
) -> None:
    """Validate contracts, data products and suite files, and list which of their clauses are enforced."""
    documents = [(loading.read_file(path), loading.compile_context_of(path, server, os.environ)) for path in files]
    reports = loading.lint_together(documents, strict=strict)
    if output == Format.JSON:
        print_json(reports[0].record() if len(reports) == 1 else [report.record() for report in reports])
    else:
        for report in reports:
            print_lint(report)
    raise typer.Exit(0 if all(report.accepted for report in reports) else REFUSED)
