"""The `lakepact.*` custom properties. The nearest one wins: property, then object, then contract."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import punctuation
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from lakepact.documents.node import Node
from lakepact.errors import Diagnostic
from lakepact.words import did_you_mean, listed

Level = Literal["contract", "object", "property", "sla", "rule", "relationship"]
Grain = Literal["hour", "day", "week", "month"]

_FROM_DATAQ = ("schedule", "timezone", "maxAgeHours", "freshnessColumn")


def is_timezone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True


def is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


@dataclass(frozen=True)
class _Setting:
    levels: tuple[Level, ...]
    wants: str
    accepts: Callable[[Node], object]


def _is_flag(node: Node) -> bool:
    return node.text.lower() in ("true", "false")


def _is_separator(node: Node) -> bool:
    return len(node.text) == 1 and not node.text.isalnum() and node.text not in "+-"


def _is_quote(node: Node) -> bool:
    return node.text == "none" or (len(node.text) == 1 and node.text in punctuation)


def _is_share(node: Node) -> bool:
    return node.number is not None and 0 <= node.number <= 1


def _is_hours(node: Node) -> bool:
    return node.number is not None and 0 <= node.number <= 10**6


def _is_texts(node: Node) -> bool:
    return not node.members and all(item.is_scalar for item in node.items)


_OBJECTS: tuple[Level, ...] = ("contract", "object")
_COLUMNS: tuple[Level, ...] = ("contract", "object", "property")
SETTINGS = {
    "allowEmpty": _Setting(_OBJECTS, "true or false", _is_flag),
    "added": _Setting(("rule",), "true or false", _is_flag),
    "budget": _Setting(_OBJECTS, "a number of dollars", lambda node: node.number is not None and node.number > 0),
    "check": _Setting(("rule",), "the id of a clause", lambda node: node.text),
    "decimalSeparator": _Setting(_COLUMNS, "one character, such as ','", _is_separator),
    "encoding": _Setting(_OBJECTS, "an encoding, such as windows-1252", lambda node: is_encoding(node.text)),
    "extraColumns": _Setting(_OBJECTS, "allow, warn or fail", lambda node: node.text in ("allow", "warn", "fail")),
    "freshnessColumn": _Setting(_OBJECTS, "the name of a property", lambda node: node.text),
    "futureIsFresh": _Setting(_COLUMNS, "true or false", _is_flag),
    "grain": _Setting(_OBJECTS, "hour, day, week or month", lambda node: node.text in get_args(Grain)),
    "maxAgeHours": _Setting(_OBJECTS, "a number of hours", lambda node: node.number is not None and node.number >= 0),
    "maxQuarantined": _Setting(_OBJECTS, "a share from 0 to 1, such as 0.8", _is_share),
    "mayBeAbsent": _Setting(_COLUMNS, "true or false", _is_flag),
    "nullValues": _Setting(_COLUMNS, "a list of spellings, such as [NA]", _is_texts),
    "openClassifications": _Setting(_OBJECTS, "a list of classifications, such as [green]", _is_texts),
    "period": _Setting(_OBJECTS, "the name of a date or timestamp column", lambda node: node.text.strip()),
    "profile": _Setting(_OBJECTS, "true or false", _is_flag),
    "quote": _Setting(_OBJECTS, "none, or the quote character", _is_quote),
    "schedule": _Setting(_OBJECTS, "a cron expression", lambda node: node.is_scalar),
    "settleHours": _Setting(_OBJECTS, "a number of hours", _is_hours),
    "severity": _Setting((*_COLUMNS, "sla", "relationship"), "a severity, such as warn", lambda node: node.text),
    "sheet": _Setting(_OBJECTS, "the name of a sheet", lambda node: node.text.strip()),
    "suite": _Setting(("object",), "a map", lambda node: isinstance(node.value, dict)),
    "thousandsSeparator": _Setting(_COLUMNS, "one character, such as ','", _is_separator),
    "timezone": _Setting((*_OBJECTS, "sla", "rule"), "a zone such as Europe/Oslo", lambda node: is_timezone(node.text)),
    "valueSeverity": _Setting(_COLUMNS, "a severity, such as warn", lambda node: node.text),
    "viewers": _Setting(_OBJECTS, "a list of groups", _is_texts),
    "watch": _Setting(_OBJECTS, "true, false or a map", lambda node: _is_flag(node) or isinstance(node.value, dict)),
    "where": _Setting((*_OBJECTS, "relationship"), "a SQL row condition", lambda node: node.text.strip()),
}


def setting_name(custom_property: Node) -> str | None:
    prefix, _, name = custom_property.get("property").text.partition(".")
    return name if prefix.lower() == "lakepact" or (prefix == "dataq" and name in _FROM_DATAQ) else None


def settings_errors(node: Node) -> Iterator[Diagnostic]:
    """Looks everywhere, since a misspelt setting is a mistake even where the right one would do nothing."""
    seen = set()
    for custom in node.get("customProperties").items:
        name, written = setting_name(custom), custom.get("property")
        if name is None:
            continue
        if name not in SETTINGS:
            known = [f"lakepact.{setting}" for setting in SETTINGS]
            fix = did_you_mean(written.text, known, cutoff=0.75) or f"; the settings are {listed(known, 20)}"
            yield written.remark(f"{written.text} is not a setting{fix}")
        elif not SETTINGS[name].accepts(custom.get("value")):
            yield custom.get("value").remark(f"{written.text} must be {SETTINGS[name].wants}")
        elif written.text in seen:
            yield written.remark(f"{written.text} is given twice")
        seen.add(written.text)
    for child in [*node.members.values(), *node.items]:
        if not child.is_scalar:
            yield from settings_errors(child)


@dataclass(frozen=True)
class Settings:
    values: dict[str, Node]

    def within(self, node: Node, level: Level) -> "Settings":
        customs = node.get("customProperties").items
        ours_last = sorted(customs, key=lambda custom: not custom.get("property").text.startswith("dataq."))
        named = {name: custom.get("value") for custom in ours_last if (name := setting_name(custom))}
        own = {name: value for name, value in named.items() if level in SETTINGS[name].levels}
        # A nearer `severity` is for every clause, those about values too.
        inherited = {
            name: value for name, value in self.values.items() if name != "valueSeverity" or "severity" not in own
        }
        return Settings(inherited | own) if own else self

    @property
    def value_severity(self) -> str:
        """Of the clauses about a column's values, and not about whether it is there or how it is stored."""
        return self.text("valueSeverity") or self.text("severity")

    def text(self, name: str, default: str = "") -> str:
        return self.values[name].text if name in self.values else default

    def flag(self, name: str) -> bool:
        return self.text(name).lower() == "true"

    def texts(self, name: str) -> tuple[str, ...]:
        if name not in self.values:
            return ()
        node = self.values[name]
        # An unquoted NULL in a list of spellings is that word.
        return tuple(item.spelling or item.text for item in ([node] if node.is_scalar else node.items))
