"""Draft many tables into a folder of contracts. A table that cannot be read does not stop the others."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.lint.loading import accept_file
from lakepact.model.targets import Access
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.drafter import Drafter
from lakepact.profiling.drafting.relationships import Parent, Parents
from lakepact.profiling.drafting.tables import ListedTable
from lakepact.profiling.drafting.writing import as_yaml
from lakepact.results.verdicts import ClauseResult, State, overall


@dataclass
class Entry:
    """What became of one table."""

    table: ListedTable
    file: Path
    is_kept: bool  # the file was there already
    draft: Draft | None = None
    error: str | None = None  # why there is no draft
    violations: list[ClauseResult] = field(default_factory=list)

    @property
    def state(self) -> State:
        return "unverified" if self.error else overall(["pass", *(violation.state for violation in self.violations)])


class DraftFolder:
    """Call `open`, and then `draft`, on each entry that is not kept. Then call `link`."""

    def __init__(self, tables: Sequence[ListedTable], out: Path, drafter: Drafter, *, overwrite: bool) -> None:
        self._out, self._drafter = out, drafter
        files = [out / f"{table.name}.odcs.yaml" for table in tables]
        self.entries = [
            Entry(table, file, os.path.lexists(file) and not overwrite)
            for table, file in zip(tables, files, strict=True)
        ]

    def open(self, entry: Entry, access: Access, settings: dict[str, str], team: str | None) -> None:
        """Reads no rows."""
        with _noting_errors(entry):
            entry.draft = entry.table.empty_draft(access, settings)
            entry.draft.team = team
            self._drafter.measure(entry.draft)

    def smallest_first(self) -> list[Entry]:
        """So that a budget covers as many tables as it can."""
        sizes = {entry.file: self._drafter.sizes.get(entry.draft) or 0 for entry in self.entries if entry.draft}
        return sorted((entry for entry in self.entries if entry.draft), key=lambda entry: sizes[entry.file])

    def draft(self, entry: Entry) -> None:
        """The file is written at once, so that what was paid for outlives an interruption."""
        with _noting_errors(entry):
            assert entry.draft
            entry.violations = self._drafter.fill_in(entry.draft)
        self._write(entry)

    def link(self) -> None:
        parents = Parents(parent for entry in self.entries for parent in self._parents_in(entry))
        for entry in self.entries:
            if draft := entry.draft:
                remarks = len(draft.remarks)
                self._drafter.link(draft, parents)
                if draft.relationships or len(draft.remarks) > remarks:
                    self._write(entry)

    def _parents_in(self, entry: Entry) -> Iterator[Parent]:
        if entry.draft and (parent := self._drafter.as_parent(entry.draft, entry.file.name)):
            yield parent
        if entry.is_kept and any(other.draft for other in self.entries):
            with suppress(Refused):  # linting it says why
                objects = [suite.object for suite in accept_file(entry.file, None, os.environ, ()).suites]
                yield from (Parent(entry.file.name, of, tuple(key.path for key in of.key)) for of in objects if of.key)

    def _write(self, entry: Entry) -> None:
        try:
            if entry.draft:
                entry.file.write_bytes(as_yaml(entry.draft, self._out).encode())
        except OSError as error:
            entry.draft, entry.error = None, f"{entry.file} cannot be written: {error.strerror}"


def make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"--out needs a folder, and {out} cannot be made one: {error.strerror}") from None


@contextmanager
def _noting_errors(entry: Entry) -> Iterator[None]:
    try:
        yield
    except (CannotVerify, Refused, Unavailable) as why:
        entry.draft, entry.error = None, str(why)
