"""What a single value must satisfy. Unless it says otherwise, a null satisfies every constraint."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from lakepact.documents.node import Node, exact_number
from lakepact.model.date_formats import DateFormat
from lakepact.model.fields import Field
from lakepact.model.patterns import Pattern
from lakepact.model.timestamps import read_moment
from lakepact.words import listed

Comparison = Literal["<", "<=", ">", ">=", "=", "<>"]

# Gives a field, an object, SQL or any value in a form that is equal between two versions of a contract.
Sign = Callable[[object], Hashable]

COMPARISON_WORDS: dict[str, str] = {
    "<": "less than",
    "<=": "at most",
    ">": "more than",
    ">=": "at least",
    "=": "exactly",
    "<>": "other than",
}


def literals(nodes: list[Node]) -> tuple[str, ...]:
    """Values stay text until the column's type is known: `007` is 7 to an integer and '007' to a string."""
    return tuple(node.text for node in nodes if node.is_scalar and node.value is not None)


@dataclass(frozen=True)
class NotNull:
    """Not null, nor one of the values that mean missing."""

    stand_ins: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"is never null{' or ' * bool(self.stand_ins)}{listed(map(repr, self.stand_ins))}"


@dataclass(frozen=True)
class IsNull:
    def __str__(self) -> str:
        return "is null"


@dataclass(frozen=True)
class Bound:
    comparison: Comparison
    limit: str

    def __str__(self) -> str:
        return f"is {COMPARISON_WORDS[self.comparison]} {self.limit}"


@dataclass(frozen=True)
class MultipleOf:
    step: Decimal

    def __str__(self) -> str:
        return f"is a multiple of {self.step:f}"


@dataclass(frozen=True)
class Size:
    comparison: Comparison
    limit: int
    of: Literal["characters", "items"]

    def __str__(self) -> str:
        return f"has {COMPARISON_WORDS[self.comparison]} {self.limit:,} {self.of[: -1 if self.limit == 1 else None]}"


@dataclass(frozen=True)
class Matches:
    patterns: tuple[Pattern, ...]
    how_many: Literal["all", "any", "none"] = "all"
    name: str | None = None  # of the format that the patterns stand for

    def __str__(self) -> str:
        if self.name:
            return f"is a valid {self.name}"
        sources = listed(pattern.source for pattern in self.patterns)
        if len(self.patterns) == 1:
            return f"{'does not match' if self.how_many == 'none' else 'matches'} {sources}"
        return f"matches {self.how_many} of {sources}"


@dataclass(frozen=True)
class AcceptedValues:
    values: tuple[str, ...]
    wanted: bool = True

    def __str__(self) -> str:
        return f"is {'one' if self.wanted else 'none'} of {listed(self.values)}"


@dataclass(frozen=True)
class UniqueItems:
    def __str__(self) -> str:
        return "holds no item twice"


@dataclass(frozen=True)
class WrittenAs:
    format: DateFormat

    def __str__(self) -> str:
        return f"is written as {self.format.name}"


@dataclass(frozen=True)
class ValidJson:
    def __str__(self) -> str:
        return "is valid JSON"


@dataclass(frozen=True)
class AllOf:
    parts: "tuple[Constraint, ...]"

    def __str__(self) -> str:
        return " and ".join(map(str, self.parts))


Constraint = (
    NotNull
    | IsNull
    | Bound
    | MultipleOf
    | Size
    | Matches
    | AcceptedValues
    | UniqueItems
    | WrittenAs
    | ValidJson
    | AllOf
)


def parts_of(constraint: Constraint) -> Iterator[Constraint]:
    if isinstance(constraint, AllOf):
        for part in constraint.parts:
            yield from parts_of(part)
    else:
        yield constraint


def values_of(of: Field, texts: tuple[str, ...]) -> frozenset[Hashable]:
    """To a number, 1.5 and 1.50 are one value."""
    numbers = [exact_number(text) if of.logical_type in ("integer", "number") else None for text in texts]
    return frozenset(text if number is None else number for text, number in zip(texts, numbers, strict=True))


def constraint_signature(constraint: Constraint, of: Field, sign: Sign) -> Hashable:
    """Equal for constraints that differ only in how their values are spelt or ordered."""
    match constraint:
        case AcceptedValues(values, wanted):
            return AcceptedValues, values_of(of, values), wanted
        case NotNull(stand_ins):
            return NotNull, values_of(of, stand_ins)
        case Bound(comparison, limit):
            number = exact_number(limit)
            return Bound, comparison, (read_moment(limit, of.timezone) or limit) if number is None else number
    return sign(constraint)
