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


def part_changes(
    matching: Matching, old: Sequence[Element], new: Sequence[Element], holder: Change
) -> Iterator[Change]:
    """`holder` says what these are the parts of, should they only have changed places."""
    kept = [matching.later[each] for each in old if each in matching.later]
    is_kept = set(kept)
    if kept != [each for each in new if each in is_kept]:
        yield holder
    for each in new:
        if each not in is_kept:
            yield _added(matching, each)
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
        yield from part_changes(matching, children_of(before), children_of(after), reordered)


def _noun(part: Element) -> str:
    return "property" if isinstance(part, Field) else "object"


def _added(matching: Matching, part: Element) -> Change:
    inside = {*part.walk()} if isinstance(part, Field) else set()
    promises = [
        check.promise
        for entry in matching.new_entries
        if entry.owner in inside
        and (check := entry.clause.check)
        and not isinstance(check.metric, metrics.ColumnPresent | metrics.OfDeclaredType)
    ]
    message = f"the {_noun(part)} is added{', and ' * bool(promises)}{listed(promises, 4)}"
    return Change("stricter" if promises else "neutral", matching.scopes[part], message, None, part.node, is_news=True)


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
    was, now = (each.node.get("physicalType").text for each in (before, after))
    if was != now:
        old_type, new_type = parse_type(was), parse_type(now)
        impact = impact_of(
            keeps_the_promise=not was or old_type.admits(new_type), promises_no_more=new_type.admits(old_type)
        )
        yield impact, difference(was, now, "physicalType")
    if before.logical_type in TEMPORAL_TYPES and after.logical_type in TEMPORAL_TYPES:
        was, now = (each.node.get("logicalTypeOptions").get("format").text for each in (before, after))
        if was != now:
            is_the_same = after.logical_type == "date" and (was or _ISO_DATE) == (now or _ISO_DATE)
            yield "neutral" if is_the_same else "breaking", difference(was, now, "format")
        if before.timezone != after.timezone:
            is_the_same = len({re.sub("^Etc/", "", each.timezone) for each in (before, after)}) == 1
            yield "neutral" if is_the_same else "breaking", difference(before.timezone, after.timezone, "the time zone")


def _object_changes(matching: Matching, before: SchemaObject, after: SchemaObject) -> Iterator[tuple[Impact, str]]:
    if matching.signer.sign(before.slice) != Signer().sign(after.slice):
        was, now = (each.slice and each.slice.text for each in (before, after))
        yield "breaking" if now else "stricter", difference(was, now, "the slice that is checked")
    targets = [each.target for each in (before, after) if not isinstance(each.target, Unresolved)]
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
    was, now = (set(each.texts("nullValues")) for each in (old, new))
    if was != now:
        yield "stricter" if now < was else "breaking", difference(sorted(was), sorted(now), "how null is spelt")
    if after.logical_type in ("integer", "number"):
        for name, default in (("decimalSeparator", "."), ("thousandsSeparator", "")):
            if old.text(name, default) != (separator := new.text(name, default)):
                yield "breaking" if separator else "stricter", difference(old.text(name, default), separator, name)


def server_changes(old: Node, new: Node) -> Iterator[Change]:
    def whereabouts(server: Node) -> dict[str, Any]:
        return {key: each.text or each.plain() for key, each in server.members.items() if key not in _ABOUT_A_SERVER}

    unclaimed, names = list(new.items), {item.get("server").text for item in old.items}
    for before in old.items:
        name = before.get("server").text
        namesakes = [each for each in unclaimed if each.get("server").text == name]
        renamed = [
            each
            for each in unclaimed
            if each.get("server").text not in names and whereabouts(each) == whereabouts(before)
        ]
        if (after := next(iter(namesakes or renamed), None)) is None:
            yield Change("breaking", "contract:servers", f"the server {shown(name)} is removed", before, None)
            continue
        unclaimed.remove(after)
        if before.plain() != after.plain():
            impact: Impact = "neutral" if whereabouts(before) == whereabouts(after) else "breaking"
            yield Change(
                impact, "contract:servers", f"{name}: {difference(before.plain(), after.plain())}", before, after
            )
    for each in unclaimed:
        message = f"the server {shown(each.get('server').text)} is added"
        yield Change("neutral", "contract:servers", message, None, each, is_news=True)
