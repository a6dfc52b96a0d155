"""`lakepact lint`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli import REFUSED
from lakepact.cli.options import Output, ServerName, Strict
from lakepact.cli.output import Format, print_json, refusals_reported
from lakepact.cli.text import print_lint
from lakepact.errors import Refused
from lakepact.lint import loading
from lakepact.lint.collecting import files_under, looks_like_a_document


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, or folders of them.")],
    output: Output = Format.TEXT,
    server: ServerName = None,
    strict: Strict = False,
) -> None:
    """Validate contracts, data products and suite files, and list which of their clauses are enforced."""
    with refusals_reported(output):
        found = [file for path in files for file in (_documents_under(path) if path.is_dir() else [path])]
    documents = [(loading.read_file(path), loading.compile_context_of(path, server, os.environ)) for path in found]
    reports = loading.lint_together(documents, strict=strict)
    if output == Format.JSON:
        is_one_file = len(files) == 1 and found == files
        print_json(reports[0].record() if is_one_file else [report.record() for report in reports])
    else:
        for report in reports:
            print_lint(report)
    raise typer.Exit(0 if all(report.accepted for report in reports) else REFUSED)


def _documents_under(folder: Path) -> list[Path]:
    if not (files := [*filter(looks_like_a_document, files_under(folder))]):
        raise Refused(f"{folder} holds no contract, data product or suite file")
    return files
