"""Read the `schema` section into objects and fields."""

from collections import Counter
from collections.abc import Iterator

from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.model.date_formats import DateFormat, read_jdk_format
from lakepact.model.fields import TEMPORAL_TYPES, Field, Role, SchemaObject
from lakepact.model.servers import Server
from lakepact.model.settings import Settings
from lakepact.model.types import DOUBLE, parse_type

# Every company has its own words for what is secret, so any other is taken for one.
OPEN_CLASSIFICATIONS = ("public", "open", "internal", "general", "unclassified", "none")

_SUFFIXES: dict[Role, str] = {"item": "[]", "key": "{key}", "value": "{value}"}


def read_objects(schema: Node, settings: Settings, server: Server, *, is_v30: bool) -> Iterator[SchemaObject]:
    uses = Counter[str]()
    for node in schema.items:
        name = node.get("name").text
        uses[name] += 1
        physical_name = node.get("physicalName").text or name
        found = SchemaObject(
            name if uses[name] == 1 else f"{name}#{uses[name]}",
            physical_name,
            node,
            settings.within(node, "object"),
            server.target_of(physical_name),
        )
        found.fields = [_field(item, None, "member", found.settings, is_v30) for item in node.get("properties").items]
        for field in found.walk() if server.dialect == "postgres" else ():
            if field.node.get("physicalType").text.strip().lower() == "float":  # in a lake it has 32 bits
                field.physical_type = DOUBLE
        key = [field for field in found.walk() if field.node.get("primaryKey").value is True and not field.is_repeated]
        found.key = sorted(key, key=lambda field: field.node.get("primaryKeyPosition").number or 0)
        yield found


def _field(node: Node, parent: Field | None, role: Role, settings: Settings, is_v30: bool) -> Field:
    name = node.get("name").text if role == "member" else role
    logical_type, options = node.get("logicalType").text or None, node.get("logicalTypeOptions")
    physical_type = parse_type(node.get("physicalType").text)
    field = Field(
        path=parent.path + _SUFFIXES.get(role, f".{name}") if parent else name,
        name=name,
        column=node.get("physicalName").text or name,
        node=node,
        settings=settings.within(node, "property"),
        parent=parent,
        role=role,
        logical_type=logical_type,
        physical_type=physical_type if physical_type.is_of_the_lake else None,
        admits_timestamps=is_v30 and logical_type == "date",
        date_format=_date_format(options.get("format").text, logical_type),
        timezone=options.get("defaultTimezone").text or "UTC",
        is_sensitive=_is_sensitive(node, settings) or bool(parent and parent.is_sensitive),
    )
    field.children = [_field(child, field, as_role, field.settings, is_v30) for child, as_role in _children(node)]
    return field


def _is_sensitive(node: Node, settings: Settings) -> bool:
    open_ones = {
        word.strip().casefold() for word in ("", *OPEN_CLASSIFICATIONS, *settings.texts("openClassifications"))
    }
    return node.get("classification").text.strip().casefold() not in open_ones


def _children(node: Node) -> Iterator[tuple[Node, Role]]:
    members = node.get("properties").items
    yield from ((member, "member") for member in members)
    # An object's `required` list may name fields that it does not otherwise declare.
    declared = {member.get("name").text for member in members}
    for name in node.get("logicalTypeOptions").get("required").items:
        if name.text not in declared:
            yield Node({"name": name}, name.pointer, name.line), "member"
    if "items" in node.members:
        yield node.get("items"), "item"
    for role in ("key", "value"):
        if role in node.get("map").members:
            yield node.get("map").get(role), role


def _date_format(text: str, logical_type: str | None) -> DateFormat | str | None:
    if not text or logical_type is None or logical_type not in TEMPORAL_TYPES:
        return None
    try:
        return read_jdk_format(text, logical_type)
    except CannotRun as why:
        return str(why)
