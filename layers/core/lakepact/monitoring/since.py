"""Since when a clause, an object or a contract has been in its state.

Only a pass or a warning ends a failure. A run that could not check the data does not, and nor does a failure that moves
to another clause.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from lakepact.contracts.compiler import Suite
from lakepact.monitoring.history import ANY_SCHEDULE, KEPT_RUNS, LETTERS, NO_RESULT, ClauseHistory, History
from lakepact.monitoring.models import BrokenSpan, ObjectTotals

BROKEN = ("critical", "fail")
SAME_ROUND = timedelta(minutes=5)  # objects that are due together still run one after the other

_BROKEN_LETTERS = {LETTERS[state] for state in BROKEN}
_HELD_LETTERS = {LETTERS["pass"], LETTERS["warn"]}


def since(history: History | None, clause_id: str, state: str) -> str | None:
    """When a clause came into the state of its latest run. Fail and critical count as one state.

    If that was before the kept runs, returns the time of the last run in another state, which is one run early.
    """
    clause = history.clauses.get(clause_id) if history else None
    if not (history and clause and clause.last.keys() & (BROKEN if state in BROKEN else [state])):
        return None
    if state in BROKEN:
        last_held = max(clause.last.get("pass", ""), clause.last.get("warn", ""))
        starts = (span.start for span in _kept_spans(history, clause.runs.states) if span.end is None)
        return _before_kept_runs(history, [clause], last_held) or next(starts, None)
    last_in_other_state = max((at for other, at in clause.last.items() if other != state), default="")
    if not last_in_other_state:
        return clause.first
    if last_in_other_state < history.runs.at[0]:
        return last_in_other_state
    checked = (at for at, letter in zip(history.runs.at, clause.runs.states, strict=True) if letter != NO_RESULT)
    return next((at for at in checked if at > last_in_other_state), None)


def broken_spans(history: History | None, suite: Suite) -> list[BrokenSpan]:
    """When the object was broken, as far back as its kept runs go, and further if it has not held since."""
    if history is None:
        return []
    spans: list[BrokenSpan] = []
    by_schedule: dict[str, list[ClauseHistory]] = {}
    for clause_id, clause in history.clauses.items():
        if clause_id in suite.checks:
            spans += _kept_spans(history, clause.runs.states)
            by_schedule.setdefault(str(suite.schedule_of(clause_id)), []).append(clause)
        else:  # its failure ended with the first run that no longer had it
            spans += _kept_spans(history, clause.runs.states.replace(NO_RESULT, LETTERS["pass"]))
            by_schedule.setdefault(str(suite.schedule), []).append(clause)
    for schedule, clauses in by_schedule.items():
        last_held = max(history.last_held.get(schedule, ""), history.last_held.get(ANY_SCHEDULE, ""))
        if start := _before_kept_runs(history, clauses, last_held):
            spans.append(BrokenSpan(start=start, end=_first_broken(history, clauses)))
    return _merged(spans)


def broken_since(objects: Iterable[ObjectTotals], start: str) -> str:
    """Moves `start` back over each earlier failure of these objects that had not ended by then."""
    spans = sorted(
        ((span, part.name) for part in objects for span in part.broken or ()), key=lambda entry: entry[0].start
    )
    broken_first = {name for span, name in spans if span.start == start}
    for span, name in reversed(spans):
        allowance = timedelta() if name in broken_first else SAME_ROUND
        is_joined = span.end is None or datetime.fromisoformat(span.end) + allowance > datetime.fromisoformat(start)
        if span.start < start and is_joined:
            start, broken_first = span.start, {name}
    return start


def _kept_spans(history: History, letters: str) -> Iterator[BrokenSpan]:
    start = None
    for at, letter in zip(history.runs.at, letters, strict=True):
        if letter in _BROKEN_LETTERS:
            start = start or at
        elif letter in _HELD_LETTERS and start:
            yield BrokenSpan(start=start, end=at)
            start = None
    if start:
        yield BrokenSpan(start=start, end=None)


def _first_broken(history: History, clauses: Sequence[ClauseHistory]) -> str | None:
    starts = (span.start for clause in clauses for span in _kept_spans(history, clause.runs.states))
    return min(starts, default=None)


def _before_kept_runs(history: History, clauses: Sequence[ClauseHistory], last_held: str) -> str | None:
    """When these clauses broke, if that was before the kept runs. Only each day's worst result is known of then."""
    oldest = history.runs.at[0]
    if len(history.runs.at) < KEPT_RUNS or last_held >= oldest:
        return None
    broken_days = (
        day
        for clause in clauses
        if max(clause.last.get(state, "") for state in BROKEN) > last_held
        for day, letter in zip(history.days.at, clause.days.states, strict=True)
        if letter in _BROKEN_LETTERS and day >= last_held[:10]
    )
    day = min(broken_days, default=None)
    if day is None or day > oldest[:10]:
        return None
    earliest = max(last_held, min(clause.first for clause in clauses))
    start = earliest if day == history.days.at[0] else max(earliest, f"{day}T00:00:00Z")
    return start if start < oldest else None


def _merged(spans: Iterable[BrokenSpan]) -> list[BrokenSpan]:
    merged: list[BrokenSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        last = merged[-1] if merged else None
        if last and (last.end is None or span.start <= last.end):
            merged[-1] = BrokenSpan(start=last.start, end=last.end and span.end and max(last.end, span.end))
        else:
            merged.append(span)
    return merged
