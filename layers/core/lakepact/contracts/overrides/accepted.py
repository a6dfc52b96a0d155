"""A clause's `accepted` in a suite file: read it, and write it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from lakepact.checks.acceptance import MAX_LISTED, Acceptance, Identification, Offender
from lakepact.checks.check import Check
from lakepact.documents.node import Node, placed
from lakepact.errors import CannotRun, Diagnostic
from lakepact.formats import Json
from lakepact.model.fields import SchemaObject
from lakepact.model.timestamps import iso, read_moment
from lakepact.words import listed

_AGAIN = "run `lakepact accept` again"


def accepted_errors(accepted: Node) -> Iterator[Diagnostic]:
    """Beyond what the suite file's schema finds."""
    until, width = accepted.get("until"), len(accepted.get("key").items)
    if read_moment(until.text) is None:
        yield until.remark(f"{until.text!r} is not an ISO 8601 date; write it like 2026-07-01")
    groups = accepted.get("offenders").items
    rows = [row for group in groups for row in (*group.get("keys").items, *group.get("digests").items)]
    if len(rows) > MAX_LISTED:
        yield accepted.get("offenders").remark(f"at most {MAX_LISTED:,} offenders can be listed; {_AGAIN}")
    for group in groups:
        if "count" in group.members and (rows or width or "period" not in accepted.members):
            yield group.get("count").remark("a count needs `period`, and does not go with keys or digests")
        if odd := next((key for key in group.get("keys").items if len(_key(key)) != width), None):
            yield odd.remark(f"a key needs one value for each of the {width} properties in `key`")


def why_not_acceptable(clause_id: str, check: Check) -> str | None:
    if not check.metric.counts_rows:
        return f"{clause_id} does not count offending rows, so it has none to accept"
    if not all(threshold.holds(Fraction(0)) for threshold in check.thresholds):
        return f"{clause_id} would be broken even with no offenders, so accepting them cannot satisfy it"
    return None


def with_acceptance(clause_id: str, check: Check, of: SchemaObject, accepted: Node) -> Check:
    """Raises CannotRun if the offenders were recorded in a way that no longer fits."""
    if why := why_not_acceptable(clause_id, check):
        raise CannotRun(why)
    key = tuple(item.text for item in accepted.get("key").items)
    if key and key != (now := tuple(field.path for field in of.key)):
        change = f"the primary key is now {listed(now)}" if now else "there is no primary key now"
        raise CannotRun(f"its offenders were recorded by {listed(key)}, and {change}; {_AGAIN}")
    period = of.find(accepted.get("period").text)
    if any(field.holds_sensitive for field in [*(of.key if key else ()), *([period] if period else ())]):
        raise CannotRun(f"its offenders were recorded by a column that is now sensitive; {_AGAIN}")
    counts = Counter[Offender]()
    for group in accepted.get("offenders").items:
        name = group.get("period").text or None
        counts.update(Offender(name, _key(item)) for item in group.get("keys").items)
        counts.update(Offender(name, digest=item.text) for item in group.get("digests").items)
        counts[Offender(name)] += int(group.get("count").number or 0)
    identification = Identification(
        key,
        accepted.get("period").text or None,
        accepted.get("grain").text or None,
        has_digests=any(offender.digest for offender in counts),
    )
    if (until := read_moment(accepted.get("until").text)) is None:
        raise CannotRun("`until` is not an ISO 8601 date")
    offenders = frozenset((+counts).items())
    return replace(check, acceptance=Acceptance(until, accepted.get("reason").text, identification, offenders))


def _key(node: Node) -> tuple[str, ...]:
    return (node.text,) if node.is_scalar else tuple(item.text for item in node.items)


def renamed(accepted: Node, name_now: Callable[[str], str]) -> Node:
    """With the names that the properties of its key and its period have now."""
    members = dict(accepted.members)
    if key := members.get("key"):
        members["key"] = placed(key, [name_now(item.text) for item in key.items])
    if period := members.get("period"):
        members["period"] = placed(period, name_now(period.text))
    return placed(accepted, members)


def as_written(acceptance: Acceptance) -> Json:
    how = acceptance.identification
    groups = defaultdict[str | None, Json](dict)
    for (period, key, digest), count in sorted(acceptance.offenders, key=_order):
        if key:
            groups[period].setdefault("keys", []).extend([key[0] if len(key) == 1 else [*key]] * count)
        elif digest:
            groups[period].setdefault("digests", []).extend([digest] * count)
        else:
            groups[period]["count"] = count
    about = {"key": [*how.key], "period": how.period, "grain": how.grain}
    return {
        "until": iso(acceptance.until).removesuffix("T00:00:00Z"),
        "reason": acceptance.reason,
        **{name: value for name, value in about.items() if value},
        "offenders": [{"period": period, **group} if how.period else group for period, group in groups.items()],
    }


def _order(entry: tuple[Offender, int]) -> tuple[object, ...]:
    """Shorter keys first, so that whole numbers are in order."""
    period, key, digest = entry[0]
    return period is None, period or "", digest or "", [(len(part), part) for part in key or ()]
