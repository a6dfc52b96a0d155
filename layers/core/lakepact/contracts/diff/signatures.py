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
        return self.sign(check.where), self.group_keys(check)

    def group_keys(self, check: Check) -> frozenset[Hashable]:
        return frozenset((self.sign(key), _calendar_of(key)) for key in check.group_by)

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


def _calendar_of(key: Field) -> Hashable:
    """Grouping by the period's column groups by period, so a coarser grain is a weaker promise."""
    settings = key.settings
    named = settings.text("period").strip().lower()
    is_period = named in (key.path.lower(), key.column.lower()) if named else key.node.get("partitioned").value is True
    may_be_partition = not named and key.logical_type in ("date", "timestamp") and settings.text("grain")
    if not (is_period or may_be_partition):
        return None
    return settings.text("grain", "day"), key.logical_type != "date" and settings.text("timezone", "UTC")
