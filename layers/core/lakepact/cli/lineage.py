"""The `--lineage` flag."""

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

import typer

from lakepact.words import printable

if TYPE_CHECKING:
    from lakepact.contracts.compiler import Contract
    from lakepact.lineage.runs import LineageRun

LineageTo = Annotated[
    str | None,
    typer.Option(
        "--lineage", metavar="FILE|URL", envvar="LAKEPACT_LINEAGE", help="Send OpenLineage events of the run there."
    ),
]


def telling(destination: str | None, contract: "Contract", job: str) -> "AbstractContextManager[LineageRun]":
    from lakepact.lineage.runs import lineage_run

    return lineage_run(destination, contract, job, lambda text: print(f"warning: {printable(text)}", file=sys.stderr))
