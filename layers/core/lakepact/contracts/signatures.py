"""What a check measures, in a form that is equal between two documents when they mean the same."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING

from lakepact.contracts.checks import BreakingRows, Check, Duplicates, Offenders, QueryValue
from lakepact.contracts.fields import Field, SchemaObject
from lakepact.contracts.moments import read_moment
from lakepact.contracts.requirements import AllOf, Among, Bound, Present, Requirement
from lakepact.documents.node import exact_number

if TYPE_CHECKING:
    from lakepact.contracts.user_sql import UserSql


def parts_of(requirement: Requirement) -> Iterator[Requirement]:
    if isinstance(requirement, AllOf):
        for part in requirement.parts:
            yield from parts_of(part)
    else:
        yield requirement


def values_of(of: Field, texts: tuple[str, ...]) -> frozenset[Hashable]:
    """To a number, 1.5 and 1.50 are one value."""
    numbers = [exact_number(text) if of.logical_type in ("integer", "number") else None for text in texts]
    return frozenset(text if number is None else number for text, number in zip(texts, numbers, strict=True))


@dataclass(frozen=True)
class Signer:
    """Signs an object or a field by the name that it has in the later of two versions."""

    later: Mapping[Field | SchemaObject, Field | SchemaObject] = field(default_factory=dict)

    def check(self, check: Check) -> Hashable:
        return self.measure(check), frozenset(check.limits), check.severity

    def measure(self, check: Check) -> Hashable:
        match check.measure:
            case Offenders(of, requirement):
                return self.sign(of), frozenset(self.requirement(of, part) for part in parts_of(requirement))
            case Duplicates(key, nulls_offend, counts_every_copy, skips):
                return frozenset(map(self.sign, key)), nulls_offend, counts_every_copy, skips
            case BreakingRows(condition, _, skipped):
                return BreakingRows, self.sign(condition), self.sign(skipped)
            case QueryValue(query, _):
                return QueryValue, self.sign(query)
        return self.sign(check.measure)

    def requirement(self, of: Field, part: Requirement) -> Hashable:
        match part:
            case Among(values, wanted):
                return Among, values_of(of, values), wanted
            case Present(stand_ins):
                return Present, values_of(of, stand_ins)
            case Bound(comparison, limit):
                number = exact_number(limit)
                return Bound, comparison, (read_moment(limit, of.timezone) or limit) if number is None else number
        return self.sign(part)

    def sign(self, value: object) -> Hashable:
        if isinstance(value, Field | SchemaObject):
            named = self.later.get(value, value)
            return named.path if isinstance(named, Field) else named.name
        if isinstance(value, tuple):
            return tuple(map(self.sign, value))
        if hasattr(value, "trees"):  # to import its class would import sqlglot, which is slow
            return self._sql(value)  # type: ignore[arg-type]
        if is_dataclass(value):
            return type(value).__name__, *(self.sign(getattr(value, each.name)) for each in fields(value))
        return type(value), value

    def _sql(self, written: "UserSql") -> Hashable:
        from lakepact.contracts.user_sql import normal_form

        renamed = {
            old.column.lower(): new.column.lower()
            for old, new in self.later.items()
            if isinstance(old, Field) and isinstance(new, Field) and old.column != new.column
        }
        return normal_form(written, renamed), self.sign(written.objects)
