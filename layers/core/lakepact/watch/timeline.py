"""Line a table's periods up in time, with an empty load for each period that has no rows."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from lakepact.model.periods import Calendar
from lakepact.watch.loads import Load
from lakepact.watch.seasons import MIN_LOADS, PACES


def local_time(moment: datetime, calendar: Calendar) -> str:
    return moment.astimezone(ZoneInfo(calendar.timezone)).replace(tzinfo=None).isoformat(timespec="seconds")


def newest_closed(calendar: Calendar, as_of: datetime) -> str:
    return calendar.before(calendar.period_at(as_of - calendar.settle))


def closed_loads(loads: Mapping[str, Load], calendar: Calendar, as_of: datetime) -> list[Load]:
    """Oldest first, up to the newest closed period. The middle of a gap longer than the watch's memory is left out."""
    newest, memory = newest_closed(calendar, as_of), PACES[calendar.grain].memory
    starts = {period: calendar.start(period) for period in loads}
    end = calendar.start(newest)
    closed = sorted(
        (period for period, load in loads.items() if load.rows and starts[period] <= end), key=starts.__getitem__
    )
    lined_up: list[Load] = []
    with_rows = 0
    for period, following in zip(closed, [*closed[1:], None], strict=False):
        gap = [*_gap(period, following or calendar.after(newest), calendar)]
        with_rows += 1
        if following and len(gap) > memory and with_rows < MIN_LOADS:  # a stray date, such as 1970-01-01
            lined_up, with_rows = [], 0
        else:
            empty = (Load(rows=0, period=name, local_time=local_time(calendar.start(name), calendar)) for name in gap)
            lined_up += [loads[period], *empty]
    return lined_up


def _gap(after: str, before: str, calendar: Calendar) -> Iterator[str]:
    pace, last = PACES[calendar.grain], calendar.before(before)
    head = [*islice(calendar.between(calendar.after(after), last), pace.memory)]
    yield from head
    if head and head[-1] != last:
        first = last
        for _ in range(pace.lookback - 1):
            first = calendar.before(first)
        yield from calendar.between(max(first, calendar.after(head[-1]), key=calendar.start), last)
