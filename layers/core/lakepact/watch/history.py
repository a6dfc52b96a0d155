"""What the watch keeps between runs, beside the cached figures that a scan could always measure again."""

import zlib
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Struct, field, structs

from lakepact.records import Versioned, doc
from lakepact.results.watch import Step
from lakepact.watch.loads import Load
from lakepact.watch.seasons import PACES

_RETRIED_WITHIN = timedelta(hours=12)


class SeenPeriod(Struct, frozen=True, array_like=True):
    signature: int
    since: Annotated[str, doc("The newest closed period when it first had these figures.")]


class WatchHistory(Versioned, frozen=True, kw_only=True):
    definition: Annotated[str, doc("Of how `periods` were measured. Under another, they are not compared.")] = ""
    periods: Annotated[dict[str, SeenPeriod], doc("Of a table that has them, oldest first.")] = field(
        default_factory=dict
    )
    loads: Annotated[list[Load], doc("The runs or the deliveries, oldest first.")] = field(default_factory=list)

    def with_periods(self, loads: Sequence[Load], definition: str) -> "WatchHistory":
        """Notes which periods are new, late or rewritten. On a first run, none is."""
        known = self.periods if definition == self.definition else {}
        periods = {}
        for load in loads:
            signature, seen = zlib.crc32(repr(load.signature).encode()), known.get(load.period)
            is_same = seen and seen.signature == signature
            periods[load.period] = (
                seen if seen and is_same else SeenPeriod(signature, loads[-1].period if known else load.period)
            )
        return WatchHistory(definition=definition, periods=periods)

    def with_load(self, load: Load, step: Step, public: Collection[str]) -> tuple["WatchHistory", list[Load]]:
        """The history with this run or delivery, and the loads to judge, which end with it."""
        loads = [earlier.keeping_values_of(public) for earlier in self.loads]
        at = sum(_time(earlier) <= _time(load) for earlier in loads)
        if (same := _same_as(load, loads[:at], step)) is not None:
            at, first = same, loads[same]
            is_blocked = load.is_blocked and first.is_blocked
            loads[at] = structs.replace(load, period=first.period, local_time=first.local_time, is_blocked=is_blocked)
        else:
            loads.insert(at, _named_apart(load, loads))
        return WatchHistory(loads=loads[-PACES[step].history :]), loads[: at + 1]

    def with_released(self, delivery: str) -> "WatchHistory":
        """The newest load of that delivery has been released, so later ones may learn from it."""
        newest = next((load for load in reversed(self.loads) if load.delivery == delivery), None)
        loads = [structs.replace(load, is_blocked=False) if load is newest else load for load in self.loads]
        return structs.replace(self, loads=loads)


def _same_as(load: Load, earlier: Sequence[Load], step: Step) -> int | None:
    """The position of the load that this one tries again. A retry is no repeat, nor proof that a change lasts."""
    if step == "delivery":
        retried = (
            at
            for at, other in enumerate(earlier)
            if other.delivery == load.delivery
            and (other.arrival == load.arrival or _time(load) - _time(other) < _RETRIED_WITHIN)
        )
        return max(retried, default=None)
    if not (earlier and earlier[-1].signature == load.signature):
        return None
    is_same_day = len(earlier) > PACES[step].warm_up and earlier[-1].local_time[:10] == load.local_time[:10]
    return len(earlier) - 1 if is_same_day or earlier[-1].arrival == load.arrival else None


def _named_apart(load: Load, others: Sequence[Load]) -> Load:
    """`ack --expected` goes by a load's name, which is its time. So loads of one second differ in the milliseconds."""
    if not (taken := sum(_time(other) == _time(load) for other in others)):
        return load
    time = _time(load) + timedelta(milliseconds=taken)
    return structs.replace(load, period=time.isoformat(timespec="milliseconds").replace("+00:00", "Z"))


def _time(load: Load) -> datetime:
    return datetime.fromisoformat(load.period).replace(microsecond=0)
