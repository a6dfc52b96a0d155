"""The figures of one load: a period of a table, a run on a table that has no period, or a delivery to the gate."""

from collections.abc import Collection, Hashable

from msgspec import Struct, structs

from lakepact.results.watch import MAX_CATEGORIES, FigureName

# Counts of the values that pass a test. Each is followed as a share.
TESTS: tuple[FigureName, ...] = ("empties", "padded", "zeros", "negatives", "fractions", "capitals", "lower_case")
_COUNTS = ("values", "nulls", "invalid", *TESTS)


class ColumnFigures(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """As `sql/statistics.py` names them. A figure is None if the column's type, or its sensitivity, rules it out."""

    values: int
    nulls: int
    invalid: int = 0
    empties: int | None = None
    padded: int | None = None
    zeros: int | None = None
    negatives: int | None = None
    fractions: int | None = None
    capitals: int | None = None
    lower_case: int | None = None
    log_sum: float | None = None
    log_squares: float | None = None
    negative_log_sum: float | None = None
    length_sum: float | None = None
    length_squares: float | None = None
    checksum: int | None = None
    categories: dict[str, int] | None = None  # empty, though it has values, if there are too many to count

    @property
    def present(self) -> int:
        return self.values - self.nulls - self.invalid

    @property
    def distinct(self) -> int | None:
        """One more than MAX_CATEGORIES stands for any larger number."""
        if self.categories is None or not self.present:
            return None
        return len(self.categories) or MAX_CATEGORIES + 1

    @property
    def signature(self) -> Hashable:
        """Equal for two loads that have the same values, in any order."""
        return self.checksum, *self.counts

    @property
    def counts(self) -> tuple[int | None, ...]:
        """Each would double if every row did."""
        return *(getattr(self, name) for name in _COUNTS), None if self.length_sum is None else round(self.length_sum)

    def as_sensitive(self) -> "ColumnFigures":
        return ColumnFigures(**{name: getattr(self, name) for name in _COUNTS})


class Figures(Struct, frozen=True, kw_only=True, omit_defaults=True):
    rows: int
    columns: dict[str, ColumnFigures] = {}


class Load(Figures, frozen=True, kw_only=True, omit_defaults=True):
    period: str  # of a run or a delivery, its time
    local_time: str  # its place in the calendar, with no zone
    aggregates: dict[str, float | None] = {}
    columns_read: dict[str, list[str]] = {}  # by each aggregate
    segments: dict[str, dict[str, Figures]] = {}  # by column, then by value
    delivery: str | None = None  # a digest of its name and its bytes
    arrival: str | None = None  # the same when a run or a delivery is tried again
    is_blocked: bool = False

    @property
    def signature(self) -> Hashable:
        return self.rows, *((name, figures.signature) for name, figures in self.columns.items())

    def keeping_values_of(self, public: Collection[str]) -> "Load":
        """A column may have been marked sensitive since its figures were stored."""

        def kept(columns: dict[str, ColumnFigures]) -> dict[str, ColumnFigures]:
            return {name: figures if name in public else figures.as_sensitive() for name, figures in columns.items()}

        segments = {
            column: {value: structs.replace(own, columns=kept(own.columns)) for value, own in values.items()}
            for column, values in self.segments.items()
            if column in public
        }
        return structs.replace(self, columns=kept(self.columns), segments=segments)
