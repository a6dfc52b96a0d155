"""Periods: the hours, days, weeks or months in which an object's rows are loaded. Each is named by its start."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import cast
from zoneinfo import ZoneInfo

from lakepact.model.settings import Grain, Settings

_DAYS_INTO_THE_NEXT = {"day": 1, "week": 7, "month": 31}


@dataclass(frozen=True)
class Calendar:
    """A day, week or month is named by a date, as `2026-06-01`. An hour has its offset: `2026-06-01T05:00:00Z`."""

    grain: Grain = "day"
    timezone: str = "UTC"
    settle: timedelta = timedelta()

    @staticmethod
    def of(settings: Settings, default_grain: Grain = "day") -> "Calendar":
        hours = settings.values["settleHours"].number if "settleHours" in settings.values else None
        grain = cast("Grain", settings.text("grain", default_grain))
        return Calendar(grain, settings.text("timezone", "UTC"), timedelta(hours=float(hours or 0)))

    def period_at(self, moment: datetime) -> str:
        local = moment.astimezone(ZoneInfo(self.timezone))
        if self.grain != "hour":
            return self.period_on(local.date())
        start = moment.astimezone(UTC).replace(second=0, microsecond=0) - timedelta(minutes=local.minute)
        return start.astimezone(local.tzinfo).isoformat().replace("+00:00", "Z")

    def period_on(self, day: date) -> str:
        days_in = {"week": day.weekday(), "month": day.day - 1}.get(self.grain, 0)
        return (day - timedelta(days=days_in)).isoformat()

    def start(self, period: str) -> datetime:
        """In UTC. Sort by this: where clocks go back, the names of two hours can sort the wrong way."""
        if self.grain == "hour":
            return datetime.fromisoformat(period).astimezone(UTC)
        return datetime.combine(date.fromisoformat(period), time(), ZoneInfo(self.timezone)).astimezone(UTC)

    def end(self, period: str) -> datetime:
        return self.start(self.after(period))

    def after(self, period: str) -> str:
        if self.grain == "hour":
            return self.period_at(self.start(period) + timedelta(hours=1))
        return self.period_on(date.fromisoformat(period) + timedelta(days=_DAYS_INTO_THE_NEXT[self.grain]))

    def before(self, period: str) -> str:
        return self.period_at(self.start(period) - timedelta(seconds=1))

    def between(self, first: str, last: str) -> Iterator[str]:
        """Oldest first, with both ends."""
        period, end = first, self.start(last)
        while self.start(period) <= end:
            yield period
            period = self.after(period)

    def is_closed(self, period: str, as_of: datetime) -> bool:
        """Whether all its rows should have arrived."""
        return as_of - self.end(period) >= self.settle
