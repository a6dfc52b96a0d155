"""Find the object or property that a suite file names, after a new version of the contract has renamed it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from lakepact.model.fields import Field, SchemaObject

# From each name that a version has for an object or a property, such as `orders.email`, to its name now.
_Names = dict[str, str]
_Part = TypeVar("_Part", Field, SchemaObject)


class FormerNames:
    def __init__(self, objects: Sequence[SchemaObject], versions: Iterable[Sequence[SchemaObject]]) -> None:
        """`versions` begins with the one that the file was written for. The others are read only if need be."""
        tables = (dict(_names_now(version, objects)) for version in versions)
        own = {of.scope_of(field): of.scope_of(field) for of in objects for field in [None, *of.walk()]}
        # The version that it was written for comes first, since an old name may have gone to another property.
        self._unread = chain(islice(tables, 1), [own], tables, [dict(_by_ids(objects))])
        self._read: list[_Names] = []

    def scope(self, written: str) -> str:
        return next((names[written] for names in self._tables() if written in names), written)

    def clause_id(self, written: str) -> str:
        colons = [at for at, char in enumerate(written) if char == ":"]  # names may hold colons too
        if written.startswith(("sla:", "contract:")):
            return written
        for names in self._tables():
            for at in reversed(colons):
                if written[:at] in names:
                    return names[written[:at]] + written[at:]
        return written

    def property_path(self, object_now: str, written_clause_id: str, written: str) -> str:
        """Of a property of the object that the clause belongs to."""
        ends = (at for at, char in enumerate(written_clause_id) if char in ".:")
        objects = (name for at in ends if self.scope(name := written_clause_id[:at]) == object_now)
        was = f"{next(objects, object_now)}.{written}"
        return written if (now := self.scope(was)) == was else now.removeprefix(f"{object_now}.")

    def _tables(self) -> Iterator[_Names]:
        yield from self._read
        for names in self._unread:
            self._read.append(names)
            yield names


def _names_now(old: Sequence[SchemaObject], new: Sequence[SchemaObject]) -> Iterator[tuple[str, str]]:
    for before, after in _paired(old, new):
        yield before.name, after.name
        for was, now in _same_fields(before.fields, after.fields):
            yield before.scope_of(was), after.scope_of(now)


def _same_fields(old: Sequence[Field], new: Sequence[Field]) -> Iterator[tuple[Field, Field]]:
    for before, after in _paired(old, new):
        yield before, after
        yield from _same_fields(before.children, after.children)


def _paired(old: Sequence[_Part], new: Sequence[_Part]) -> Iterator[tuple[_Part, _Part]]:
    by_id = {own_id: part for part in reversed(new) if (own_id := part.node.get("id").text)}
    by_name = {part.name: part for part in new}
    for before in old:
        if after := by_id.get(before.node.get("id").text) or by_name.get(before.name):
            yield before, after


def _by_ids(objects: Sequence[SchemaObject]) -> Iterator[tuple[str, str]]:
    """With no earlier version at hand, a name that has gone may live on as an ODCS id."""
    for of in objects:
        for name in dict.fromkeys(filter(None, [of.name, of.node.get("id").text])):
            yield name, of.name
            for field in of.walk():
                yield f"{name}.{field.path}", of.scope_of(field)
                if field.role == "member" and (own_id := field.node.get("id").text):
                    start = field.path.removesuffix(field.name)
                    for inner in field.walk():
                        yield f"{name}.{start}{own_id}{inner.path[len(field.path) :]}", of.scope_of(inner)
