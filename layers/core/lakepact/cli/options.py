"""The flags that several commands take."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakepact.cli.output import Format
from lakepact.errors import Refused

if TYPE_CHECKING:
    from lakepact.contracts.compiler import Contract

GATE_MEMORY = "512MB"

Output = Annotated[Format, typer.Option("--format")]
MemoryLimit = Annotated[str, typer.Option(metavar="SIZE", help="For DuckDB. Past it, work spills to disk.")]
Strict = Annotated[
    bool, typer.Option("--strict", help="Refuse a contract with a clause, or only servers, that cannot be checked.")
]
ServerName = Annotated[str | None, typer.Option("--server", metavar="NAME", help="Which of the contract's servers.")]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="For ${NAME} in a server."),
]
SuiteFiles = Annotated[
    list[Path] | None, typer.Option("--suite", metavar="FILE", help="A suite file to apply to the contract.")
]
AsOf = Annotated[str | None, typer.Option(metavar="TIME", help="Judge freshness at this ISO 8601 time, not now.")]
ScratchDatabase = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        envvar="LAKEPACT_SCRATCH_DATABASE",
        help="A Glue database in which to define tables, so that Athena can read text tables and Parquet paths.",
    ),
]


def assigned(assignments: list[str] | None) -> dict[str, str]:
    if bare := [each for each in assignments or () if "=" not in each]:
        raise Refused(f"--var {bare[0]} has no value; write --var NAME=VALUE")
    return dict(each.split("=", 1) for each in assignments or ())


def accepted_contract(
    contract: Path,
    server: str | None,
    variables: list[str] | None,
    *,
    strict: bool,
    suite_files: list[Path] | None = None,
) -> "Contract":
    from lakepact.lint.loading import accept_file

    return accept_file(contract, server, {**os.environ, **assigned(variables)}, suite_files or [], strict=strict)
