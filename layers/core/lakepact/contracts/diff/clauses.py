"""Changes to clauses: one that promises less breaks consumers, and one that promises more is stricter."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from lakepact.checks import metrics
from lakepact.checks.check import Check
from lakepact.contracts.diff.change import Change, Impact, difference, impact_of
from lakepact.contracts.diff.declarations import content_of, declaration_change, node_of
from lakepact.contracts.diff.implication import Signed, implies
from lakepact.contracts.diff.matching import Entry, Matching
from lakepact.contracts.diff.signatures import Signer
from lakepact.contracts.ledger import UNCHECKED_PROMISES
from lakepact.model.fields import TEMPORAL_TYPES, Field

_REPORTED_ELSEWHERE = ("contract:version", "contract:servers")


def clause_changes(matching: Matching) -> Iterator[Change]:
    sides: list[tuple[Entry | None, Entry | None]] = [*matching.pairs]
    sides += [(entry, None) for entry in matching.removed] + [(None, entry) for entry in matching.added]
    old, new = _Promises(matching.old_entries, matching.signer), _Promises(matching.new_entries, Signer())
    for before, after in sides:
        if any(entry and _is_reported_elsewhere(entry) for entry in (before, after)):
            continue
        was, now = _check_of(before), _check_of(after)
        if before and after and was and now:
            change = _changed(before, after, Signed(was, old.signer), Signed(now, new.signer))
        elif before and was:
            change = _withdrawn(before, after, was, old.implied_by(new, before, was))
        elif after and now:
            change = _introduced(before, after, now, new.implied_by(old, after, now))
        else:
            change = declaration_change(before, after)
        if change:
            yield change


def _check_of(entry: Entry | None) -> Check | None:
    return entry.clause.check if entry and entry.clause.enforcement == "enforced" else None


def _is_reported_elsewhere(entry: Entry) -> bool:
    """Whether its change is reported with its property, or with the servers."""
    if not isinstance(entry.owner, Field) or entry.clause.check or entry.clause.node.members:
        return entry.clause.id in _REPORTED_ELSEWHERE
    is_temporal = entry.owner.logical_type in TEMPORAL_TYPES
    return entry.key == "physicalType" or (is_temporal and entry.key in ("format", "defaultTimezone"))


class _Promises:
    """The checks of one version, by the columns that they are about."""

    def __init__(self, entries: list[Entry], signer: Signer) -> None:
        self.signer = signer
        self._by_subject = defaultdict[Hashable, list[tuple[Entry, Check]]](list)
        for entry in entries:
            if check := _check_of(entry):
                for subject in self._subjects(entry, check):
                    self._by_subject[subject].append((entry, check))

    def _subjects(self, entry: Entry, check: Check) -> list[Hashable]:
        if check.metric.counts_rows and check.metric.columns:  # another metric of the column may count the same rows
            return [self.signer.sign((entry.clause.object, field)) for field in check.metric.columns]
        return [(self.signer.sign(entry.clause.object), check.metric.signature(self.signer.sign))]

    def implied_by(self, others: "_Promises", entry: Entry, check: Check) -> Entry | None:
        """A clause of the other version that promises as much."""
        near = (candidate for subject in self._subjects(entry, check) for candidate in others._by_subject[subject])
        promise = Signed(check, self.signer)
        return next((candidate for candidate, theirs in near if implies(Signed(theirs, others.signer), promise)), None)


def _withdrawn(before: Entry, after: Entry | None, check: Check, other: Entry | None) -> Change | None:
    if isinstance(check.metric, metrics.OfDeclaredType):
        return None
    impact: Impact = "breaking"
    message = f"no longer promised: {check.promise}"
    if other:
        impact, message = "neutral", f"removed, but {other.clause.id} promises as much: {check.promise}"
    elif after and after.clause.enforcement != "metadata":
        message = f"no longer checked: {check.promise} ({after.clause.reason})"
    return Change(impact, (after or before).clause.id, message, before.clause.node, node_of(after))


def _introduced(before: Entry | None, after: Entry, check: Check, other: Entry | None) -> Change | None:
    if isinstance(check.metric, metrics.OfDeclaredType):
        return None
    impact: Impact = "stricter"
    message = f"now promised: {check.promise}"
    if other:
        impact, message = "neutral", f"added, but {other.clause.id} promised as much: {check.promise}"
    elif before and before.clause.enforcement in UNCHECKED_PROMISES and (changed := declaration_change(before, after)):
        impact = "breaking" if changed.impact == "breaking" else "stricter"
        message = f"now checked: {check.promise}; {difference(content_of(before), content_of(after))}"
    return Change(impact, after.clause.id, message, node_of(before), after.clause.node)


def _changed(before: Entry, after: Entry, was: Signed, now: Signed) -> Change | None:
    is_one_object = was.signer.sign(before.clause.object) == now.signer.sign(after.clause.object)
    impact: Impact = "neutral"
    if before.check != after.check:
        impact = impact_of(keeps_the_promise=is_one_object and implies(now, was), promises_no_more=implies(was, now))
    if impact == "breaking" and isinstance(was.check.metric, metrics.UndeclaredColumns):
        is_barred = was.check.severity != "warn"  # a warning of other columns never kept them out
        impact = "breaking" if is_barred else "neutral"
    inputs = [*_differences(before, after, was.check, now.check)]
    is_renamed = (before.scope, before.key) != (after.scope, after.key)
    if not (inputs or is_renamed):
        return None
    message = "; ".join([f"it was {before.clause.id}"] * is_renamed + inputs)
    change = Change(impact, after.clause.id, message, before.clause.node, after.clause.node)
    return replace(change, is_rename=is_renamed and before.check == after.check)


def _differences(before: Entry, after: Entry, was: Check, now: Check) -> Iterator[str]:
    """In the clause's own words if those have changed. Otherwise, what it takes from settings and suite files."""
    old, new = _aspects(was), _aspects(now)
    aspects = [key for key in old if old[key] != new[key]]
    is_written_alike = before.key == after.key and _has_text_of_its_own(before) and _has_text_of_its_own(after)
    if is_written_alike and (written := _values_or_content(before)) != (rewritten := _values_or_content(after)):
        yield (words := difference(written, rewritten))
        aspects = [key for key in aspects if key == "severity" and key not in words]
    elif before.metric != after.metric and not _differ_only_in_columns(was.metric, now.metric):
        yield difference(was.promise, now.promise) if was.promise != now.promise else "it measures something else"
    yield from (difference(old[key], new[key], key) for key in aspects)


def _differ_only_in_columns(was: metrics.Metric, now: metrics.Metric) -> bool:
    """A watch covers a property that is added or removed, and that change is reported with the property."""
    return isinstance(was, metrics.Watch) and isinstance(now, metrics.Watch) and replace(was, fields=now.fields) == now


def _has_text_of_its_own(entry: Entry) -> bool:
    """False for `type`, and for clauses such as `present`, which a whole object or property states."""
    is_of_type = entry.clause.check and isinstance(entry.clause.check.metric, metrics.OfDeclaredType)
    return not is_of_type and (entry.owner is None or entry.clause.node is not entry.owner.node)


def _values_or_content(entry: Entry) -> object:
    items = entry.clause.node.items
    if items and all(item.members.keys() <= {"value"} for item in items):
        return [(item.get("value") if item.members else item).plain() for item in items]
    return content_of(entry)


def _aspects(check: Check) -> dict[str, object]:
    return {
        "the limit": " and ".join(
            f"{threshold}{f' ({threshold.severity})' * bool(threshold.severity)}" for threshold in check.thresholds
        ),
        "severity": check.severity,
        "the accepted offenders": check.acceptance and str(check.acceptance),
        "schedule": check.schedule and str(check.schedule),
        "dimension": check.dimension,
    }
