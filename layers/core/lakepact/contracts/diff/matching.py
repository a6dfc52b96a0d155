"""Match each object, property and clause of one version of a contract with its counterpart in another."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.signatures import Signer
from lakepact.contracts.ledger import Clause
from lakepact.model.fields import Field, SchemaObject

_MIN_SIMILARITY = 0.3

Element = SchemaObject | Field
_T = TypeVar("_T")
_OF_THE_SCHEMA = ("/schema/", "/models/", "/definitions/")


class _Pairs(Generic[_T]):
    """Pairs things off, by one test after another."""

    def __init__(self, old: Iterable[_T], new: Iterable[_T]) -> None:
        self.old, self.new = list(old), list(new)  # not yet paired
        self.found: list[tuple[_T, _T]] = []

    def by(self, key: Callable[[_T], Hashable]) -> None:
        """An empty key pairs with nothing. Equal ones pair in their order."""
        waiting = defaultdict[Hashable, list[_T]](list)
        for item in reversed(self.new):
            waiting[key(item)].append(item)
        self.add([(item, waiting[own].pop()) for item in self.old if (own := key(item)) and waiting[own]])

    def add(self, pairs: Sequence[tuple[_T, _T]]) -> None:
        self.found += pairs
        taken = {id(item) for pair in pairs for item in pair}
        self.old, self.new = ([item for item in side if id(item) not in taken] for side in (self.old, self.new))


@dataclass(frozen=True, eq=False)
class Entry:
    """A clause, with its id taken apart. What is named here is named as in the later version."""

    clause: Clause
    owner: Element | None  # None for the contract's own, and for service levels
    scope: str
    key: str  # without the number of a repeat
    metric: Hashable
    check: Hashable

    @cached_property
    def content(self) -> str:
        return json.dumps(self.clause.node.plain(), sort_keys=True, ensure_ascii=False)


class Matching:
    def __init__(self, old: Contract, new: Contract) -> None:
        self.later: dict[Element, Element] = {}
        self._match_elements([suite.object for suite in old.suites], [suite.object for suite in new.suites])
        self.scopes = {
            owner or suite.object: suite.object.scope_of(owner)
            for suite in [*old.suites, *new.suites]
            for owner in [None, *suite.object.walk()]
        }
        self.signer, surviving = Signer(self.later), {None, *self.later, *self.later.values()}
        self.old_entries, self.new_entries = self._entries(old, self.signer), self._entries(new, Signer())
        clauses = _Pairs(
            *([entry for entry in side if entry.owner in surviving] for side in (self.old_entries, self.new_entries))
        )
        _match_clauses(clauses)
        self.pairs, self.removed, self.added = clauses.found, clauses.old, clauses.new

    def _match_elements(self, old: Sequence[Element], new: Sequence[Element]) -> None:
        pairs = _Pairs(old, new)
        pairs.by(lambda element: element.node.get("id").text)
        pairs.by(lambda element: (element.name, isinstance(element, Field) and element.role))
        pairs.by(lambda element: stored_name(element).lower())
        for before, after in pairs.found:
            self.later[before] = after
            self._match_elements(children_of(before), children_of(after))

    def _entries(self, contract: Contract, signer: Signer) -> list[Entry]:
        entries = []
        for clause, owner, own_scope, numbered_key in placed_clauses(contract):
            key = re.sub("#[0-9]+$", "", numbered_key)
            scope = self.scopes[signer.later.get(owner, owner)] if owner else own_scope
            of = signer.sign(clause.object)
            metric, check = (clause.check and (of, sign(clause.check)) for sign in (signer.metric, signer.check))
            entries.append(Entry(clause, owner, scope, key, metric, check))
        return entries


@dataclass(frozen=True)
class Renames:
    clauses: dict[str, str] = field(default_factory=dict)  # each check that lives on, changed or not
    suites: dict[str, str] = field(default_factory=dict)  # only those whose old name is no longer in use

    @staticmethod
    def between(old: Contract, new: Contract) -> "Renames":
        pairs = [(before.clause, after.clause) for before, after in Matching(old, new).pairs]
        clauses = {before.id: after.id for before, after in pairs if before.check and after.check}
        objects_by_clause = {key: suite.name for suite in new.suites for key in suite.checks}
        gone = [suite for suite in old.suites if suite.name not in {suite.name for suite in new.suites}]
        moves = ((suite.name, clauses.get(key)) for suite in gone for key in suite.checks)
        return Renames(clauses, {name: objects_by_clause[key] for name, key in moves if key in objects_by_clause})


def children_of(element: Element) -> list[Field]:
    return element.children if isinstance(element, Field) else element.fields


def stored_name(element: Element) -> str:
    return element.column if isinstance(element, Field) else element.physical_name


def placed_clauses(contract: Contract) -> Iterator[tuple[Clause, Element | None, str, str]]:
    """Each clause, with the object or property that it belongs to, if any, and the two halves of its id."""
    owners: dict[str, Element] = {}
    for of in [suite.object for suite in contract.suites]:
        for member in [None, *of.walk()]:
            owners.setdefault(of.scope_of(member), member or of)
    for clause in contract.clauses:
        scope, owner = _scope_of(clause, owners)
        yield clause, owner, scope, clause.id[len(scope) + 1 :]


def _scope_of(clause: Clause, owners: dict[str, Element]) -> tuple[str, Element | None]:
    """Names may hold colons, and an object may be called `contract`."""
    first = clause.id.partition(":")[0]
    if first not in ("contract", "sla") or clause.added or clause.pointer.startswith(_OF_THE_SCHEMA):
        for colon in reversed([*re.finditer(":", clause.id)]):
            if owner := owners.get(clause.id[: colon.start()]):
                return clause.id[: colon.start()], owner
    return first, None


def _match_clauses(pairs: _Pairs[Entry]) -> None:
    def is_named(entry: Entry) -> bool:
        node = entry.clause.node
        return not node.members or bool(node.first_of("id", "name").text)

    same_id = defaultdict[tuple[str, str], list[Entry]](list)
    for entry in [*pairs.old, *pairs.new]:
        same_id[entry.scope, entry.key].append(entry)
    pairs.by(lambda entry: entry.check and (entry.scope, entry.key, entry.check))
    pairs.by(lambda entry: (entry.scope, entry.key, entry.content))
    pairs.by(lambda entry: entry.metric and (entry.scope, entry.key, entry.metric))
    pairs.by(lambda entry: is_named(entry) and len(same_id[entry.scope, entry.key]) == 2 and (entry.scope, entry.key))
    # It has been given an id or another name, or has moved.
    pairs.by(lambda entry: entry.check)
    pairs.by(lambda entry: entry.metric)
    old, new = set(pairs.old), set(pairs.new)
    pairs.add([pair for group in same_id.values() for pair in _most_alike(group, old, new)])


def _most_alike(same_id: list[Entry], all_old: set[Entry], all_new: set[Entry]) -> list[tuple[Entry, Entry]]:
    """Pairs changed clauses that share an id, by the words that tell them apart."""
    old, new = ([entry for entry in same_id if entry in side] for side in (all_old, all_new))
    if len(same_id) == 2 or not (old and new):
        return [*zip(old, new, strict=False)]
    words = {entry: set(re.findall(r"\w+", entry.content.lower())) for entry in same_id}
    common = set.intersection(*words.values())

    def similarity(pair: tuple[Entry, Entry]) -> float:
        before, after = (words[entry] - common for entry in pair)
        return len(before & after) / (len(before | after) or 1) if before or after else 1

    found: dict[Entry, Entry] = {}
    for before, after in sorted([(one, other) for one in old for other in new], key=similarity, reverse=True):
        if before not in found and after not in found.values() and similarity((before, after)) >= _MIN_SIMILARITY:
            found[before] = after
    return [*found.items()]
