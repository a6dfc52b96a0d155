"""How a broken clause's offenders compare with those that a suite file accepts."""

from typing import Annotated

from msgspec import Struct

from lakepact.checks.check import Severity
from lakepact.records import Count, Time, doc


class AcceptedOffenders(Struct, frozen=True, kw_only=True):
    known: Annotated[Count, doc("How many of the offenders are accepted.")]
    new: Count
    until: Annotated[Time, doc("From this time on, none is accepted.")]
    reason: str
    severity: Annotated[Severity, doc("The clause's state if none were accepted.")] = "fail"

    @property
    def covers_all(self) -> bool:
        return self.known > 0 and self.new == 0


def ended(until: str) -> str:
    return f"its offenders were accepted only until {readable(until)}"


def readable(time: str) -> str:
    return time.removesuffix("T00:00:00Z")
