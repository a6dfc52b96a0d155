"""`--failed-rows`, for the commands that take it."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from lakepact.cli.text import badge, say
from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, Target
from lakepact.results.failed_rows import FailedRowsFile
from lakepact.results.runs import SuiteRun
from lakepact.runner.context import RunContext
from lakepact.runner.contract import objects_read_by
from lakepact.words import counted, listed

if TYPE_CHECKING:
    from lakepact.failed_rows.destination import Destination


def destination_for(
    path: Path | None,
    contract: Contract,
    targets: Mapping[SchemaObject, Target],
    other_inputs: Iterable[str] = (),
    *,
    unmasked: bool,
) -> "Destination | None":
    """Raises Refused for a file that cannot be used. Removes the file of an earlier run."""
    if path is None:
        if unmasked:
            raise Refused("--unmasked applies only to --failed-rows; results and samples are always masked")
        return None
    from lakepact.failed_rows.destination import Destination  # a check of tables needs none of this

    documents = [document.source for document in (contract.document, *contract.suite_files)]
    read = [target for of in objects_read_by(contract) for target in (of.target, targets.get(of))]
    data = [written for target in read if isinstance(target, LocalFiles) for written in target.paths]
    destination = Destination(path, unmasked)
    destination.prepare([*documents, *data, *other_inputs])
    return destination


def write_failed_rows(
    contract: Contract, runs: Iterable[SuiteRun], destination: "Destination", run_context: RunContext
) -> FailedRowsFile:
    from lakepact.failed_rows.collecting import FailedRows  # DuckDB is slow to import

    failed = FailedRows(contract, destination, run_context)
    for run in runs:
        failed.add(run)
    return failed.write()


def print_failed_rows(written: FailedRowsFile, *, is_error: bool, names_file: bool = True) -> None:
    for reason, group in groupby(written.unlisted, lambda clause: clause.reason):
        ids = listed((clause.id for clause in group), 3)
        say(badge("not listed"), (ids, "bold"), f": {reason}", is_error=is_error)
    if written.path and names_file:
        say(badge("written"), f"{counted(written.rows, 'failing row')} in {written.path}", is_error=is_error)
