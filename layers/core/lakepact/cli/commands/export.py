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
from lakepact.contracts.compiler import Contract
from lakepact.contracts.export import exported
from lakepact.documents.writing import as_json, as_yaml
from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES


class ExportFormat(StrEnum):
    YAML = "yaml"
    JSON = "json"


class Language(StrEnum):
    ODCS = "odcs"
    DBT = "dbt"


def command(
    contract: Annotated[str, typer.Argument(metavar="CONTRACT", help="A file, or the id of a contract in the stack.")],
    output: Annotated[ExportFormat, typer.Option("--format")] = ExportFormat.YAML,
    to: Annotated[Language, typer.Option(help="`dbt` prints a properties file with its tests.")] = Language.ODCS,
    suite_files: SuiteFiles = None,
    stack: StackName = DEFAULT_STACK,
    team: Team = None,
) -> None:
    """Print a contract as ODCS, with what suite files add and change. Or print it as dbt tests."""
    path = Path(contract)
    with refusals_reported(output):
        is_file = suite_files or path.suffix.lower() in DOCUMENT_SUFFIXES or (path.exists() and not path.is_dir())
        if to == Language.DBT and not is_file:
            raise Refused(f"--to dbt takes a file; for a stack's contract, first save `lakepact export {contract}`")
        if to == Language.DBT:
            text = _for_dbt(_accepted(path, suite_files), output)
        else:
            document = exported(_accepted(path, suite_files)) if is_file else _in_stack(stack, contract, team)
            text = as_json(document) + "\n" if output == ExportFormat.JSON else as_yaml(document)
    sys.stdout.buffer.write(text.encode())  # a document is UTF-8, whatever the terminal is


def _for_dbt(contract: Contract, output: ExportFormat) -> str:
    from lakepact.importing.dbt.export import as_dbt  # sqlglot is slow to import

    written = as_dbt(contract)
    for note in written.notes:
        say(note, is_error=True)
    return as_json(written.properties) + "\n" if output == ExportFormat.JSON else written.as_yaml()


def _accepted(path: Path, suite_files: list[Path] | None) -> Contract:
    contract = accepted_contract(path, None, None, strict=False, suite_files=suite_files)
    for source, warnings in contract.suite_warnings.items():
        for warning in warnings:
            say(f"{source}:{warning.line}: ", ("warning", "bold yellow"), f": {warning.message}", is_error=True)
    return contract


def _in_stack(name: str, contract_id: str, team: str | None) -> dict[str, Any]:
    from lakepact.cli.stacks import open_stack  # boto3 is slow to import

    with open_stack(name) as stack:
        document = stack.published.export(stack.find(contract_id, team))
    if document is None:
        raise Refused(f"the stack {name} has not yet published an export of {contract_id!r}; try again in a moment")
    return document
