"""Where a broken clause's offenders are: in which periods, files, segment and groups."""

from typing import Annotated

from msgspec import Struct

from lakepact.records import Count, doc

MAX_LISTED = 100  # periods or groups

KeyValue = str | int | float | bool | None
Observed = Annotated[int | float, doc("In the unit of the clause's `observed`: a count, or a percentage of `rows`.")]


class BrokenPeriod(Struct, frozen=True, kw_only=True):
    """A period that has offenders."""

    period: Annotated[str | None, doc("Its start, in ISO 8601. Null for the rows that have no period.")]
    observed: Observed
    rows: Count


class BrokenFile(Struct, frozen=True, kw_only=True):
    """A file that holds offenders of one period."""

    period: str | None
    file: str
    offenders: Count


class Segment(Struct, frozen=True, kw_only=True):
    """The one value of a column, or the one file, that holds most offenders of the newest broken period."""

    column: Annotated[str | None, doc("Null if `value` is a file.")]
    value: KeyValue
    observed: Observed
    rows: Count


class BrokenGroup(Struct, frozen=True, kw_only=True):
    """A group of a rule with `groupBy` that breaks its threshold."""

    key: Annotated[dict[str, KeyValue], doc("By column.")]
    observed: int | float | None
    rows: Count
