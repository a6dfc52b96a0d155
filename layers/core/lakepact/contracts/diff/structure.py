"""Changes to what there is and how it is stored: objects, properties, their names and types, and servers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from lakepact.checks import metrics
from lakepact.contracts.diff.change import Change, Impact, difference, impact_of, shown
from lakepact.contracts.diff.matching import Element, Matching, children_of, stored_name
from lakepact.contracts.diff.signatures import Signer
from lakepact.documents.node import Node
from lakepact.model.fields import TEMPORAL_TYPES, Field, SchemaObject
from lakepact.model.targets import Unresolved
from lakepact.model.types import parse_type
from lakepact.words import listed

# Those of a server that do not say where the data is.
_ABOUT_A_SERVER = {"id", "server", "description", "environment", "roles", "customProperties", "stagingDir", "workgroup"}
_ISO_DATE = "yyyy-MM-dd"


def element_changes(
    matching: Matching, old: Sequence[Element], new: Sequence[Element], if_reordered: Change
) -> Iterator[Change]:
    """`if_reordered` is the change to report if the elements are in another order."""
    surviving = [matching.later[element] for element in old if element in matching.later]
    in_both = set(surviving)
    if surviving != [element for element in new if element in in_both]:
        yield if_reordered
    for element in new:
        if element not in in_both:
            yield _added(matching, element)
    for before in old:
        if (after := matching.later.get(before)) is None:
            yield Change("breaking", matching.scopes[before], f"the {_noun(before)} is removed", before.node, None)
            continue
        subject = matching.scopes[after]
        yield from _name_changes(matching.scopes[before], subject, before, after)
        found: Iterator[tuple[Impact, str]] = iter(())
        if isinstance(before, Field) and isinstance(after, Field):
            found = _field_changes(before, after)
        elif isinstance(before, SchemaObject) and isinstance(after, SchemaObject):
            found = _object_changes(matching, before, after)
        yield from (Change(impact, subject, message, before.node, after.node) for impact, message in found)
        reordered = Change("neutral", subject, "its properties are in another order", before.node, after.node)
        yield from element_changes(matching, children_of(before), children_of(after), reordered)


def _noun(element: Element) -> str:
    return "property" if isinstance(element, Field) else "object"


def _added(matching: Matching, element: Element) -> Change:
    inside = {*element.walk()} if isinstance(element, Field) else set()
    promises = [
        check.promise
        for entry in matching.new_entries
        if entry.owner in inside
        and (check := entry.clause.check)
        and not isinstance(check.metric, metrics.ColumnPresent | metrics.OfDeclaredType)
    ]
    message = f"the {_noun(element)} is added{', and ' * bool(promises)}{listed(promises, 4)}"
    return Change(
        "stricter" if promises else "neutral", matching.scopes[element], message, None, element.node, is_news=True
    )


def _name_changes(old_scope: str, subject: str, before: Element, after: Element) -> Iterator[Change]:
    is_renamed = before.name != after.name
    was, now = stored_name(before), stored_name(after)
    is_moved = was.lower() != now.lower() or ("://" in was and was != now)
    if isinstance(before, SchemaObject) and isinstance(after, SchemaObject):
        is_one_table = before.target.table_name is not None and str(before.target) == str(after.target)
        is_moved = is_moved and not is_one_table
    if is_moved:
        stored_as = "column" if isinstance(before, Field) else "table"
        message = f"{f'it was {old_scope}, and ' * is_renamed}the {stored_as} {was} is now {now}"
        yield Change("breaking", subject, message, before.node, after.node, is_rename=True)
    elif is_renamed:
        message = f"it was {old_scope}, and is still stored as {now}"
        yield Change("neutral", subject, message, before.node, after.node, is_rename=True)


def _field_changes(before: Field, after: Field) -> Iterator[tuple[Impact, str]]:
    was, now = before.logical_type, after.logical_type
    if was != now:
        is_told_apart = before.admits_timestamps and now == "timestamp" and str(before.physical_type) != "date"
        yield "stricter" if was is None or is_told_apart else "breaking", difference(was, now, "logicalType")
    was, now = (field.node.get("physicalType").text for field in (before, after))
    if was != now:
        old_type, new_type = parse_type(was), parse_type(now)
        impact = impact_of(
            keeps_the_promise=not was or old_type.admits(new_type), promises_no_more=new_type.admits(old_type)
        )
        yield impact, difference(was, now, "physicalType")
    if before.logical_type in TEMPORAL_TYPES and after.logical_type in TEMPORAL_TYPES:
        was, now = (field.node.get("logicalTypeOptions").get("format").text for field in (before, after))
        if was != now:
            is_the_same = after.logical_type == "date" and (was or _ISO_DATE) == (now or _ISO_DATE)
            yield "neutral" if is_the_same else "breaking", difference(was, now, "format")
        if before.timezone != after.timezone:
            is_the_same = len({re.sub("^Etc/", "", field.timezone) for field in (before, after)}) == 1
            yield "neutral" if is_the_same else "breaking", difference(before.timezone, after.timezone, "the time zone")


def _object_changes(matching: Matching, before: SchemaObject, after: SchemaObject) -> Iterator[tuple[Impact, str]]:
    if matching.signer.sign(before.slice) != Signer().sign(after.slice):
        was, now = (side.slice and side.slice.text for side in (before, after))
        yield "breaking" if now else "stricter", difference(was, now, "the slice that is checked")
    targets = [side.target for side in (before, after) if not isinstance(side.target, Unresolved)]
    if (before.declared_target or after.declared_target) and len({*map(str, targets)}) == 2:
        yield "breaking", f"it was checked at {before.target}, and is now at {after.target}"
    affected = defaultdict[tuple[Impact, str], list[str]](list)
    for field in before.walk():
        if isinstance(later := matching.later.get(field), Field):
            for change in _reading_changes(field, later):
                affected[change].append(later.path)
    yield from ((impact, f"{message}, for {listed(paths, 4)}") for (impact, message), paths in affected.items())


def _reading_changes(before: Field, after: Field) -> Iterator[tuple[Impact, str]]:
    """By the settings that are in force for the field, wherever they are written."""
    old, new = before.settings, after.settings
    if old.flag("mayBeAbsent") != new.flag("mayBeAbsent"):
        yield (
            ("breaking", "a column may now be absent")
            if new.flag("mayBeAbsent")
            else ("stricter", "a column must now be there")
        )
    was, now = (set(settings.texts("nullValues")) for settings in (old, new))
    if was != now:
        yield "stricter" if now < was else "breaking", difference(sorted(was), sorted(now), "how null is spelt")
    if after.logical_type in ("integer", "number"):
        for name, default in (("decimalSeparator", "."), ("thousandsSeparator", "")):
            if old.text(name, default) != (separator := new.text(name, default)):
                yield "breaking" if separator else "stricter", difference(old.text(name, default), separator, name)


def server_changes(old: Node, new: Node) -> Iterator[Change]:
    def location(server: Node) -> dict[str, Any]:
        return {key: value.text or value.plain() for key, value in server.members.items() if key not in _ABOUT_A_SERVER}

    unmatched, names = list(new.items), {item.get("server").text for item in old.items}
    for before in old.items:
        name = before.get("server").text
        same_name = [server for server in unmatched if server.get("server").text == name]
        renamed = [
            server
            for server in unmatched
            if server.get("server").text not in names and location(server) == location(before)
        ]
        if (after := next(iter(same_name or renamed), None)) is None:
            yield Change("breaking", "contract:servers", f"the server {shown(name)} is removed", before, None)
            continue
        unmatched.remove(after)
        if before.plain() != after.plain():
            impact: Impact = "neutral" if location(before) == location(after) else "breaking"
            yield Change(
                impact, "contract:servers", f"{name}: {difference(before.plain(), after.plain())}", before, after
            )
    for added in unmatched:
        message = f"the server {shown(added.get('server').text)} is added"
        yield Change("neutral", "contract:servers", message, None, added, is_news=True)
