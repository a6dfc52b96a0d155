"""Enforce data contracts. The names in `__all__` are the public interface; every module is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lakepact.errors import CheckFailed, LakepactError, Refused

if TYPE_CHECKING:
    from lakepact.api import check, gate, init
    from lakepact.gate.result import GateResult
    from lakepact.results.reports import CheckResult
    from lakepact.results.verdicts import ClauseResult

__version__ = "0.2.0"
__all__ = [
    "CheckFailed",
    "CheckResult",
    "ClauseResult",
    "GateResult",
    "LakepactError",
    "Refused",
    "check",
    "gate",
    "init",
]

_HOMES = {"check": "api", "gate": "api", "init": "api", "GateResult": "gate.result"}
_HOMES |= {"CheckResult": "results.reports", "ClauseResult": "results.verdicts"}

# `lakepact.gate` is the function. Python gives a package that name only when it first imports it.
import_module("lakepact.gate")
globals().pop("gate", None)


def __getattr__(name: str) -> Any:
    """On first use, since a Lambda with no DuckDB layer imports this package too."""
    if name not in _HOMES:
        raise AttributeError(f"module 'lakepact' has no attribute {name!r}")
    return getattr(import_module(f"lakepact.{_HOMES[name]}"), name)
