"""A key and its target hold the same values, so a relationship passes sensitivity on."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from lakepact.contracts.relationships import OtherContracts, find_reference
from lakepact.errors import CannotRun
from lakepact.model.fields import Field, SchemaObject

_Link = tuple[Field, Field | None]  # a key, and its target if that can be found


def pass_on_sensitivity(objects: Sequence[SchemaObject], others: OtherContracts) -> None:
    """A key to a sensitive column is sensitive, whatever it says. In the other direction, or where the target cannot
    be found, an open classification stands: a person's country may be secret while the list of countries is not.
    """
    links = list(_links(objects, others))
    while newly_sensitive := [field for link in links for field in _exposed(*link) if not field.is_sensitive]:
        for field in newly_sensitive:
            for part in field.walk():
                part.is_sensitive = True


def _exposed(key: Field, target: Field | None) -> list[Field]:
    if target is None:
        return [] if _is_classified(key) else [key]
    if target.is_sensitive:
        return [key]
    return [target] if key.is_sensitive and not _is_classified(target) else []


def _is_classified(field: Field) -> bool:
    return any(part.node.get("classification").text.strip() for part in field.lineage)


def _links(objects: Sequence[SchemaObject], others: OtherContracts) -> Iterator[_Link]:
    """Those of this contract, and of others as far as they lead. A third contract is read only if a chain goes on."""
    contracts, followed = {"": objects}, set[tuple[Field, str]]()
    pending = [("", key, reference) for key, reference in _references(objects)]
    while pending:
        file, key, reference = pending.pop()
        if (key, reference) in followed:
            continue
        followed.add((key, reference))
        named_file, _, name = reference.rpartition("#")
        if named_file:
            is_url = "://" in named_file
            file = named_file if is_url else posixpath.normpath(posixpath.join(posixpath.dirname(file), named_file))
        if file not in contracts:
            contracts[file] = ()
            with suppress(CannotRun):  # the relationship's own clause says why
                contracts[file] = others(file)
        place = find_reference(name, contracts[file])
        target = place[1] if place else None
        yield key, target
        if file:
            theirs = _references(contracts[file])
            pending += [(file, field, to) for field, to in theirs if field is target or not to.rpartition("#")[0]]


def _references(objects: Sequence[SchemaObject]) -> Iterator[tuple[Field, str]]:
    """Each part of each key, with what it refers to. Parts that cannot be paired may refer to any of the targets."""
    for of in objects:
        for owner in [None, *of.walk()]:
            for node in (owner or of).node.get("relationships").items:
                sources, targets = ([part.text for part in end.items or [end]] for end in map(node.get, ("from", "to")))
                places = [find_reference(source.rpartition("#")[2], objects) for source in sources]
                keys = [owner] if owner else [place[1] if place else None for place in places]
                pairs = zip(keys, targets, strict=True) if len(keys) == len(targets) else product(keys, targets)
                yield from ((key, target) for key, target in pairs if key)
