"""Read `lakepact.period` and `lakepact.grain`. What the contract alone shows to be wrong is refused."""

from collections.abc import Sequence

from lakepact.checks.check import Check
from lakepact.checks.metrics import HasPeriod
from lakepact.contracts.ledger import Ledger, Precedence
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.settings import Settings
from lakepact.words import near_miss

_DATED = ("date", "timestamp")


def share_out_period(objects: Sequence[SchemaObject]) -> None:
    """A contract's own `lakepact.period` is for those of its objects that declare the column, if any does."""
    inheriting = [of for of in objects if of.settings.text("period") and not _is_own(of, "period")]
    lacking = [of for of in inheriting if not of.find(of.settings.text("period").strip())]
    for of in lacking if len(lacking) < len(inheriting) else ():
        of.settings = Settings({name: value for name, value in of.settings.values.items() if name != "period"})


def add_period(of: SchemaObject, ledger: Ledger, *, is_alone: bool) -> None:
    """A declared date needs no clause, as its own say whether the table has it. Only a run can tell of the rest."""
    field, values = of.period, of.settings.values
    written = values.get("period") or (values.get("grain") if field or is_alone or _is_own(of, "grain") else None)
    if written is None:
        return
    is_hourly = of.settings.text("grain") == "hour"
    if field and (why := _fault(of, field, is_hourly=is_hourly)):
        ledger.diagnostics.append(written.remark(f"{field.path} cannot be the period of {of.name}: {why}"))
    elif not (field and field.logical_type in _DATED) or (is_hourly and field.logical_type == "date"):
        check = Check(HasPeriod(), f"the rows of {of.name} fall into periods", "conformity")
        ledger.enforce(f"{of.name}:period", written, of, check, Precedence.OTHER)


def _fault(of: SchemaObject, field: Field, *, is_hourly: bool) -> str | None:
    if not field.node.members:
        near = near_miss(field.path, [other.path for other in of.walk() if other.logical_type in _DATED])
        return f"there is no such property; did you mean {near!r}?" if near else None
    if field.is_repeated:
        return "a row holds many of its values"
    if field.node.get("partitioned").value is True and field.logical_type in ("string", "integer", "date"):
        return None  # folders name dates as text or numbers, and may name the hour apart
    if field.logical_type not in (None, *_DATED):
        return f"it is of type {field.logical_type}, and a period needs a date or a timestamp"
    if is_hourly and field.logical_type == "date" and not field.admits_timestamps:
        return "it holds dates, and `lakepact.grain: hour` needs a timestamp"
    return None


def _is_own(of: SchemaObject, setting: str) -> bool:
    return setting in Settings({}).within(of.node, "object").values
