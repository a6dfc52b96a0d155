"""What the calendar says of a load: which earlier loads are like it, and how much history each grain needs."""

from calendar import monthrange
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from lakepact.results.watch import Step

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FRIDAY = 4


@dataclass(frozen=True)
class Pace:
    """Each is a number of loads."""

    warm_up: int  # before the first is judged
    memory: int  # that are learned from
    history: int  # that a run judges again, in order to judge the newest
    lookback: int  # whose findings break the clause
    new_normal_after: int
    longest_break: int  # that can be a habit, as a long weekend can. A longer one is an outage


PACES: dict[Step, Pace] = {
    "hour": Pace(warm_up=192, memory=672, history=1344, lookback=24, new_normal_after=48, longest_break=72),
    "day": Pace(warm_up=14, memory=91, history=400, lookback=7, new_normal_after=7, longest_break=4),
    "week": Pace(warm_up=8, memory=52, history=156, lookback=2, new_normal_after=4, longest_break=2),
    "month": Pace(warm_up=7, memory=36, history=120, lookback=1, new_normal_after=3, longest_break=2),
    "run": Pace(warm_up=7, memory=91, history=182, lookback=1, new_normal_after=7, longest_break=4),
    "delivery": Pace(warm_up=7, memory=91, history=182, lookback=1, new_normal_after=7, longest_break=4),
}
MIN_LOADS = 7  # that have rows, however long the history is


class Occasion(NamedTuple):
    """Something that comes round again, and on which a figure may differ by habit."""

    name: Hashable
    label: str
    habit_after: int  # how many times a figure must have differed on it
    is_certain: bool = False  # no other occasion could explain such a habit, so a load that breaks it is flagged
    is_month_edge: bool = False
    is_yearly: bool = False


class Season(NamedTuple):
    at: datetime
    # The load's place in each cycle, finest first, as a message names it. The last has all loads.
    slots: tuple[str, ...]
    occasions: tuple[Occasion, ...]

    @property
    def day(self) -> date:
        return self.at.date()


def season_of(step: Step, at: datetime) -> Season:
    day, weekday = at.date(), f"{_WEEKDAYS[at.weekday()]}s"
    earlier = "earlier deliveries" if step == "delivery" else f"earlier {step}s"
    if step == "hour":
        hour = f"at {at.hour:02}:00"
        slots = f"{weekday} {hour}", f"{'weekends' if at.weekday() > _FRIDAY else 'weekdays'} {hour}", earlier
        monthly = (occasion._replace(name=(occasion.name, hour)) for occasion in _in_the_month(day))
        return Season(at, slots, (Occasion(slots[0], slots[0], 3), Occasion(hour, f"days {hour}", 5), *monthly))
    if step == "week":
        has_month_end = (day + timedelta(days=7)).month != day.month
        has_month_start = (day - timedelta(days=1)).month != (day + timedelta(days=6)).month
        edges = [name for name, has in (("end", has_month_end), ("start", has_month_start)) if has]
        return Season(at, (earlier,), (*(Occasion(name, "such weeks", 1, is_month_edge=True) for name in edges),))
    if step == "month":
        quarter = Occasion(("quarter", at.month % 3), "such months", 2)
        return Season(at, (earlier,), (Occasion(at.month, "such months", 1, is_yearly=True), quarter))
    return Season(at, (weekday, earlier), (Occasion(weekday, weekday, 3, is_certain=True), *_in_the_month(day)))


def _in_the_month(day: date) -> Iterator[Occasion]:
    left, is_working = monthrange(day.year, day.month)[1] - day.day, day.weekday() <= _FRIDAY
    if left == 0:
        yield Occasion("last", "month ends", 1, is_certain=is_working, is_month_edge=True)
    if is_working and left <= (2 if day.weekday() == _FRIDAY else 0):
        yield Occasion("last working", "month ends", 1, is_month_edge=True)
    if day.day == 1:
        yield Occasion("first", "month starts", 1, is_certain=is_working, is_month_edge=True)
    if is_working and day.day <= (3 if day.weekday() == 0 else 1):
        yield Occasion("first working", "month starts", 1, is_month_edge=True)
    if left in (1, 2):
        yield Occasion(("before the last", left), "month ends", 1)
    if day.day > 1:
        yield Occasion(day.day, "such days", 2)
