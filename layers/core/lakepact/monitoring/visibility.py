"""Who sees what. Each function takes what was published, and returns the part that one viewer may see."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from lakepact.contracts.diff.records import ChangeCounts, DiffRecord
from lakepact.contracts.overrides.changes import Override
from lakepact.formats import Json
from lakepact.monitoring.hidden_names import WITHHELD, HiddenNames, export_with_only, spellings
from lakepact.monitoring.history import History
from lakepact.monitoring.incident_records import BrokenClause, ObjectIncident
from lakepact.monitoring.models import (
    Compliance,
    ComplianceSummary,
    DeliverySummary,
    IncidentSummary,
    Index,
    ObjectCompliance,
    ObjectSummary,
    ObjectTotals,
    RefusedUpload,
)
from lakepact.monitoring.overview import index_of
from lakepact.monitoring.totals import totalled
from lakepact.products.graph import graph_of, visible_part
from lakepact.products.records import ContractSummary, Graph, GraphNode, ProductNode, ProductSummary
from lakepact.results.verdicts import ClauseResult

_Object = TypeVar("_Object", bound=ObjectTotals)


@dataclass(frozen=True)
class Viewer:
    groups: frozenset[str] = frozenset()
    is_admin: bool = False

    def is_in_team(self, team: str | None) -> bool:
        """A team's group has the team's name. An admin is in every team, and also sees what has no team."""
        return self.is_admin or team in self.groups

    def sees_all_of(self, contract: Compliance | ComplianceSummary) -> bool:
        return self.is_admin or bool(contract.suites and self.is_in_team(contract.team))

    def shared_among(self, suites: Iterable[_Object]) -> list[_Object]:
        return [suite for suite in suites if self.groups.intersection(suite.viewers)]


ADMIN = Viewer(is_admin=True)


def visible_index(summaries: Iterable[ComplianceSummary], refusals: Iterable[RefusedUpload], viewer: Viewer) -> Index:
    return index_of(
        _visible_summaries(summaries, viewer), [refusal for refusal in refusals if viewer.is_in_team(refusal.team)]
    )


def _visible_summaries(summaries: Iterable[ComplianceSummary], viewer: Viewer) -> Iterator[ComplianceSummary]:
    for summary in summaries:
        if viewer.sees_all_of(summary):
            shown = summary
        elif suites := viewer.shared_among(summary.suites):
            shown = _summary_with_only(summary, suites)
        else:
            continue
        suites = [replace(suite, incidents=_as_seen_by(suite.incidents or (), viewer)) for suite in shown.suites]
        yield replace(shown, suites=suites)


def _as_seen_by(parts: Iterable[ObjectIncident], viewer: Viewer) -> list[ObjectIncident]:
    """Only its own team sees a product, or responds to an incident."""
    return [
        replace(
            part,
            products=[product for product in part.products if viewer.is_in_team(product.team)],
            can_respond=viewer.is_in_team(part.team),
        )
        for part in parts
    ]


def _shared_incident(part: ObjectIncident, names: HiddenNames, text: Callable[[BrokenClause], str]) -> ObjectIncident:
    """What feeds the table, and what the team wrote, may be about objects that are not shared."""
    withheld = [broken for broken in part.clauses if text(broken) != broken.summary or names.are_in(broken.details)]
    return replace(
        replace(part, file=None, segment=None) if withheld else part,  # either may be of a withheld clause
        clauses=[
            replace(
                broken,
                clause=broken.clause and names.clause_id(broken.clause),
                summary=text(broken),
                details=[] if broken in withheld else broken.details,
            )
            for broken in part.clauses
        ],
        upstream=None,
        responses=[replace(response, reason=None) for response in part.responses],
    )


def _summary_with_only(summary: ComplianceSummary, suites: list[ObjectSummary]) -> ComplianceSummary:
    names = HiddenNames((suite.name for suite in summary.suites), (suite.name for suite in suites))

    def without_reason(suite: ObjectSummary) -> ObjectSummary:
        """A summary does not hold enough to tell whether a reason names a hidden table."""
        if suite.finding is None:
            return suite
        return replace(suite, finding=replace(suite.finding, clause=names.clause_id(suite.finding.clause), reason=""))

    hidden, outside = len(summary.suites) - len(suites), summary.outside_suites

    def shared_incidents(suite: ObjectSummary) -> list[ObjectIncident]:
        parts = suite.incidents or ()
        return [_shared_incident(part, names, lambda broken: "" if hidden else broken.summary) for part in parts]

    suites = [replace(suite, incidents=shared_incidents(suite)) for suite in suites]
    counts = {state: count for state, count in outside.counts.items() if state != "disabled"}  # of former objects
    return replace(
        summary,
        suites=[*map(without_reason, suites)] if hidden else suites,
        hidden_suites=hidden,
        outside_suites=replace(outside, counts=counts),
        tags=[tag for tag in summary.tags if not names.are_in(tag)],
    )


def visible_graph(
    products: Iterable[ProductSummary],
    contracts: Iterable[ContractSummary],
    summaries: Iterable[ComplianceSummary],
    viewer: Viewer,
) -> Graph:
    """Only its own team sees a product."""
    visible = {summary.id: summary for summary in _visible_summaries(summaries, viewer)}

    def references(contract: ContractSummary) -> list[str]:
        if viewer.is_in_team(contract.team):
            return contract.references
        # The graph does not say which object has a relationship, so it might be a hidden one.
        is_whole = contract.id in visible and not visible[contract.id].hidden_suites
        return [parent for parent in contract.references if is_whole and parent in visible]

    def may_see(node: GraphNode) -> bool:
        return viewer.is_in_team(node.team) if isinstance(node, ProductNode) else viewer.is_admin or node.id in visible

    contracts = [replace(contract, references=references(contract)) for contract in contracts]
    return visible_part(graph_of(products, contracts), may_see)


class WholeContract:
    def __init__(self, compliance: Compliance) -> None:
        self.compliance = totalled(compliance)  # one that an earlier release stored has no shown state

    def history(self, history: History) -> History:
        return history

    def export(self, export: Json) -> Json:
        return export


class SharedObjects:
    """A contract as someone outside its team sees it: only the objects that are shared with them."""

    def __init__(self, whole: Compliance, suites: list[ObjectCompliance]) -> None:
        self._shown = {suite.name for suite in suites}
        hidden_suites = [suite for suite in whole.suites if suite.name not in self._shown]
        self._hidden = {suite.name for suite in hidden_suites} | {former.name for former in whole.former_suites}
        self._hidden_names = [*self._hidden, *_tables(hidden_suites)]
        self._names = HiddenNames(self._hidden_names, [*self._shown, *_tables(suites)])
        # A result that was measured against a hidden table reveals something of it, even without its name.
        self._reading_hidden = {clause.id for clause in whole.clauses if self._hidden.intersection(clause.reads)}
        clauses = [clause for clause in whole.clauses if self._is_shown(clause)]
        shown_ids = {clause.id for clause in clauses}
        joining = {clause.suite for clause in clauses if clause.id in self._reading_hidden}
        visible = replace(
            whole,
            hidden_suites=len(hidden_suites),
            purpose=None if self._names.are_in(whole.purpose) else whole.purpose,
            tags=[tag for tag in whole.tags if not self._names.are_in(tag)],
            suites=[self._object(suite, reads_hidden=suite.name in joining) for suite in suites],
            former_suites=[],
            clauses=[*map(self._clause, clauses)],
            deliveries=[self._delivery(delivery) for delivery in whole.deliveries if delivery.object in self._shown],
            incidents=[self._incident(incident) for incident in whole.incidents if incident.suite in self._shown],
            table_incidents=[
                _shared_incident(part, self._names, lambda broken: self._text(broken.summary, broken.clause) or "")
                for part in whole.table_incidents or ()
                if part.suite in self._shown
            ],
            snoozes=[],
            overrides=[self._override(override) for override in whole.overrides or () if override.clause in shown_ids],
            unapplied_edits=[],
            refusals=[],
            versions=[replace(version, diff=version.diff and self._diff(version.diff)) for version in whole.versions],
        )
        self.compliance = totalled(visible)

    def history(self, history: History) -> History:
        """The lists of columns are emptied, because they name the columns of other objects too."""
        clauses = {
            self._names.clause_id(key): replace(
                clause,
                promise=self._text(clause.promise, key),
                columns=[],
                former_ids=[former for former in clause.former_ids if not self._names.are_in(former)],
            )
            for key, clause in history.clauses.items()
        }
        return replace(history, clauses=clauses, sensitive=[])

    def export(self, export: Json) -> Json:
        return export_with_only(export, self._shown, self._hidden_names)

    def _is_shown(self, clause: ClauseResult) -> bool:
        return not self._names.are_in(clause.id) if clause.suite is None else clause.suite in self._shown

    def _text(self, text: str | None, clause_id: str | None = None) -> str | None:
        return WITHHELD if text and (clause_id in self._reading_hidden or self._names.are_in(text)) else text

    def _object(self, suite: ObjectCompliance, *, reads_hidden: bool) -> ObjectCompliance:
        run = suite.latest_run
        if run and (reads_hidden or self._names.are_in([run.queries, run.reused_queries, run.changed])):
            run = replace(run, queries=[], reused_queries=[], changed=[])
        return replace(suite, unresolved=self._text(suite.unresolved), latest_run=run)

    def _clause(self, clause: ClauseResult) -> ClauseResult:
        if clause.id in self._reading_hidden or self._names.are_in([clause.promise, clause.query]):
            clause = replace(clause, query=None, reads=[], samples=[], files=[], segment=None, groups=[], findings=[])
        return replace(
            clause,
            id=self._names.clause_id(clause.id),
            promise=self._text(clause.promise, clause.id),
            reason=self._text(clause.reason, clause.id),
        )

    def _override(self, override: Override) -> Override:
        return replace(
            override,
            clause=self._names.clause_id(override.clause),
            was=self._text(override.was),
            now=self._text(override.now),
            reason=self._text(override.reason),
            file=override.file and self._text(override.file),
        )

    def _delivery(self, delivery: DeliverySummary) -> DeliverySummary:
        findings = [
            replace(finding, id=self._names.clause_id(finding.id), reason=self._text(finding.reason, finding.id))
            for finding in delivery.findings
        ]
        return replace(delivery, findings=findings)

    def _incident(self, incident: IncidentSummary) -> IncidentSummary:
        clause_id = incident.clause and self._names.clause_id(incident.clause)
        return replace(incident, clause=clause_id, summary=self._text(incident.summary, incident.clause))

    def _diff(self, diff: DiffRecord) -> DiffRecord:
        # An object that was removed before it ever ran is known only from the diff.
        changed_objects = {re.split("[.:]", change.subject)[0] for change in diff.changes} - {"contract", "sla"}
        others = HiddenNames(changed_objects, [re.split("[.:]", name)[0] for name in self._shown])
        changes = [
            replace(
                change,
                subject=self._names.clause_id(change.subject),
                message=WITHHELD if others.are_in(change.message) else self._text(change.message, change.subject),
            )
            for change in diff.changes
            if self._is_about_shown(change.subject)
        ]
        impacts = Counter[str](change.impact for change in changes)
        counts = ChangeCounts(**{impact: impacts[impact] for impact in ChangeCounts.__struct_fields__})
        return replace(diff, counts=counts, breaking=bool(counts.breaking), changes=changes)

    def _is_about_shown(self, subject: str) -> bool:
        """The longest object name that the subject starts with decides, because a name may contain dots."""
        owners = [name for name in self._shown | self._hidden if f"{subject}:".startswith((f"{name}.", f"{name}:"))]
        return bool(owners) and max(owners, key=len) in self._shown


def view_of(compliance: Compliance, viewer: Viewer) -> WholeContract | SharedObjects | None:
    compliance = replace(compliance, table_incidents=_as_seen_by(compliance.table_incidents or (), viewer))
    if viewer.sees_all_of(compliance):
        return WholeContract(compliance)
    suites = viewer.shared_among(compliance.suites)
    return SharedObjects(compliance, suites) if suites else None


def _tables(suites: Iterable[ObjectCompliance]) -> list[str]:
    return [name for suite in suites for name in spellings(suite.target)]
