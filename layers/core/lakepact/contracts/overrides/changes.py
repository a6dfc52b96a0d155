"""What suite files changed in a contract, and which of their edits did not apply, each with its file and line."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Struct

from lakepact.contracts.ledger import Clause
from lakepact.records import Count, doc

Setting = Literal["threshold", "severity", "disabled", "snoozedUntil", "target", "accepted"]
SuiteFile = Annotated[str | None, doc("The suite file. Null if it is the contract's own `lakepact.suite`.")]


class Override(Struct, frozen=True, kw_only=True):
    """One setting of a clause that a suite file has changed."""

    clause: str
    setting: Setting
    was: Annotated[str | None, doc("What the contract says.")]
    now: str
    reason: str | None
    file: SuiteFile
    line: Count


class UnappliedEdit(Struct, frozen=True, kw_only=True):
    """A part of a suite file that does not fit the contract."""

    clause: Annotated[str, doc("As the suite file names it.")]
    reason: str
    file: SuiteFile
    line: Count


def changed_settings(before: Clause, after: Clause) -> Iterator[tuple[Setting, str | None, str]]:
    """Each setting that differs, with its value before and after."""
    old, new = _settings(before), _settings(after)
    return ((setting, old.get(setting), now) for setting, now in new.items() if old.get(setting) != now)


def _settings(clause: Clause) -> dict[Setting, str]:
    settings: dict[Setting, str] = {}
    if check := clause.check:
        settings["threshold"] = " and ".join(map(str, check.thresholds))
        settings["severity"] = check.severity
        if check.acceptance:
            settings["accepted"] = str(check.acceptance)
    if clause.enforcement == "disabled":
        settings["disabled"] = "true"
    if clause.snoozed_until:
        settings["snoozedUntil"] = clause.snoozed_until
    return settings
