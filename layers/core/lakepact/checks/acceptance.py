"""Known offenders: rows that break a clause, and that a team has accepted until a date."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from lakepact.model.timestamps import iso
from lakepact.words import counted

MAX_LISTED = 10_000


class Offender(NamedTuple):
    """What is recorded of an offending row. Rows that agree in all of it are told apart only by their number."""

    period: str | None = None
    key: tuple[str, ...] | None = None
    digest: str | None = None  # of its values, if it has no whole key


@dataclass(frozen=True)
class Identification:
    """How offenders are told apart. With only a period, they are counted for each period."""

    key: tuple[str, ...] = ()  # the paths of the primary key's properties
    period: str | None = None  # its property, or the table's partition keys
    grain: str | None = None
    has_digests: bool = False

    @property
    def lists_rows(self) -> bool:
        return bool(self.key) or self.has_digests


@dataclass(frozen=True)
class Acceptance:
    until: datetime
    reason: str
    identification: Identification
    offenders: frozenset[tuple[Offender, int]]

    @cached_property
    def counts(self) -> Counter[Offender]:
        return Counter(dict(self.offenders))

    def __str__(self) -> str:
        return f"{counted(self.counts.total(), 'row')} until {iso(self.until).removesuffix('T00:00:00Z')}"

    def is_within(self, other: "Acceptance | None") -> bool:
        """Whether the other accepts all that this one does."""
        if other is None or (self.identification.period, self.identification.grain) != (
            other.identification.period,
            other.identification.grain,
        ):
            return False
        return self.until <= other.until and self.counts <= other.counts
