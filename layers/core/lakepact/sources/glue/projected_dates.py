"""The dates that partition projection lists for one key: from the start of its range, in steps of its interval."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_RELATIVE = re.compile(r"NOW\s*(?:([+-])\s*([0-9]+)\s*([A-Z]+?)S?)?", re.IGNORECASE)
_MONTHS_IN = {"year": 12, "month": 1}

# From a run of letters in a JDK format to strptime's directive, and the unit that it counts.
_FIELDS = {
    **dict.fromkeys(["y", "yyyy", "u", "uuuu"], ("%Y", "year")),
    **dict.fromkeys(["yy", "uu"], ("%y", "year")),
    **dict.fromkeys(["M", "MM"], ("%m", "month")),
    "MMM": ("%b", "month"),
    "MMMM": ("%B", "month"),
    **dict.fromkeys(["d", "dd"], ("%d", "day")),
    **dict.fromkeys(["D", "DDD"], ("%j", "day")),
    **dict.fromkeys(["H", "HH"], ("%H", "hour")),
    **dict.fromkeys(["m", "mm"], ("%M", "minute")),
    **dict.fromkeys(["s", "ss"], ("%S", "second")),
}
_FINEST_FIRST = ("second", "minute", "hour", "day", "month", "year")


@dataclass(frozen=True)
class ProjectedDates:
    format: str
    range: str
    interval: str
    unit: str

    def read(self, text: str) -> datetime | None:
        """None unless Athena would write a date exactly so."""
        pattern = "".join(
            _FIELDS[piece][0] if piece in _FIELDS else piece.strip("'").replace("%", "%%") for piece in self._pieces
        )
        with suppress(ValueError, re.error):
            moment = datetime.strptime(text, pattern).replace(tzinfo=UTC)
            return moment if self._written(moment) == text else None
        return None

    @property
    def is_understood(self) -> bool:
        """Week numbers, for one, depend on a locale that AWS does not state."""
        return bool(self._units) and all(piece in _FIELDS for piece in self._pieces if piece.isalpha())

    def includes(self, text: str, now: datetime, until: datetime | None = None) -> bool:
        """`until` is the time for the end of the range, if not now. Settings that we cannot read include everything."""
        if not self.is_understood:
            return True
        if (moment := self.read(text)) is None:
            return False
        start, _, end = self.range.partition(",")
        with suppress(ValueError, TypeError, OverflowError, ZeroDivisionError):
            first, last = self._bound(start, now), self._bound(end, until or now)
            listed = self._next_step(first, moment) if first else moment
            return self._written(listed) == text and (first or listed) <= listed <= (last or listed)
        return True

    @property
    def _pieces(self) -> list[str]:
        return [piece[0] for piece in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", self.format)]

    @property
    def _units(self) -> set[str]:
        return {_FIELDS[piece][1] for piece in self._pieces if piece in _FIELDS}

    def _written(self, moment: datetime) -> str:
        def write(piece: str) -> str:
            if piece not in _FIELDS:
                return piece.strip("'")
            padded = moment.strftime(_FIELDS[piece][0])
            return str(int(padded)) if len(piece) == 1 else padded

        return "".join(map(write, self._pieces))

    def _bound(self, text: str, now: datetime) -> datetime | None:
        if not (relative := _RELATIVE.fullmatch(text.strip())):
            return self.read(text.strip())
        sign, count, unit = relative.groups()
        moment = _later(now, int(sign + count), unit.lower()) if sign else now
        return self.read(self._written(moment)) if "year" in self._units else None

    def _next_step(self, first: datetime, moment: datetime) -> datetime:
        """The first step that is not before the moment."""
        interval = int(self.interval.strip() or 1)
        unit = self.unit.strip().lower().removesuffix("s") or min(self._units, key=_FINEST_FIRST.index)
        if unit in _MONTHS_IN:
            units = (12 * (moment.year - first.year) + moment.month - first.month) // _MONTHS_IN[unit]
        else:
            units = (moment - first) // timedelta(**{f"{unit}s": 1})
        units -= units % interval
        step = _later(first, units, unit)
        return step if step >= moment else _later(first, units + interval, unit)


def _later(start: datetime, count: int, unit: str) -> datetime:
    if unit not in _MONTHS_IN:
        return start + timedelta(**{f"{unit}s": count})
    year, month = divmod(12 * start.year + start.month - 1 + count * _MONTHS_IN[unit], 12)
    return start.replace(year=year, month=month + 1, day=min(start.day, calendar.monthrange(year, month + 1)[1]))
