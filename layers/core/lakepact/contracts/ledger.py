"""The clause ledger: every part of a document is enforced, is metadata, or states why it is neither."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from lakepact.checks.check import Check
from lakepact.contracts.near_misses import asks_for_a_check, mistaken_key, mistaken_setting
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, Diagnostic, NotEnforced
from lakepact.model.fields import SchemaObject
from lakepact.model.settings import SETTINGS, Level, setting_name

Enforcement = Literal["enforced", "metadata", "not_enforced", "unverified", "disabled", "missing"]
UNCHECKED_PROMISES: tuple[Enforcement, ...] = ("not_enforced", "unverified")


class Precedence(IntEnum):
    """Which of two clauses with the same id keeps it. The other gets a number."""

    SCHEMA = 0
    RELATIONSHIP = 1
    RULE = 2
    OTHER = 3
    ADDED = 4


@dataclass(frozen=True)
class Clause:
    id: str
    pointer: str
    line: int
    enforcement: Enforcement
    reason: str | None = None
    check: Check | None = None
    object: SchemaObject | None = None  # that it checks; an unverified clause with none counts against every object
    covers: tuple[str, ...] = ()  # further parts of the document that the check enforces
    node: Node = field(default_factory=lambda: Node(None), compare=False, repr=False)  # what states it
    drifted: bool = False  # a suite file has overridden it; named as its JSON key is
    added: bool = False  # it is a suite file's own, and so are its pointer and its line
    snoozed_until: str | None = None

    @property
    def depends_on_storage(self) -> bool:
        """Such a clause is listed only once a run has found that it applies."""
        return self.check is not None and self.check.metric.depends_on_storage


class Ledger:
    def __init__(self) -> None:
        self._entries: list[tuple[Precedence, Clause]] = []
        self.diagnostics: list[Diagnostic] = []

    def enforce(
        self,
        clause_id: str,
        node: Node,
        of: SchemaObject,
        check: Check | Callable[[], Check],
        precedence: Precedence = Precedence.SCHEMA,
        covers: Iterable[Node] = (),
    ) -> Enforcement:
        """A check that cannot be built raises CannotRun, and is listed with that reason."""
        try:
            built = check() if callable(check) else check
            clause = Clause(clause_id, node.pointer, node.line, "enforced", check=built, object=of)
        except NotEnforced as why:
            clause = Clause(clause_id, node.pointer, node.line, "not_enforced", str(why))
        except CannotRun as why:
            clause = Clause(clause_id, node.pointer, node.line, "unverified", str(why), object=of)
        self._add(precedence, replace(clause, covers=tuple(cover.pointer for cover in covers)), node)
        return clause.enforcement

    def unverified(
        self,
        clause_id: str,
        node: Node,
        reason: str,
        precedence: Precedence = Precedence.OTHER,
        of: SchemaObject | None = None,
    ) -> None:
        self._add(precedence, Clause(clause_id, node.pointer, node.line, "unverified", reason, object=of), node)

    def not_enforced(self, clause_id: str, node: Node, reason: str, precedence: Precedence = Precedence.OTHER) -> None:
        self._add(precedence, Clause(clause_id, node.pointer, node.line, "not_enforced", reason), node)

    def metadata(self, clause_id: str, node: Node, reason: str | None = None) -> None:
        self._add(Precedence.OTHER, Clause(clause_id, node.pointer, node.line, "metadata", reason), node)

    def _add(self, precedence: Precedence, clause: Clause, node: Node) -> None:
        self._entries.append((precedence, replace(clause, node=node, added=precedence == Precedence.ADDED)))

    def rest(
        self, scope: str, node: Node, *, read: Collection[str], descriptive: Collection[str] = (), is_ours: bool = True
    ) -> None:
        """List the keys that no check took. In another tool's rule, no key is taken for a typo."""
        for key, member in node.members.items():
            if key in descriptive:
                self.metadata(f"{scope}:{key}", member)
            elif key in read:
                continue
            elif is_ours and (fix := mistaken_key(key, {*read, *descriptive})):
                self.unverified(f"{scope}:{key}", member, fix)
            else:
                self.not_enforced(f"{scope}:{key}", member, f"Lakepact does not know what {key!r} asks for here")

    def custom_properties(self, scope: str, node: Node, level: Level) -> None:
        customs = node.get("customProperties")
        if customs.value == []:
            self.metadata(f"{scope}:customProperties", customs)
        for custom in customs.items:
            clause_id, name = f"{scope}:{custom.get('property').text}", setting_name(custom)
            if name is None and (fix := mistaken_setting(custom.get("property").text)):
                self.unverified(clause_id, custom, fix)
            elif name is None:
                self.metadata(clause_id, custom)
            elif level in SETTINGS[name].levels:
                self.metadata(clause_id, custom, "a setting, which shapes other checks")
            else:
                reason = f"this setting applies only to: {' or '.join(SETTINGS[name].levels)}"
                (self.unverified if asks_for_a_check(name) else self.not_enforced)(clause_id, custom, reason)

    def clauses(self) -> list[Clause]:
        """In the order of the document, then those that were added, each with an id of its own."""
        taken = {clause.id for _, clause in self._entries}
        uses = Counter[str]()
        numbered = []
        for _, clause in sorted(self._entries, key=lambda entry: entry[0]):
            uses[clause.id] += 1
            while uses[clause.id] > 1 and f"{clause.id}#{uses[clause.id]}" in taken:
                uses[clause.id] += 1
            numbered.append(clause if uses[clause.id] == 1 else replace(clause, id=f"{clause.id}#{uses[clause.id]}"))
        return sorted(numbered, key=lambda clause: (clause.added, 0 if clause.added else clause.line))


def placed_in_object(clause: Clause, objects: Sequence[SchemaObject]) -> Clause:
    """An unverified clause holds back the object that its id names, or else every object."""
    if clause.enforcement != "unverified" or clause.object:
        return clause
    named = [of for of in objects if len(objects) == 1 or clause.id.startswith((f"{of.name}:", f"{of.name}."))]
    return replace(clause, object=named[0]) if len(named) == 1 else clause


def key_of(node: Node, *fallbacks: str, default: str) -> str:
    """What the id of a rule, a service level or a relationship ends with."""
    return next((text for key in ("id", "name", *fallbacks) if (text := node.get(key).text)), default)
