"""Relationships: every key must be found in its target."""

from collections.abc import Callable, Sequence
from functools import partial

from lakepact.checks.check import Check, severity_of
from lakepact.checks.metrics import Orphans
from lakepact.contracts.ledger import Ledger, Precedence, key_of
from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.settings import Settings
from lakepact.words import did_you_mean, listed

# From the file that a reference names to that contract's objects. Raises CannotRun if there is no such contract.
OtherContracts = Callable[[str], Sequence[SchemaObject]]

_Place = tuple[SchemaObject, Field]


def add_relationships(
    of: SchemaObject,
    objects: Sequence[SchemaObject],
    others: OtherContracts,
    narrowed: Callable[[Check, Node], Check],
    ledger: Ledger,
) -> None:
    """`narrowed` gives a check of this object with a `where`."""
    for owner in [None, *of.walk()]:
        scope = of.scope_of(owner)
        for node in (owner or of).node.get("relationships").items:
            clause_id = f"{scope}:{key_of(node, 'type', default='foreignKey')}"
            build = partial(_check, node, of, owner, partial(_places, objects=objects, others=others), narrowed)
            ledger.enforce(clause_id, node, of, build, Precedence.RELATIONSHIP)
            ledger.custom_properties(clause_id, node, "relationship")


def find_property(reference: str, objects: Sequence[SchemaObject]) -> _Place | None:
    """`object.property`. Names may hold dots themselves, so every object is tried."""
    names = [
        *((schema_object.name, schema_object) for schema_object in objects),
        *((schema_object.physical_name, schema_object) for schema_object in objects),
    ]
    for name, of in names:
        if reference.lower().startswith(f"{name.lower()}.") and (field := of.find(reference[len(name) + 1 :])):
            return of, field
    return None


def find_reference(reference: str, objects: Sequence[SchemaObject]) -> _Place | None:
    return find_property(reference, objects) or _find_by_ids(reference, objects)


def _check(
    node: Node,
    of: SchemaObject,
    owner: Field | None,
    places: Callable[[Node], list[_Place]],
    narrowed: Callable[[Check, Node], Check],
) -> Check:
    sources = [(of, owner)] if owner else places(node.get("from"))
    targets = places(node.get("to"))
    if len(sources) != len(targets):
        raise CannotRun(f"it leads from {len(sources)} properties to {len(targets)}")
    if {holder for holder, _ in sources} != {of}:
        raise CannotRun(f"`from` must name properties of {of.name}; move it to the object that holds the key")
    if len({holder for holder, _ in targets}) > 1:
        raise CannotRun("`to` names properties of more than one object")
    if len(sources) > 1 and any(field.is_repeated for _, field in [*sources, *targets]):
        raise CannotRun("a key of several properties cannot reach inside an array or a map")
    metric = Orphans(tuple(field for _, field in sources), targets[0][0], tuple(field for _, field in targets))
    target_names = listed(holder.scope_of(field) for holder, field in targets)
    promise = f"every {listed(field.path for field in metric.fields)} is found in {target_names}"
    own = Settings({}).within(node, "relationship")
    severity = severity_of(own.text("severity") or (owner or of).settings.value_severity)
    check = Check(metric, promise, "consistency", severity=severity)
    return narrowed(check, own.values["where"]) if "where" in own.values else check


def _places(node: Node, objects: Sequence[SchemaObject], others: OtherContracts) -> list[_Place]:
    places = []
    for item in node.items or [node]:
        file, _, reference = item.text.rpartition("#")
        candidates = others(file) if file else objects
        place = find_reference(reference, candidates)
        if place is None:
            known = [candidate.scope_of(field) for candidate in candidates for field in candidate.walk()]
            where = file or "this contract"
            raise CannotRun(f"{reference} names no property of {where}{did_you_mean(reference, known, 0.8)}")
        places.append(place)
    return places


def _find_by_ids(reference: str, objects: Sequence[SchemaObject]) -> _Place | None:
    """`schema/<id>/properties/<id>`, to any depth. A name will do where there is no id."""

    def is_named(node: Node, wanted: str) -> bool:
        return wanted == node.first_of("id", "name").text

    steps = reference.strip("/").split("/")
    if len(steps) < 4 or len(steps) % 2 or steps[0] != "schema" or set(steps[2::2]) != {"properties"}:
        return None
    found = next((schema_object for schema_object in objects if is_named(schema_object.node, steps[1])), None)
    field, candidates = None, found.fields if found else []
    for wanted in steps[3::2]:
        field = next((candidate for candidate in candidates if is_named(candidate.node, wanted)), None)
        children = field.children if field else []
        candidates = [inner for child in children for inner in (child.children if child.role == "item" else [child])]
    return (found, field) if found and field else None
