"""When checks run: five-field Unix cron, in a time zone."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ITEM = r"(\*|([0-9]{1,2}|[A-Za-z]{3})(-([0-9]{1,2}|[A-Za-z]{3}))?)(/[0-9]{1,2})?"
_FIELD = re.compile(f"{_ITEM}(,{_ITEM})*")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Schedule:
    """Each field is `*`, or a list of values and ranges; weekdays are names. Every cron dialect reads those alike."""

    minutes: str
    hours: str
    days: str
    months: str
    weekdays: str
    timezone: str
    # Where a day must match both day fields: the two as written. Schedulers cannot say that, so `days` is then `*`,
    # and `is_due` tells which of their firings count.
    both_day_fields: tuple[str, str] | None = None

    @property
    def cron(self) -> str:
        days, weekdays = self.both_day_fields or (self.days, self.weekdays)
        return f"{self.minutes} {self.hours} {days} {self.months} {weekdays}"

    def is_due(self, fired: datetime) -> bool:
        """Whether a run should start when a scheduler fires by the five plain fields."""
        if self.both_day_fields is None:
            return True
        return fired.astimezone(ZoneInfo(self.timezone)).day in CronSim(self.cron, _ANY_TIME).days

    def __str__(self) -> str:
        return f"{self.cron} {self.timezone}"

    def next_after(self, moment: datetime) -> datetime:
        due: datetime = next(CronSim(self.cron, moment.astimezone(ZoneInfo(self.timezone))))
        return due.astimezone(UTC)


def read_schedule(text: str, timezone: str) -> Schedule:
    """Raises ValueError, with the cause."""
    fields = _MACROS.get(text.strip().lower(), text).split()
    if len(fields) != 5 or not all(map(_FIELD.fullmatch, fields)):
        raise ValueError("expected five fields: minute, hour, day of month, month, day of week")
    fields[4] = ",".join(map(_ending_on_seven, fields[4].upper().split(",")))
    try:
        cron = CronSim(" ".join(fields), _ANY_TIME)
    except CronSimError as error:
        raise ValueError(str(error).lower()) from None
    days, weekdays = _field(cron.days, 31), {day % 7 for day in range(8) if day in cron.weekdays}
    names = "*" if len(weekdays) == 7 else ",".join(_WEEKDAYS[day] for day in sorted(weekdays))
    needs_both, both = "*" in (fields[2][0], fields[4][0]), None  # Unix cron looks only at the first character
    if "*" in (days, names) and not needs_both:
        days = names = "*"  # either day field may match, and one of them matches every day
    elif "*" not in (days, names) and needs_both:
        days, both = "*", (fields[2], fields[4])
    minutes, hours, months = _field(cron.minutes, 60), _field(cron.hours, 24), _field(cron.months, 12)
    return Schedule(minutes, hours, days, months, names, timezone, both)


def _ending_on_seven(item: str) -> str:
    """FRI-SUN runs on to the Sunday that is 7. SUN-SUN is one day."""
    return item if re.match("(SUN|00?)-", item) else re.sub("-(SUN|00?)(?![0-9])", "-7", item)


def daily(seed: str, timezone: str) -> Schedule:
    """At a minute that depends on the seed, so that a lake's checks do not all start at midnight."""
    hour, minute = divmod(int.from_bytes(hashlib.sha256(seed.encode()).digest()[:4]) % (24 * 60), 60)
    return Schedule(str(minute), str(hour), "*", "*", "*", timezone)


def _field(values: set[int], size: int) -> str:
    if len(values) == size:
        return "*"
    starts = sorted(value for value in values if value - 1 not in values)
    ends = sorted(value for value in values if value + 1 not in values)
    return ",".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
