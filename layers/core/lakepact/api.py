"""The functions behind `lakepact.__all__`."""

import operator
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import MINYEAR, UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakepact.contracts.compiler import Contract
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.lint.loading import accept_file
from lakepact.model.targets import Access
from lakepact.model.timestamps import read_moment
from lakepact.results.reports import CheckResult
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract, require_snapshots
from lakepact.runner.data_arguments import DataArgument, assign_data, assign_snapshots
from lakepact.sources.arrow import ArrowStream
from lakepact.sources.frames.target import Frame
from lakepact.sources.source import Sources, WantedSnapshot
from lakepact.storage.histories import Histories
from lakepact.storage.measurements import FolderStore

if TYPE_CHECKING:
    from lakepact.gate.result import GateResult

SCRATCH_DATABASE = "LAKEPACT_SCRATCH_DATABASE"
GATE_MEMORY_BYTES = 512 * 2**20

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
ContractSource = StrPath | Mapping[str, Any]
Data = Paths | ArrowStream


def check(
    contract: ContractSource,
    data: Data | Mapping[str, Data] | None = None,
    *,
    server: str | None = None,
    as_of: datetime | date | str | None = None,
    full: bool = False,
    suites: Paths = (),
    strict: bool = False,
    where: str | None = None,
    snapshot: int | Mapping[str, int] | None = None,
) -> CheckResult:
    """Check data against a contract, which is a file or a dict, and wait for the answer.

    `data` is a data frame, a table, a file, folder or glob or several of them, or a mapping from the contract's objects
    to those. Without it the contract's server is checked, with the caller's own credentials. Raises Refused if the
    contract or the call is not valid; data that breaks the contract, or cannot be read, is a result. With `full`,
    nothing that was measured before is reused. `suites` are suite files to apply to the contract. With `strict`, a
    contract is refused if any of its clauses is not enforced or cannot be run, or if none of its servers can be
    checked. `where` is a SQL condition that chooses the rows to check, in place of `lakepact.where`. `snapshot` is an
    Iceberg snapshot or a Delta version to read, or a mapping from objects to those.
    """
    compiled = _accepted(contract, server, suites, strict=strict, where=where)
    targets, wanted = assign_data(compiled, _data_arguments(data)), assign_snapshots(compiled, _snapshots(snapshot))
    with Sources(_athena_options(), snapshots=wanted) as sources:
        run_context = RunContext(
            sources,
            as_of_time(as_of),
            as_of is not None,
            targets,
            store=FolderStore.of_user(),
            is_full=full,
            histories=Histories.of_user(),
        )
        require_snapshots(compiled, run_context)
        return CheckResult(check_contract(compiled, run_context))


def gate(
    contract: ContractSource,
    data: StrPath | ArrowStream | None = None,
    *,
    into: StrPath,
    object_name: str | None = None,
    others: Mapping[str, Data] | None = None,
    quarantine: StrPath | None = None,
    iceberg: str | None = None,
    server: str | None = None,
    as_of: datetime | date | str | None = None,
    suites: Paths = (),
    strict: bool = False,
) -> "GateResult":
    """Check a delivery, then publish it as a typed release in the folder `into`, or block it.

    `data` is a data frame, a table, or a file, folder or glob. Without it, the delivery is the table on `server`.
    `others` is the data of the other objects that its rules read. The rest are as the flags of `lakepact gate`.
    Raises Refused if the contract or the call is not valid; a blocked delivery is a result.
    """
    from lakepact.gate.files import GateJob, gate_files, local_path  # a check needs none of the gate
    from lakepact.gate.pipeline import suite_to_gate
    from lakepact.gate.release_folder import ReleaseFolder
    from lakepact.gate.result import GateResult

    compiled = _accepted(contract, server, suites, strict=strict)
    gated = suite_to_gate(compiled, object_name, "object_name").object
    if data is None and server is None:  # or a step that returned None would gate the production table
        raise Refused("pass the delivery as data, or name the server that it is on")
    aside = None if quarantine is None else Path(local_path(os.fspath(quarantine), "quarantine"))
    folder = ReleaseFolder(Path(local_path(os.fspath(into), "into")), aside)
    job = GateJob(compiled, "", folder, object_name, _data_arguments(others or None), iceberg=iceberg)
    job = job.delivering(gated.target if data is None else _one_piece_of(data))
    report, saved = gate_files(job, as_of_time(as_of), GATE_MEMORY_BYTES, lambda _: None, is_replay=as_of is not None)
    return GateResult(report, folder, saved)


def init(data: StrPath | ArrowStream, name: str | None = None, *, save_to: StrPath | None = None) -> dict[str, Any]:
    """Draft a contract that passes on a data frame, a table or files. `check` and `gate` take the dict as it is.

    With `save_to`, the draft is also written to that new file, as YAML with comments. Raises Refused if the data cannot
    be read. Warns of each clause that no draft could make pass.
    """
    from lakepact.profiling.drafting.budget import Budget  # a check needs none of this
    from lakepact.profiling.drafting.draft import Draft
    from lakepact.profiling.drafting.drafter import Drafter
    from lakepact.profiling.drafting.sources import draft_for
    from lakepact.profiling.drafting.writing import as_yaml

    given = _one_piece_of(data)
    try:
        if isinstance(given, str):
            draft = draft_for(given, name, Access())
        else:
            draft = Draft(name or "data", name or "data", {}, target=given)
        with Sources(_athena_options()) as sources:
            drafter = Drafter(RunContext(sources, as_of_time(None)), Budget(None))
            drafter.measure(draft)
            violations = drafter.fill_in(draft)
    except (CannotVerify, Unavailable) as why:
        raise Refused(str(why)) from None
    draft.is_watched = not draft.is_stale  # later loads of an old extract would all be missing
    for violation in violations:
        warnings.warn(f"{violation.state}: {violation.id}: {violation.reason}", stacklevel=2)
    if save_to is not None:
        try:
            with Path(save_to).open("x", encoding="utf-8") as file:  # running a cell again must not undo edits
                file.write(as_yaml(draft))
        except OSError as error:
            raise Refused(f"the draft cannot be saved as {save_to}: {error.strerror}") from None
    return draft.document(is_trial=False)


def as_of_time(given: datetime | date | str | None) -> datetime:
    """A time with no zone is in UTC, whatever the machine's zone."""
    if given is None:
        return datetime.now(UTC)
    moment = read_moment(given.isoformat() if isinstance(given, date) else str(given))
    if moment is None:
        raise Refused(f"the as-of time {given!r} is not ISO 8601; write it like 2026-06-15T12:00:00Z")
    if moment.year == MINYEAR:  # subtracting an age from it would overflow
        raise Refused(f"the as-of time {given!r} is in the year 1; give a later one")
    return moment


def _accepted(
    contract: ContractSource, server: str | None, suites: Paths, *, strict: bool, where: str | None = None
) -> Contract:
    if not isinstance(contract, str | os.PathLike | Mapping):
        raise Refused(f"the contract must be a path or a dict, not a {type(contract).__name__}")
    given = contract if isinstance(contract, Mapping) else Path(contract)
    suite_files = map(Path, _paths(suites, "suites must be paths"))
    return accept_file(given, server, os.environ, suite_files, strict=strict, where=where)


def _athena_options() -> AthenaOptions:
    return AthenaOptions(scratch_database=os.environ.get(SCRATCH_DATABASE))


def _snapshots(given: int | Mapping[str, int] | None) -> list[WantedSnapshot]:
    pairs = [] if given is None else [*given.items()] if isinstance(given, Mapping) else [(None, given)]
    try:
        return [(name, operator.index(wanted)) for name, wanted in pairs]
    except TypeError:
        raise Refused("snapshot must be a whole number, or a mapping from objects to those") from None


def _paths(given: Any, refusal: str) -> list[str]:
    if not hasattr(given, "columns"):  # a data frame's column names would pass for paths
        with suppress(TypeError):
            return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    raise Refused(refusal.format(type(given).__name__))


def _pieces_of(data: Data) -> Sequence[str | Frame]:
    if Frame.is_one(data):
        return [Frame(data)]
    return _paths(data, "data must be paths, or a data frame that has Arrow's stream interface, not a {}")


def _one_piece_of(data: Data) -> str | Frame:
    if isinstance(data, Mapping) or len(pieces := _pieces_of(data)) != 1:
        raise Refused("data must be one data frame, or one table, file, folder or glob")
    return pieces[0]


def _data_arguments(data: Data | Mapping[str, Data] | None) -> list[DataArgument]:
    if data is None:
        return []
    by_object: Mapping[str, Data] | dict[None, Data] = data if isinstance(data, Mapping) else {None: data}
    once = {id(given): _pieces_of(given) for given in by_object.values()}  # two objects may share one stream
    if found := [(name, piece) for name, given in by_object.items() for piece in once[id(given)]]:
        return [*found]
    raise Refused("data names no path; pass None to check the contract's server")
