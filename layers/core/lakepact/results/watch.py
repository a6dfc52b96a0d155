"""What the watch found, the charts of its figures, and what `backtest` prints."""

from typing import Annotated, Literal

from msgspec import Struct

from lakepact.records import ContractIdentity, Count, Versioned, doc

MAX_CATEGORIES = 100  # a column with more values than this in one period is not one of categories

FigureName = Literal[
    "rows",
    "repeat",
    "doubled",
    "nulls",
    "empties",
    "padded",
    "zeros",
    "negatives",
    "fractions",
    "scale",
    "negative_scale",
    "spread",
    "capitals",
    "lower_case",
    "length",
    "distinct",
    "new_values",
    "vanished",
    "takeover",
    "aggregate",
]
# A table with no period is judged run by run, and the gate judges delivery by delivery.
Step = Literal["hour", "day", "week", "month", "run", "delivery"]
PeriodName = Annotated[str, doc("Its start, in ISO 8601. Of a run or a delivery, its time.")]


class Band(Struct, frozen=True):
    """The values that would not have been flagged."""

    low: int | float
    high: int | float


class WatchedSegment(Struct, frozen=True, order=True):
    column: str
    value: str


class Change(Struct, frozen=True, kw_only=True):
    """One figure that is outside its band."""

    column: Annotated[str | None, doc("Null for the table.")]
    metric: FigureName
    observed: Annotated[int | float, doc("A share is a percentage.")]
    expected: Band
    value: Annotated[str | None, doc("The category that it is about, or the name of the contract's aggregate.")]
    segment: Annotated[WatchedSegment | None, doc("Null unless it is of one of the contract's `segments`.")]


class Finding(Change, frozen=True, kw_only=True):
    """One thing that is wrong with one period."""

    period: PeriodName
    message: str
    related: Annotated[list[Change], doc("Up to 20 other changes with the same cause.")]


class FigureChart(Struct, frozen=True, kw_only=True):
    """One figure over time. Each list of values has an entry for each period, or null where there is none."""

    label: Annotated[str, doc("Such as `nulls in amount`.")]
    column: str | None
    metric: FigureName
    unit: Literal["count", "percent", "number"]
    observed: list[int | float | None]
    low: list[int | float | None]
    high: list[int | float | None]
    flagged: Annotated[list[Count], doc("The positions of the periods in which it was outside its band.")]


class WatchCharts(Struct, frozen=True, kw_only=True):
    grain: Step
    periods: Annotated[list[PeriodName], doc("Oldest first.")]
    figures: Annotated[list[FigureChart], doc("The rows first, then those that were flagged.")]
    steady: Annotated[Count, doc("How many figures are left out because they never changed.")]
    left_out: Annotated[Count, doc("How many more are left out for lack of room.")]
    findings: Annotated[list[Finding], doc("Of these periods, oldest first.")]


class BacktestPeriod(Struct, frozen=True, kw_only=True):
    object: str
    period: PeriodName
    rows: Count
    judged: Annotated[bool, doc("False while the history before it was too short.")]
    findings: list[Finding]


class BacktestObject(Struct, frozen=True, kw_only=True):
    name: str
    grain: Step | None
    reason: Annotated[str | None, doc("Why none of its periods was judged.")]
    judged: Count
    flagged: Count
    bytes_scanned: int | None
    charts: Annotated[WatchCharts | None, doc("Only in the file that --out writes.")]


class BacktestRecord(Versioned, frozen=True, kw_only=True):
    contract: ContractIdentity
    objects: list[BacktestObject]
    periods: Annotated[list[BacktestPeriod], doc("Each object's, oldest first.")]
