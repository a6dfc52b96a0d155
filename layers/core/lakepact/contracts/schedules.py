"""Read the schedules of an object and of its rules. A cron that cannot be read is a warning, never a lost check."""

from lakepact.contracts.ledger import Ledger
from lakepact.documents.node import Node
from lakepact.model.fields import SchemaObject
from lakepact.model.schedules import Schedule, daily, read_schedule
from lakepact.model.settings import Settings


def suite_schedule(of: SchemaObject, contract_id: str, ledger: Ledger) -> Schedule:
    cron = of.settings.values.get("schedule", Node(None))
    written = _read(cron, of.settings, ledger, "the object is checked daily")
    return written or daily(f"{contract_id}/{of.name}", of.settings.text("timezone", "UTC"))


def own_schedule(node: Node, settings: Settings, ledger: Ledger) -> Schedule | None:
    return _read(node.get("schedule"), settings, ledger, "the check runs on its object's schedule")


def _read(cron: Node, settings: Settings, ledger: Ledger, instead: str) -> Schedule | None:
    if cron.value is None:
        return None
    try:
        return read_schedule(cron.text, settings.text("timezone", "UTC"))
    except ValueError as why:
        ledger.diagnostics.append(cron.remark(f"{cron.text!r} is not a Unix cron ({why}), so {instead}", "warning"))
        return None
