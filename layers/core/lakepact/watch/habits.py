"""Remember on which occasions a figure has differed, such as month ends, so that it is not flagged each time."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from datetime import date
from typing import NamedTuple

from lakepact.watch.seasons import Occasion, Season
from lakepact.watch.series import median


class Habit(NamedTuple):
    occasion: Occasion
    offset: float
    times: int
    is_binding: bool  # a load that is like an ordinary one is then flagged


class Habits:
    def __init__(self) -> None:
        # By occasion, then by figure: its offset the last few times, or 0 where it was inside its band.
        self._offsets: dict[Hashable, dict[Hashable, list[float]]] = defaultdict(dict)
        self._last_seen: dict[Hashable, date] = {}

    def in_season(self, season: Season) -> dict[Hashable, list[Habit]]:
        """By figure."""
        found = defaultdict(list)
        for occasion in self._due(season):
            for figure, offsets in self._offsets[occasion.name].items():
                for sign in (1, -1):
                    alike = [offset for offset in offsets if offset * sign > 0]
                    if len(alike) >= occasion.habit_after:
                        is_unbroken = len(alike) > 1 and all(offset * sign > 0 for offset in offsets[-3:])
                        found[figure].append(
                            Habit(occasion, median(alike), len(alike), occasion.is_certain and is_unbroken)
                        )
        return found

    def is_first_month_edge(self, season: Season) -> bool:
        return any(occasion.is_month_edge and occasion.name not in self._last_seen for occasion in season.occasions)

    def record(self, season: Season, offsets: Mapping[Hashable, float]) -> None:
        """`offsets` has the figures that were outside their ordinary bands."""
        for occasion in self._due(season):
            self._last_seen[occasion.name] = season.day
            known = self._offsets[occasion.name]
            for figure in {*known, *offsets}:
                known[figure] = [*known.get(figure, ()), offsets.get(figure, 0.0)][-occasion.habit_after - 1 :]
                if not any(known[figure]):
                    del known[figure]

    def _due(self, season: Season) -> list[Occasion]:
        """Several deliveries on one day are one occasion."""
        return [occasion for occasion in season.occasions if self._last_seen.get(occasion.name) != season.day]
