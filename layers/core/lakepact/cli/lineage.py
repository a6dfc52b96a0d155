"""Send OpenLineage events if `--lineage` asks for them."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from lakepact.contracts.compiler import Contract
from lakepact.words import printable

if TYPE_CHECKING:
    from lakepact.lineage.runs import LineageRun


def lineage_events(
    destination: str | None, contract: Contract, job: str
) -> "AbstractContextManager[LineageRun | None]":
    if destination is None:
        return nullcontext()
    from lakepact.lineage.runs import lineage_run  # OpenLineage's client takes half a second to import

    return lineage_run(destination, contract, job, lambda text: print(f"warning: {printable(text)}", file=sys.stderr))
