"""`lakepact export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from lakepact.cli.arguments import accepted_contract
from lakepact.cli.options import DEFAULT_STACK, StackName, SuiteFiles, Team
from lakepact.cli.output import refusals_reported
from lakepact.cli.text import say
from lakepact.contracts.export import exported
from lakepact.documents.writing import as_json, as_yaml
from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES


class ExportFormat(StrEnum):
    YAML = "yaml"
    JSON = "json"


def command(
    contract: Annotated[str, typer.Argument(metavar="CONTRACT", help="A file, or the id of a contract in the stack.")],
    output: Annotated[ExportFormat, typer.Option("--format")] = ExportFormat.YAML,
    suite_files: SuiteFiles = None,
    stack: StackName = DEFAULT_STACK,
    team: Team = None,
) -> None:
    """Print a contract as ODCS, with what suite files add and change. Importing it recreates every check."""
    path = Path(contract)
    with refusals_reported(output):
        if suite_files or path.suffix.lower() in DOCUMENT_SUFFIXES or (path.exists() and not path.is_dir()):
            document = _of_file(path, suite_files)
        else:
            document = _in_stack(stack, contract, team)
    text = as_json(document) + "\n" if output == ExportFormat.JSON else as_yaml(document)
    sys.stdout.buffer.write(text.encode())  # a document is UTF-8, whatever the terminal is


def _of_file(path: Path, suite_files: list[Path] | None) -> dict[str, Any]:
    contract = accepted_contract(path, None, None, strict=False, suite_files=suite_files)
    for source, warnings in contract.suite_warnings.items():
        for warning in warnings:
            say(f"{source}:{warning.line}: ", ("warning", "bold yellow"), f": {warning.message}", is_error=True)
    return exported(contract)


def _in_stack(name: str, contract_id: str, team: str | None) -> dict[str, Any]:
    from lakepact.cli.stacks import open_stack  # boto3 is slow to import

    with open_stack(name) as stack:
        document = stack.published.export(stack.find(contract_id, team))
    if document is None:
        raise Refused(f"the stack {name} has not yet published an export of {contract_id!r}; try again in a moment")
    return document
