"""Which version of a contract is current: a function of the uploads and deletions so far, in their order.

Events repeat and arrive out of order, so nothing is decided when one arrives. The history is replayed instead.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Change = Literal["new", "unchanged", "restored", "replaced", "rolled_back", "refused"]


@dataclass(frozen=True)
class Claim:
    """Contracts and suite files share one set of ids. Products have their own."""

    id: str
    is_product: bool = False


@dataclass(frozen=True)
class Upload:
    """One S3 version of one file. It has no id if it is not a valid document."""

    key: str
    version_id: str
    at: str
    team: str
    id: str | None = None
    version: str = ""
    family: str = "unknown"
    fingerprint: str = ""
    raw_fingerprint: str = ""
    replaces: bool = False
    linked_to: str | None = None  # the contract that a suite file tunes

    @property
    def claim(self) -> Claim | None:
        return None if self.id is None else Claim(self.id, is_product=self.family == "odps")


@dataclass(frozen=True)
class Withdrawal:
    """The file was deleted, or now holds another contract."""

    key: str
    at: str


@dataclass(frozen=True)
class Decision:
    change: Change
    note: str = ""
    previous: Upload | None = None  # what was last current before it

    def __str__(self) -> str:
        return f"{self.change}:{self.note}"


@dataclass
class VersionState:
    owner: str | None = None
    current: Upload | None = None  # the upload that made the current content current; None once it is withdrawn
    decisions: dict[Upload, Decision] = field(default_factory=dict)
    steps: list[tuple[Upload, Decision]] = field(default_factory=list)  # each change of what is current
    _last: Upload | None = None  # like `current`, but a withdrawal does not clear it
    _stored: dict[str, Upload] = field(default_factory=dict)  # by version
    _holders: dict[str, Upload] = field(default_factory=dict)  # by file, oldest first: its last accepted upload

    def apply(self, event: Upload | Withdrawal) -> None:
        if isinstance(event, Withdrawal):
            self._holders.pop(event.key, None)
            if self.current and self.current.fingerprint not in {
                holder.fingerprint for holder in self._holders.values()
            }:
                self._fall_back(event)
            return
        decision = self.decisions[event] = replace(self._decide(event), previous=self._last)
        if decision.change != "refused":
            self._holders.pop(event.key, None)
            self.owner, self._holders[event.key] = event.team, event
            if decision.change in ("new", "replaced"):
                self._stored[event.version] = event
            if decision.change != "unchanged":
                self.current = self._last = event
                self.steps.append((event, decision))

    def _fall_back(self, withdrawal: Withdrawal) -> None:
        """To the latest upload that another file still holds, if there is one."""
        self.current = held = next(reversed(self._holders.values()), None)
        if held:
            self.steps.append((replace(held, at=withdrawal.at), Decision("rolled_back", previous=self._last)))
            self._last = self._stored[held.version] = held

    def _decide(self, upload: Upload) -> Decision:
        current, stored = self.current, self._stored.get(upload.version)
        if self.owner not in (None, upload.team):
            return Decision("refused", f"the id {upload.id!r} belongs to the team {self.owner}; choose another")
        if current and current.key != upload.key and (current.family == "custom") != (upload.family == "custom"):
            return Decision("refused", f"{current.key} has the same id; a suite file and a contract cannot share one")
        if current and (current.family, upload.family) == ("odcs", "datacontract"):
            return Decision("refused", f"the ODCS contract in {current.key} has the same id, and ODCS wins")
        outranks = stored is not None and (stored.family, upload.family) == ("datacontract", "odcs")
        conflict = ""
        if current and (current.family, upload.family) == ("datacontract", "odcs"):
            conflict = f"it takes the place of the legacy contract in {current.key}, which has the same id"
        if stored is None or (not upload.version and current is None and stored.fingerprint != upload.fingerprint):
            return Decision("new", conflict)
        if stored.fingerprint != upload.fingerprint:
            if not upload.version:  # a suite file has none, and a product need not
                return Decision("replaced")
            if upload.replaces or outranks:
                return Decision("replaced", conflict or f"it replaces what was stored as version {upload.version}")
            fix = "give this a new version, or upload it with the metadata replace=true"
            return Decision("refused", f"version {upload.version} is already stored with other content; {fix}")
        if current is None or current.fingerprint == upload.fingerprint:
            return Decision("unchanged" if current else "restored")
        return Decision("rolled_back", f"it rolls back from version {current.version} to {upload.version}")


def replay(events: Iterable[Upload | Withdrawal]) -> VersionState:
    version_state = VersionState()
    for event in events:
        version_state.apply(event)
    return version_state
