"""One change, and the words for what changed."""

import json
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from lakepact.documents.node import Node
from lakepact.words import listed, shortened

Impact = Literal["breaking", "stricter", "neutral"]
Bump = Literal["major", "minor", "patch"]
Kind = Literal["added", "removed", "changed", "renamed"]

IMPACTS: tuple[Impact, ...] = ("breaking", "stricter", "neutral")
BUMPS: tuple[Bump, ...] = ("major", "minor", "patch")

_LEAD = 20  # characters shown before the place where two long texts part


@dataclass(frozen=True)
class Change:
    impact: Impact
    subject: str
    message: str
    old: Node | None
    new: Node | None
    is_rename: bool = False
    is_news: bool = False  # neutral, but more than a correction: something is offered, or deprecated

    @property
    def kind(self) -> Kind:
        if self.old and self.new:
            return "renamed" if self.is_rename else "changed"
        return "added" if self.new else "removed"

    @property
    def bump(self) -> Bump:
        return "minor" if self.is_news and self.impact == "neutral" else BUMPS[IMPACTS.index(self.impact)]


def impact_of(*, keeps_the_promise: bool, promises_no_more: bool) -> Impact:
    return "breaking" if not keeps_the_promise else "neutral" if promises_no_more else "stricter"


def shown(value: Any) -> str:
    return "nothing" if value in (None, "") else shortened(json.dumps(value, ensure_ascii=False), 70)


def _shared_length(old: str, new: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))


def difference(old: Any, new: Any, path: str = "") -> str:
    """Describes how two plain values differ, at the innermost keys that do."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
        parts = [difference(old.get(key), new.get(key), f"{path}.{key}".lstrip(".")) for key in keys]
        return "; ".join(parts[:3]) + (f"; also {listed(keys[3:])}" if keys[3:] else "")
    place = f"{path} " if path else ""
    if isinstance(old, list) and isinstance(new, list):
        lost, gained = [item for item in old if item not in new], [item for item in new if item not in old]
        if len(lost) == len(gained) == 1 and isinstance(lost[0], dict):
            return difference(lost[0], gained[0], path)
        moves = [
            f"{verb} {listed(map(shown, items), 4)}" for verb, items in (("gains", gained), ("loses", lost)) if items
        ]
        return place + (" and ".join(moves) or "is in another order")
    if isinstance(old, str) and isinstance(new, str) and (start := _shared_length(old, new) - _LEAD) > _LEAD:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return f"{place}was {shown(old)}, is now {shown(new)}"
