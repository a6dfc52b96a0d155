"""Draft tables one by one, within one budget, and then link them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Unavailable
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.cadence import find_cadence
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.keys import find_key
from lakepact.profiling.drafting.reader import MAX_FETCHED_ROWS, TableReader
from lakepact.profiling.drafting.relationships import Parent, Parents, add_relationships
from lakepact.profiling.drafting.trials import fill_in, from_catalog_alone, object_of, why_not
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.context import RunContext
from lakepact.runner.cost import bytes_in


@dataclass
class Drafter:
    run_context: RunContext
    budget: Budget
    sizes: dict[Draft, int | None] = field(default_factory=dict)  # of the tables that are billed. None if not known

    @property
    def progress(self) -> Callable[[str], None]:
        return self.run_context.progress

    @progress.setter
    def progress(self, tell: Callable[[str], None]) -> None:
        self.run_context.progress = self.budget.progress = tell

    def measure(self, draft: Draft) -> None:
        """Reads no rows. Raises CannotVerify or Unavailable."""
        if draft.server.get("type") == "athena" and "regionName" not in draft.server:
            region = self.run_context.sources.lake().session.region_name  # another's default may differ
            draft.server |= {"regionName": region} if region else {}
        if draft.server.get("type") in ("athena", "s3"):
            engine = self.run_context.engine_for(of := object_of(draft))
            if engine.capabilities.is_billed:
                self.sizes[draft] = bytes_in([self.run_context.rows(engine, of).table])

    def fill_in(self, draft: Draft) -> list[ClauseResult]:
        """Returns the failures that no draft could avoid. Raises CannotVerify or Unavailable."""
        if draft in self.sizes and (obstacle := self.budget.obstacle(self.sizes[draft])):
            return from_catalog_alone(draft, self.run_context, obstacle)
        violations = fill_in(draft, self.run_context, self.budget)
        if not draft.rows:
            return violations
        if not draft.key:
            with _remarked(draft, "No key was looked for"):
                draft.key = find_key(draft, self._reader(draft))
        with _remarked(draft, "No period was looked for"):
            draft.cadence = find_cadence(draft, self._reader(draft))
        return violations

    def as_parent(self, draft: Draft, file: str) -> Parent | None:
        if not draft.key:
            return None
        values: list[str] = []
        first, *others = draft.key
        if not others and first.reading.logical_type == "string" and (draft.rows or 0) <= MAX_FETCHED_ROWS:
            values = first.non_null_values
            if len(values) < (draft.rows or 0):
                with suppress(CannotVerify, QueryFailed, Unavailable):  # names still suggest relationships
                    values = [row[0] for row in self._reader(draft).first_rows([first], "reading its keys")]
        return Parent(file, object_of(draft), tuple(column.name for column in draft.key), values)

    def link(self, draft: Draft, parents: Parents) -> None:
        if draft.rows:
            with _remarked(draft, "No relationship was looked for"):
                add_relationships(draft, self._reader(draft), parents, self.run_context)

    def _reader(self, draft: Draft) -> TableReader:
        engine = self.run_context.engine_for(of := object_of(draft))
        return TableReader(engine, self.run_context.rows(engine, of), self.budget)


@contextmanager
def _remarked(draft: Draft, consequence: str) -> Iterator[None]:
    """The draft is of use without what could not be found, as long as it says so."""
    try:
        yield
    except (CannotVerify, QueryFailed, Unavailable) as error:
        draft.remarks.append(f"{consequence}: {why_not(error)}.")
