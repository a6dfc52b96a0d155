"""Run the one further query that traces broken checks, on as little of the table as will do.

What it finds is cached for each check and period, until the partitions that hold that period change.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lakepact.engines.engine import QueryFailed
from lakepact.results.measurement import Sample
from lakepact.runner.breakdown.extent import Extent
from lakepact.runner.cache import CachedRows, Entries, StateCache
from lakepact.runner.cost import CostTracker, PlannedQuery, bytes_in, max_dollars
from lakepact.runner.plan import PlannedCheck
from lakepact.sql.breakdown import tracing
from lakepact.sql.breakdown.by_period import Period
from lakepact.sql.breakdown.offenders import RowTest
from lakepact.sql.breakdown.tracing import SEGMENT, VALUE, Candidate, TracedCheck
from lakepact.sql.builder import TRUE, Sql, all_of, joined, select, string
from lakepact.sql.metric_query import Row
from lakepact.sql.periods import Periods
from lakepact.sql.rows import Rows
from lakepact.sql.scan import MAX_QUERY_BYTES
from lakepact.sql.values.reading import NO_TEXT
from lakepact.words import counted

TRACED_PERIODS = 3
MAX_CHECKS_IN_A_QUERY = 50
_ROOM_FOR_CHECKS = MAX_QUERY_BYTES // 3
# With no budget to say how much may be spent, tracing reads at most this many bytes, or half of the table.
MAX_UNBUDGETED_BYTES = 100 * 10**6
_ROWS_WORTH_A_PROBE = 200_000
_PASSES = 3  # at most: the probe, the values and the segments


@dataclass(frozen=True)
class TraceRequest:
    check: PlannedCheck
    extents: Mapping[Period, Extent]  # of its newest broken periods, newest first. With no periods, of None
    rows: int = 0  # in the first of them
    is_all_bad: bool = False  # then no segment can stand out


@dataclass(frozen=True)
class Trace:
    samples: dict[Period, list[Sample]] = field(default_factory=dict)
    files: dict[Period, Counter[str]] = field(default_factory=dict)
    segment: Row | None = None  # its column, value, offenders and rows
    cache_entries: Entries = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Question:
    """The values and files, or else the segment, of one check in one period."""

    kind: str
    request: TraceRequest
    check: TracedCheck
    period: Period

    @property
    def extent(self) -> Extent:
        return self.request.extents[self.period]

    @property
    def is_of_newest(self) -> bool:
        return self.period == next(iter(self.request.extents))


def trace(
    rows: Rows, periods: Periods | None, requests: Mapping[str, TraceRequest], cache: StateCache, tracker: CostTracker
) -> dict[str, Trace]:
    tracer = _Tracer(rows, periods, tracker)
    questions = tracer.questions(requests.values())
    keys = {question: tracer.cache_key(question, cache) for question in questions}
    answers = {question: entry for question, key in keys.items() if (entry := cache.rows(key))}
    for batch in _batches([question for question in questions if question not in answers]):
        answers |= tracer.answers(batch)
    traces: dict[str, Trace] = defaultdict(Trace)
    for question, entry in answers.items():
        found = traces[question.request.check.clause_id]
        if question.kind == SEGMENT:
            found = replace(found, segment=next(iter(entry.rows), None))
        else:
            found.samples[question.period], found.files[question.period] = tracing.read_values(
                question.check.test, entry.rows
            )
        entries = {**found.cache_entries, key: entry} if (key := keys[question]) else found.cache_entries
        traces[question.request.check.clause_id] = replace(found, cache_entries=entries)
    return dict(traces)


def possible_traces(
    rows: Rows, periods: Periods | None, checks: Mapping[str, PlannedCheck], tracker: CostTracker
) -> list[PlannedQuery]:
    """As if every check were broken, in periods that could be anywhere in the table."""

    def bounded(query: PlannedQuery) -> PlannedQuery:
        def max_bytes() -> int | None:
            most, allowance = query.max_bytes(), tracer.allowance()
            return most if allowance is None else min(_PASSES * allowance, most or 0)

        return replace(query, max_bytes=max_bytes)

    tracer = _Tracer(rows, periods, tracker, is_narrowed=False)
    requests = [TraceRequest(check, {None: Extent(rows.table)}) for check in checks.values()]
    batches = _batches(tracer.questions(requests))
    return [bounded(tracer.query(batch, _candidates_of(batch), with_probe=True)) for batch in batches]


@dataclass(frozen=True)
class _Tracer:
    rows: Rows
    periods: Periods | None
    tracker: CostTracker
    is_narrowed: bool = True  # to the periods that are asked about
    probed: dict[Sql, Row] = field(default_factory=dict)  # batches of checks often share their candidates

    def questions(self, requests: Collection[TraceRequest]) -> list[_Question]:
        columns = self.periods.columns if self.periods else ()
        candidates, questions = tracing.segment_candidates(self.rows, columns) if requests else [], []
        for request in requests:
            test, offends = request.check.offenders, request.check.metric_query.offends
            if not (isinstance(test, RowTest) and offends):
                continue
            own = request.check.check.metric.columns_read  # of course the nulls of a column are in its value null
            others = [one for one in candidates if not one.field or one.field.lineage[0].column.lower() not in own]
            check = TracedCheck(test, offends, others)
            if self.periods and (test.sampler.shows_values or self.rows.table.file_of_row):
                questions += [_Question(VALUE, request, check, period) for period in request.extents]
            if others and not request.is_all_bad:
                questions.append(_Question(SEGMENT, request, check, next(iter(request.extents))))
        return questions

    def cache_key(self, question: _Question, cache: StateCache) -> str | None:
        check, about = question.check, string(f"{question.kind} of {question.period}")
        inputs = [about, self._start, self.rows.in_slice, check.offends, check.test.rows.is_counted]
        if question.kind == SEGMENT:
            inputs += [string(one.field.path if one.field else "") for one in check.candidates]
            inputs += [one.value for one in check.candidates]
        else:
            inputs += [check.test.sampler.entry(), self.rows.table.file_of_row or NO_TEXT]
        return question.extent.cache_key(cache, inputs, question.request.check.tables)

    def answers(self, wanted: Sequence[_Question]) -> dict[_Question, CachedRows]:
        """If all of them would cost too much, then those about each check's newest broken period."""
        choices = (wanted, [question for question in wanted if question.is_of_newest])
        if not (questions := next((choice for choice in choices if choice and self._is_affordable(choice)), None)):
            return {}
        try:
            candidates = self._with_few_values([question for question in questions if question.kind == SEGMENT])
            has_work = candidates or any(question.kind == VALUE for question in questions)
            returned = self.tracker.execute(self.query(questions, candidates)) if has_work else ()
        except QueryFailed:
            return {}
        by_period: dict[Period, list[Row]] = defaultdict(list)
        for row in returned:
            by_period[self.periods.name(row[2]) if self.periods else None].append(row)
        answers = {}
        for question in questions:
            found, at = by_period[question.period], _checks_of(questions, question.kind).index(question.check)
            is_segment = question.kind == SEGMENT
            answers[question] = CachedRows(
                tracing.segment_of(found, at, question.check, candidates)
                if is_segment
                else tracing.values_of(found, at)
            )
        return answers

    def query(
        self, questions: Sequence[_Question], candidates: Sequence[Candidate], *, with_probe: bool = False
    ) -> PlannedQuery:
        values, segments = ([question for question in questions if question.kind == kind] for kind in (VALUE, SEGMENT))
        parts = [tracing.values_query(self._rows_of(values), self._start, _checks_of(values, VALUE))] if values else []
        if candidates:
            checks = _checks_of(segments, SEGMENT)
            parts.append(tracing.segments_query(self._rows_of(segments), self._start, checks, candidates))

        def max_bytes() -> int | None:
            sizes = [_size(part) for part in (values, segments if candidates else []) if part]
            return None if None in sizes else sum(filter(None, sizes)) + with_probe * (sizes[-1] or 0)

        traced = {question.request.check.clause_id for question in questions}
        return PlannedQuery(joined(parts, " UNION ALL "), f"tracing {counted(len(traced), 'broken check')}", max_bytes)

    def allowance(self) -> int | None:
        """How much of the table tracing may read. None if that is free, or if the budget decides."""
        if self.tracker.budget is not None or not self.tracker.engine.capabilities.is_billed:
            return None
        return max(MAX_UNBUDGETED_BYTES, (bytes_in([self.rows.table]) or 0) // 2)

    def _is_affordable(self, questions: Sequence[_Question]) -> bool:
        if (budget := self.tracker.budget) is not None:
            cost = max_dollars([self.query(questions, _candidates_of(questions))])
            return cost is not None and self.tracker.dollars + cost <= budget
        if (allowance := self.allowance()) is None:
            return True
        return (size := _size(questions)) is not None and size <= allowance

    def _with_few_values(self, questions: Sequence[_Question]) -> list[Candidate]:
        """In many rows, grouping by a column with many values is slow, so a short query rules those out first."""
        candidates = _candidates_of(questions)
        columns = [candidate for candidate in candidates if candidate.field]
        is_one_period = len({question.period for question in questions}) == 1
        # A query costs nothing on this machine, so there the probe pays as soon as a column could have too many.
        worth = tracing.MAX_SEGMENT_VALUES if self.tracker.engine.capabilities.is_local else _ROWS_WORTH_A_PROBE
        if not (columns and is_one_period and min(one.request.rows for one in questions) > worth):
            return candidates
        if any(question.request.check.check.where for question in questions):
            return candidates  # its own rows may have few values where the table's have many
        probe = tracing.probe_query(self._rows_of(questions), columns)
        with suppress(QueryFailed):
            if probe not in self.probed:
                (self.probed[probe],) = self.tracker.execute(
                    PlannedQuery(probe, "counting values", lambda: _size(questions))
                )
            counts = self.probed[probe]
            many = [column for column, count in zip(columns, counts, strict=True) if count > tracing.MAX_SEGMENT_VALUES]
            return [candidate for candidate in candidates if candidate not in many]
        return candidates

    def _rows_of(self, questions: Sequence[_Question]) -> Rows:
        rows = Extent.union([question.extent for question in questions]).narrow(self.rows)
        if not (self.periods and self.is_narrowed):
            return rows
        return replace(rows, in_slice=all_of(rows.in_slice, self.periods.is_in({one.period for one in questions})))

    @property
    def _start(self) -> Sql:
        return self.periods.start if self.periods else NO_TEXT


def _checks_of(questions: Iterable[_Question], kind: str) -> list[TracedCheck]:
    return list(dict.fromkeys(question.check for question in questions if question.kind == kind))


def _candidates_of(questions: Iterable[_Question]) -> list[Candidate]:
    return list(dict.fromkeys(candidate for check in _checks_of(questions, SEGMENT) for candidate in check.candidates))


def _size(questions: Sequence[_Question]) -> int | None:
    """Of one pass for these. A relationship reads its parent as well."""
    checks = {question.request.check.clause_id: question.request.check for question in questions}.values()
    own = Extent.union([question.extent for question in questions]).size()
    others = bytes_in(table for check in checks for table in check.tables[1:])
    return None if own is None or others is None else own + others


def _batches(questions: Sequence[_Question]) -> list[list[_Question]]:
    """As few as fit in a query each. A query may hold each check's SQL twice, beside that of the candidates."""
    by_check: dict[TracedCheck, list[_Question]] = defaultdict(list)
    for question in questions:
        by_check[question.check].append(question)
    batches: list[list[_Question]] = []
    room = 0
    for check, own in by_check.items():
        size = len(select([check.offends, check.test.sampler.entry()], TRUE).text.encode())
        size = max(size, _ROOM_FOR_CHECKS // MAX_CHECKS_IN_A_QUERY)
        if size > room:
            batches.append([])
            room = _ROOM_FOR_CHECKS
        batches[-1] += own
        room -= size
    return batches
