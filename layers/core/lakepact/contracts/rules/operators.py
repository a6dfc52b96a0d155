"""Read the operators of a rule, such as `mustBeLessThan`, and its unit."""

from typing import Literal

from lakepact.checks.check import Share, Threshold
from lakepact.checks.constraints import Comparison
from lakepact.contracts.rules.rule import amount
from lakepact.documents.node import Node
from lakepact.errors import CannotRun

OPERATORS: dict[str, Comparison | Literal["between", "not between"]] = {
    "mustBe": "=",
    "mustNotBe": "<>",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeGreaterThanOrEqualTo": ">=",  # the legacy specification's spelling
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
    "mustBeLessThanOrEqualTo": "<=",
    "mustBeBetween": "between",
    "mustNotBeBetween": "not between",
}
_PERCENT_UNITS = ("percent", "percentage", "%")
_ROW_UNITS = ("", "row", "rows", "count", "record", "records")


def read_thresholds(node: Node, share_of: Share | None = None) -> tuple[Threshold, ...]:
    thresholds = []
    for key, comparison in OPERATORS.items():
        if key in node.members:
            values = node.get(key).items if "between" in comparison else [node.get(key)]
            if len(values) != 1 + ("between" in comparison):
                raise CannotRun(f"{key} must list two numbers")
            thresholds.append(Threshold(comparison, tuple(sorted(map(amount, values))), share_of))
    return tuple(thresholds)


def is_in_percent(node: Node) -> bool:
    unit = node.get("unit").text.strip().lower()
    if unit not in _PERCENT_UNITS + _ROW_UNITS:
        raise CannotRun(f"the unit {unit!r} is neither rows nor percent")
    return unit in _PERCENT_UNITS
