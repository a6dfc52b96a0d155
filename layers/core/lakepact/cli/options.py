"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli.output import Format

GATE_MEMORY = "512MB"
DEFAULT_STACK = "lakepact"

Output = Annotated[Format, typer.Option("--format", help="The output format.")]
MemoryLimit = Annotated[
    str, typer.Option(metavar="SIZE", help="DuckDB's memory limit, such as 2GB. Beyond it, work spills to disk.")
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Refuse the contract if a clause, or every server, cannot be checked.")
]
ServerName = Annotated[
    str | None, typer.Option("--server", metavar="NAME", help="The server to use, if the contract has several.")
]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="The value of ${NAME} in a server."),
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
FailedRowsTo = Annotated[
    Path | None,
    typer.Option("--failed-rows", metavar="FILE", help="Write every failing row to this .csv or .parquet file."),
]
Unmasked = Annotated[
    bool, typer.Option("--unmasked", help="Leave sensitive and undeclared columns unmasked in the failing rows.")
]
StackName = Annotated[
    str,
    typer.Option(
        "--stack",
        metavar="NAME",
        envvar="LAKEPACT_STACK",
        help="A deployed stack's name, `local`, or the address that `lakepact local` printed.",
    ),
]
Team = Annotated[
    str | None, typer.Option("--team", metavar="NAME", envvar="LAKEPACT_TEAM", help="The team that owns the contract.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for the stack.")]
LineageTo = Annotated[
    str | None,
    typer.Option(
        "--lineage", metavar="FILE|URL", envvar="LAKEPACT_LINEAGE", help="Send OpenLineage events to this file or URL."
    ),
]
