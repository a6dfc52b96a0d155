"""What a check measures, in a form that is equal between two documents when they mean the same."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING

from lakepact.checks.constraints import AcceptedValues, AllOf, Bound, Constraint, NotNull
from lakepact.checks.metrics import Check, Duplicates, FailingRows, Offenders, QueryValue
from lakepact.documents.node import exact_number
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.timestamps import read_moment

if TYPE_CHECKING:
    from lakepact.contracts.rules.user_sql import UserSql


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


@dataclass(frozen=True)
class Signer:
    """Signs an object or a field by the name that it has in the later of two versions."""

    later: Mapping[Field | SchemaObject, Field | SchemaObject] = field(default_factory=dict)

    def check(self, check: Check) -> Hashable:
        return self.metric(check), frozenset(check.thresholds), check.severity

    def metric(self, check: Check) -> Hashable:
        match check.metric:
            case Offenders(of, constraint):
                return self.sign(of), frozenset(self.constraint(of, part) for part in parts_of(constraint))
            case Duplicates(key, nulls_offend, counts_every_copy, skips):
                return frozenset(map(self.sign, key)), nulls_offend, counts_every_copy, skips
            case FailingRows(condition, _, skipped):
                return FailingRows, self.sign(condition), self.sign(skipped)
            case QueryValue(query, _):
                return QueryValue, self.sign(query)
        return self.sign(check.metric)

    def constraint(self, of: Field, part: Constraint) -> Hashable:
        match part:
            case AcceptedValues(values, wanted):
                return AcceptedValues, values_of(of, values), wanted
            case NotNull(stand_ins):
                return NotNull, values_of(of, stand_ins)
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
            return type(value).__name__, *(self.sign(getattr(value, field.name)) for field in fields(value))
        return type(value), value

    def _sql(self, written: "UserSql") -> Hashable:
        from lakepact.contracts.rules.user_sql import normal_form

        renamed = {
            old.column.lower(): new.column.lower()
            for old, new in self.later.items()
            if isinstance(old, Field) and isinstance(new, Field) and old.column != new.column
        }
        return normal_form(written, renamed), self.sign(written.objects)
