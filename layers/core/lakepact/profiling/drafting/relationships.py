"""Find which columns refer to other tables' keys: by their names or their values, and then by a join."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from lakepact.checks.check import Check
from lakepact.checks.metrics import Orphans
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.draft import Draft, Relationship
from lakepact.profiling.drafting.reader import TableReader
from lakepact.profiling.drafting.trials import why_not
from lakepact.runner.context import RunContext
from lakepact.sql.builder import is_set, select
from lakepact.sql.metric_query import ScanAggregates
from lakepact.sql.metrics.builders import metric_query_for
from lakepact.words import counted, listed

MAX_JOINS = 2  # for one column
_MIN_VALUES = 3  # for values alone to suggest a relationship
_MIN_MATCHED_VALUES = 0.8
_MIN_MATCHED_ROWS = 0.5  # for a relationship that does not hold to be worth a remark

_Columns = tuple[DraftColumn, ...]


@dataclass(frozen=True, eq=False)
class Parent:
    """A table that has a primary key."""

    file: str
    object: SchemaObject
    key: tuple[str, ...]
    values: Collection[str] = ()  # of a key of one text column, if they are few

    def can_be_compared_with(self, columns: Sequence[DraftColumn]) -> bool:
        own = [self.object.column(name).logical_type for name in self.key]
        theirs = [column.reading.logical_type for column in columns]
        return [*map(_family, own)] == [*map(_family, theirs)]


class Parents:
    """Indexed, so that each column is compared with few of a lake's tables."""

    def __init__(self, parents: Iterable[Parent]) -> None:
        self._by_table: dict[str, list[Parent]] = defaultdict(list)
        self._by_key: dict[str, list[Parent]] = defaultdict(list)
        self._by_value: dict[str, list[Parent]] = defaultdict(list)
        for parent in parents:
            self._by_table[names.subject_of_table(parent.object.name)].append(parent)
            self._by_key[_plain(parent.key[0])].append(parent)
            for value in parent.values:
                self._by_value[value].append(parent)

    def likely_of(self, column: DraftColumn, draft: Draft) -> list[Parent]:
        """The likeliest first."""
        is_key = draft.key == (column,)
        subjects = [name for name in names.subjects_of(column.name) if name != names.subject_of_table(draft.name)]
        if is_key and names.identifies(column.name, draft.name):
            subjects = []
        found = [parent for subject in subjects for parent in self._by_table.get(subject, ())]
        if not is_key:  # two tables that are keyed alike are as often copies as parent and child
            found += [] if names.is_generic(column.name) else self._by_key.get(_plain(column.name), [])
            found += self._with_values_of(column)
        found = [parent for parent in found if parent.object is not draft.object]
        if names.is_parent_in_own_table(column.name) and not is_key:
            own = self._by_table.get(names.subject_of_table(draft.name), ())
            found += [parent for parent in own if parent.object is draft.object]
        return [parent for parent in dict.fromkeys(found) if parent.can_be_compared_with([column])]

    def with_composite_keys_in(self, draft: Draft) -> Iterator[tuple[_Columns, Parent]]:
        by_name = {_plain(column.name): column for column in draft.columns}
        for parent in (parent for name in by_name for parent in self._by_key.get(name, ()) if len(parent.key) > 1):
            columns = tuple(by_name[key] for key in map(_plain, parent.key) if key in by_name)
            if parent.can_be_compared_with(columns) and {*columns} != {*draft.key}:
                yield columns, parent

    def _with_values_of(self, column: DraftColumn) -> list[Parent]:
        """Digits are left out, since one run of numbers lies within any longer one."""
        values = [value for value in column.non_null_values if not value.isdecimal()]
        matched = Counter(parent for value in values for parent in self._by_value.get(value, ()))
        least = max(_MIN_VALUES, _MIN_MATCHED_VALUES * len(values))
        return [parent for parent, count in matched.most_common() if count >= least]


def add_relationships(draft: Draft, reader: TableReader, parents: Parents, run_context: RunContext) -> None:
    for column in (column for column in draft.columns if column.may_refer):
        _add_first_that_holds(draft, (column,), parents.likely_of(column, draft), reader, run_context)
    composite: dict[_Columns, list[Parent]] = defaultdict(list)
    for columns, parent in parents.with_composite_keys_in(draft):
        composite[columns].append(parent)
    for columns, likely in composite.items():
        _add_first_that_holds(draft, columns, likely, reader, run_context)


def _add_first_that_holds(
    draft: Draft, columns: _Columns, likely: Sequence[Parent], reader: TableReader, run_context: RunContext
) -> None:
    """One that the data breaks would warn from the first day, so it gets a remark in place of a clause."""
    remarks, subject = [], _in_brackets([column.name for column in columns])
    for parent in likely[:MAX_JOINS]:
        may_refer = f"{subject} may refer to {parent.object.name}.{_in_brackets(parent.key)}"
        try:
            orphans, keys = _orphans_and_keys(columns, parent, reader, run_context)
        except (CannotVerify, QueryFailed, Unavailable) as error:
            remarks.append(f"{may_refer}, which could not be tested: {why_not(error)}.")
            continue
        if not keys or orphans > (1 - _MIN_MATCHED_ROWS) * keys:
            continue
        if len(columns) == 1:
            columns[0].refuted.add("enum")  # the other table says which values there are
        if orphans:
            remarks.append(f"{may_refer}, but {orphans:,} of its {counted(keys, 'row')} have no match there.")
        elif (link := Relationship(columns, parent.file, parent.object, parent.key)).can_be_written:
            draft.relationships.append(link)
            return
        else:
            remarks.append(f"{may_refer}, and every row has a match, but ODCS cannot spell a reference to that name.")
    draft.remarks += remarks[:1]


def _orphans_and_keys(
    columns: _Columns, parent: Parent, reader: TableReader, run_context: RunContext
) -> tuple[int, int]:
    """Counted as a check of the relationship would count them."""
    rows, theirs = reader.rows, run_context.rows(reader.engine, parent.object)
    fields = tuple(rows.object.column(column.name) for column in columns)
    metric = Orphans(fields, parent.object, tuple(map(parent.object.column, parent.key)))
    measured = metric_query_for(Check(metric, "", "consistency"), rows, lambda _: theirs, None)
    assert isinstance(measured, ScanAggregates)
    assert measured.joined
    query = select([measured.aggregates[0], rows.count(is_set(reader.value(columns[0]).typed))], measured.joined)
    purpose = f"{rows.object.name}: joining it to {parent.object.name}"
    ((orphans, keys),) = reader.budget.query(reader.engine, query, purpose, [rows.table, theirs.table])
    return orphans, keys


def _plain(name: str) -> str:
    return names.folded(names.without_prefix(name))


def _family(logical_type: str | None) -> str | None:
    return "number" if logical_type == "integer" else logical_type


def _in_brackets(column_names: Sequence[str]) -> str:
    return column_names[0] if len(column_names) == 1 else f"({listed(column_names)})"
