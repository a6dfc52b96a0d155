"""Dates and times as a contract or a caller writes them: ISO 8601."""

from datetime import UTC, datetime, time, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_moment(text: str, timezone: str = "UTC") -> datetime | None:
    """In UTC. A date is its first instant."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def read_time(text: str) -> time | None:
    try:
        parsed = time.fromisoformat(text.strip())
    except ValueError:
        return None
    on_some_day = datetime.combine(datetime(2000, 1, 2, tzinfo=UTC), parsed.replace(tzinfo=None))
    return (on_some_day - (parsed.utcoffset() or timedelta())).time()


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def seconds_of(moment: datetime) -> Fraction:
    return Fraction((moment - _EPOCH) // timedelta(microseconds=1), 10**6)


def moment_of(seconds: Fraction) -> datetime:
    return _EPOCH + timedelta(microseconds=int(seconds * 10**6))
