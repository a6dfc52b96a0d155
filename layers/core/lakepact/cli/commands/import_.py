"""`lakepact import`."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from lakepact.cli import BROKEN
from lakepact.cli.arguments import assigned
from lakepact.cli.options import Output
from lakepact.cli.output import Format, print_json, refusals_reported, spinner
from lakepact.cli.text import say
from lakepact.importing.records import ImportRecord
from lakepact.importing.tables import Import, Place
from lakepact.importing.writing import write_contracts
from lakepact.words import counted

_MAX_WARNINGS, _MAX_ALIKE = 20, 5
_LEFT_ALONE = {
    "kept": "it was edited, and is left as it is",
    "conflict": "it was edited or comes from elsewhere, so this import's changes are not in it; --force overwrites it",
}

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the contracts to.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite files that were edited.")]
Database = Annotated[
    str | None, typer.Option(metavar="NAME", help="The Glue database of the tables, for each contract's Athena server.")
]
Variables = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="The value of a variable that the tests use.")
]

command = typer.Typer(help="Write contracts from another tool's tests.", no_args_is_help=True, rich_markup_mode=None)


@command.command()
def dbt(
    project: Annotated[Path, typer.Argument(metavar="PROJECT_OR_MANIFEST", help="A folder, or its manifest.json.")],
    out: Out,
    database: Database = None,
    variables: Variables = None,
    force: Force = False,
    output: Output = Format.TEXT,
) -> None:
    """Write a contract for each model, seed, snapshot and source of a dbt project."""
    from lakepact.importing.dbt.importer import read_dbt

    _run(lambda: read_dbt(project, assigned(variables), database or None), out, output, force=force)


@command.command()
def soda(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="SodaCL files, or folders of them.")],
    out: Out,
    database: Database = None,
    variables: Variables = None,
    force: Force = False,
    output: Output = Format.TEXT,
) -> None:
    """Write a contract for each table that SodaCL files check."""
    from lakepact.importing.soda import read_soda

    _run(lambda: read_soda(files, assigned(variables), database or None), out, output, force=force)


def _run(read: Callable[[], Import], out: Path, output: Format, *, force: bool) -> NoReturn:
    with refusals_reported(output), spinner() as progress:
        record = write_contracts(read(), out, overwrite=force, progress=progress)
    if output == Format.JSON:
        print_json(record)
    else:
        _print_text(record, out)
    raise typer.Exit(BROKEN if any(contract.state == "conflict" for contract in record.contracts) else 0)


def _print_text(record: ImportRecord, out: Path) -> None:
    _print_some("warning", [(Place(note.file, note.line), note.message) for note in record.warnings], _MAX_WARNINGS)
    left_out = [test for test in record.tests if not test.clauses]
    by_reason = defaultdict(list)
    for test in left_out:
        by_reason[test.reason].append((Place(test.file, test.line), f"{test.name}: {test.reason}"))
    for lines in by_reason.values():
        _print_some("not carried", lines, _MAX_ALIKE)
    for contract in record.contracts:
        if contract.state in _LEFT_ALONE:
            say(f"{contract.file}: ", (contract.state, "bold yellow"), f": {_LEFT_ALONE[contract.state]}")
    states = ", ".join(
        f"{n:,} {state}" for state, n in Counter(contract.state for contract in record.contracts).items()
    )
    say((counted(len(record.contracts), "contract"), "bold"), f" in {out}: {states or 'none'}")
    say(
        (counted(len(record.tests), "test"), "bold"),
        f": {len(record.tests) - len(left_out):,} carried, {len(left_out):,} not",
    )


def _print_some(label: str, lines: list[tuple[Place, str]], most: int) -> None:
    for place, text in lines[:most]:
        say(f"{place}: ", (label, "bold yellow"), f": {text}")
    if lines[most:]:
        say((f"  and {len(lines) - most:,} more like that; --format json lists them all", "dim"))
