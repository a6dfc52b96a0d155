"""A figure that is outside its band, before it is grouped with others and put into words."""

from dataclasses import dataclass

from lakepact.watch.readings import Key


@dataclass(frozen=True)
class Deviation:
    key: Key
    observed: float
    centre: float
    low: float
    high: float
    usual: tuple[str, float, float]  # the loads that it is compared with, and their least and greatest values
    offset: float  # from the centre, on the figure's scale
    lost_share: float = 0.0  # of a category that vanished: the share of the rows that it used to have
    repeats: str | None = None  # the period

    @property
    def factor(self) -> float:
        return self.observed / self.centre if self.centre else float("inf")
