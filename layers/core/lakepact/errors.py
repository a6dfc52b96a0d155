"""The errors that Lakepact raises on purpose. Anything else that escapes is a bug."""

from dataclasses import dataclass
from typing import Literal


class LakepactError(Exception):
    """The base of every error that Lakepact raises."""


@dataclass(frozen=True)
class Diagnostic:
    """A remark about one place in a document, or about the call if it has no line."""

    message: str
    line: int | None = None
    path: str = ""
    level: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.line and f"line {self.line}", self.path) if part)
        return f"{place}: {self.message}" if place else self.message


class Refused(LakepactError):
    """The contract, or the call, cannot be accepted. Nothing was checked."""

    def __init__(self, *diagnostics: Diagnostic | str) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = [
            Diagnostic(diagnostic) if isinstance(diagnostic, str) else diagnostic for diagnostic in diagnostics
        ]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CheckFailed(LakepactError):
    """The data breaks the contract, or could not be verified."""


class CannotRun(LakepactError):
    """A clause cannot be turned into a check, so it is unverified on any data. The message is the ledger's reason."""


class NotEnforced(CannotRun):
    """A clause asks nothing of Lakepact: it is prose, no query can prove it, or it is another tool's rule."""


class CannotVerify(LakepactError):
    """A check cannot be measured on this data. The message is the result's reason."""


class Unavailable(LakepactError):
    """A service is busy or out of reach. The same run may well work later."""
