"""Notice loads that are missing, that repeat another, or that hold every row twice."""

import math
from collections import defaultdict, deque
from itertools import groupby

from lakepact.watch.loads import ColumnFigures, Load
from lakepact.watch.readings import whether
from lakepact.watch.seasons import Season
from lakepact.watch.series import Reading

_SIGN_OF_DOUBLING, _PROOF_OF_DOUBLING = 7, 18  # even counts
_FEW_ROWS = 10  # so few may match an old load by chance, so they are compared only with the load before


class Gaps:
    """Which loads have had no rows."""

    def __init__(self, memory: int) -> None:
        self._learned: deque[tuple[int, Season]] = deque(maxlen=memory)

    def learn(self, rows: int, season: Season) -> None:
        self._learned.append((rows, season))

    def are_usual_in(self, season: Season) -> bool:
        """Whether like loads are mostly empty, or loads that are as busy are empty now and then."""
        by_slot: dict[str, list[int]] = defaultdict(list)
        for rows, own in self._learned:
            by_slot[own.slots[0]].append(rows)
        like = by_slot.get(season.slots[0], [])[-6:]
        if like and 2 * like.count(0) >= len(like):
            return True
        sizes = {slot: sum(rows) / sum(map(bool, rows)) for slot, rows in by_slot.items() if any(rows)}
        least = 0.6 * sizes.get(season.slots[0], 0)
        as_busy = [rows for rows, own in self._learned if sizes.get(own.slots[0], -1) >= least]
        gaps = sum(not has_rows for has_rows, _ in groupby(as_busy, bool))
        return gaps >= max(2, 0.05 * len(as_busy))


class Repeats:
    """The checksums of earlier loads' columns."""

    def __init__(self, memory: int) -> None:
        self._seen: deque[Load] = deque(maxlen=memory)
        self._learned: deque[set[str]] = deque(maxlen=memory)  # for each load, the columns that matched an earlier one

    def add(self, load: Load, *, is_learned: bool) -> None:
        if is_learned:
            self._learned.append({name for other in self._candidates(load) for name in _matching(load, other)})
        self._seen.append(load)

    def repeated_by(self, load: Load) -> Load | None:
        """A column that has matched before, as a timetable does, proves nothing. A new id in each row is overlooked."""
        for other in self._candidates(load):
            matching = _matching(load, other)
            # One value in every row labels the load, as a batch's number or a day of the month does.
            differing = [
                name
                for name, figures in load.columns.items()
                if figures.checksum is not None and name not in matching and (load.rows < _FEW_ROWS or _varies(figures))
            ]
            proofs = [
                name
                for name in matching
                if (load.rows == 1 or _varies(load.columns[name])) and not any(name in past for past in self._learned)
            ]
            if proofs and (not differing or (len(differing) == 1 and len(proofs) > 1)):
                return other
        return None

    def _candidates(self, load: Load) -> list[Load]:
        """Newest first."""
        seen = [*self._seen][-1:] if load.rows < _FEW_ROWS else self._seen
        return [other for other in reversed(seen) if other.rows == load.rows]


def _matching(load: Load, other: Load) -> list[str]:
    pairs = ((name, figures, other.columns.get(name)) for name, figures in load.columns.items())
    return [
        name for name, own, theirs in pairs if theirs and own.checksum is not None and own.checksum == theirs.checksum
    ]


def _varies(column: ColumnFigures) -> bool:
    return column.present > 0 and column.distinct != 1


def doubling(load: Load, usual_rows: float) -> Reading:
    """Whether every row seems to be there twice. It is followed like any figure, since some tables hold pairs."""
    evens = _even_counts(load)
    is_proved = evens >= _PROOF_OF_DOUBLING or load.rows > 1.5 * usual_rows
    return whether(evens >= _SIGN_OF_DOUBLING)._replace(least_rise=0 if is_proved else math.pi)


def _even_counts(load: Load) -> int:
    """How many separate counts the load has, if all are even. Each halves the chance that this is an accident."""
    counts, most_categories = {load.rows}, 0
    for column in load.columns.values():
        categories = [*(column.categories or {}).values()][1:]  # one follows from the others and the total
        counts.update(filter(None, column.counts), categories)
        most_categories = max(most_categories, len(categories))
    return 0 if any(count % 2 for count in counts) else max(len(counts), most_categories)
