"""What a check measures, in a form that is equal between two documents when they mean the same."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass

from lakepact.checks.check import Check
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.user_sql import UserSql


@dataclass(frozen=True)
class Signer:
    """Signs an object or a field by the name that it has in the later of two versions."""

    later: Mapping[Field | SchemaObject, Field | SchemaObject] = field(default_factory=dict)

    def check(self, check: Check) -> Hashable:
        return self.metric(check), frozenset(check.thresholds), check.severity

    def metric(self, check: Check) -> Hashable:
        return check.metric.signature(self.sign), self.scope(check)

    def scope(self, check: Check) -> Hashable:
        """Which rows it judges, and in which groups."""
        return self.sign(check.where), frozenset(map(self.sign, check.group_by))

    def conditions(self, where: UserSql | None) -> list[Hashable]:
        """The sides of its ANDs."""
        from lakepact.contracts.rules.user_sql import sides_of  # sqlglot is slow to import

        return [*map(self.sign, sides_of(where, "trino"))] if where else []

    def sign(self, value: object) -> Hashable:
        if isinstance(value, Field | SchemaObject):
            named = self.later.get(value, value)
            return named.path if isinstance(named, Field) else named.name
        if isinstance(value, tuple):
            return tuple(map(self.sign, value))
        if isinstance(value, UserSql):
            return self._sql(value)
        if is_dataclass(value):
            return type(value).__name__, *(self.sign(getattr(value, field.name)) for field in fields(value))
        return type(value), value

    def _sql(self, written: UserSql) -> Hashable:
        from lakepact.contracts.rules.user_sql import normal_form  # sqlglot is slow to import

        renamed = {
            old.column.lower(): new.column.lower()
            for old, new in self.later.items()
            if isinstance(old, Field) and isinstance(new, Field) and old.column != new.column
        }
        return normal_form(written, renamed), self.sign(written.objects)
