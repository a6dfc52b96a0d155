"""The functions behind `lakepact.__all__`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import MINYEAR, UTC, date, datetime
from pathlib import Path

from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.lint.loading import accept_file
from lakepact.model.timestamps import read_moment
from lakepact.results.reports import CheckResult
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.runner.data_arguments import DataArgument, assign_data
from lakepact.sources.source import Sources
from lakepact.storage.histories import Histories
from lakepact.storage.measurements import FolderStore

SCRATCH_DATABASE = "LAKEPACT_SCRATCH_DATABASE"

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


def check(
    contract: StrPath,
    data: Paths | Mapping[str, Paths] | None = None,
    *,
    server: str | None = None,
    as_of: datetime | date | str | None = None,
    full: bool = False,
    suites: Paths = (),
    strict: bool = False,
    where: str | None = None,
) -> CheckResult:
    """Check data against the contract in a file, and wait for the answer.

    `data` is a file, folder or glob, several of them, or a mapping from the contract's objects to those. Without it the
    contract's server is checked, with the caller's own AWS credentials. Raises Refused if the contract or the call is
    not valid; data that breaks the contract, or cannot be read, is a result. With `full`, nothing that was
    measured before is reused. `suites` are suite files to apply to the contract. With `strict`, a contract is
    refused if any of its clauses is not enforced or cannot be run, or if none of its servers can be checked. `where`
    is a SQL condition that chooses the rows to check, in place of `lakepact.where`.
    """
    suite_files = map(Path, _paths(suites, "suites must be paths"))
    compiled = accept_file(Path(contract), server, os.environ, suite_files, strict=strict, where=where)
    targets = assign_data(compiled, _data_arguments(data))
    with Sources(AthenaOptions(scratch_database=os.environ.get(SCRATCH_DATABASE))) as sources:
        run_context = RunContext(
            sources,
            as_of_time(as_of),
            as_of is not None,
            targets,
            store=FolderStore.of_user(),
            is_full=full,
            histories=Histories.of_user(),
        )
        return CheckResult(check_contract(compiled, run_context))


def as_of_time(given: datetime | date | str | None) -> datetime:
    """A time with no zone is in UTC, whatever the machine's zone."""
    if given is None:
        return datetime.now(UTC)
    moment = read_moment(given if isinstance(given, str) else given.isoformat())
    if moment is None:
        raise Refused(f"the as-of time {given!r} is not ISO 8601; write it like 2026-06-15T12:00:00Z")
    if moment.year == MINYEAR:  # subtracting an age from it would overflow
        raise Refused(f"the as-of time {given!r} is in the year 1; give a later one")
    return moment


def _paths(given: Paths, refusal: str) -> list[str]:
    if not hasattr(given, "columns"):  # a data frame's column names would pass for paths
        with suppress(TypeError):
            return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    raise Refused(refusal.format(type(given).__name__))


def _data_arguments(data: Paths | Mapping[str, Paths] | None) -> list[DataArgument]:
    if data is None:
        return []
    by_object: Mapping[str, Paths] | dict[None, Paths] = data if isinstance(data, Mapping) else {None: data}
    refusal = "data must be paths, not a {}; save it as Parquet first"
    if found := [(name, path) for name, given in by_object.items() for path in _paths(given, refusal)]:
        return found
    raise Refused("data names no path; pass None to check the contract's server")
