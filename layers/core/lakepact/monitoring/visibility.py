"""Who sees what. Each function takes what was published, and gives the part of it that one person may see."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import structs

from lakepact.formats import Json
from lakepact.monitoring.compliance import totalled
from lakepact.monitoring.hidden_suites import HiddenNames, export_with_only, spellings
from lakepact.monitoring.overview import index_of
from lakepact.products.graph import graph_of, visible_part
from lakepact.products.records import ContractSummary, Graph, GraphNode, ProductNode, ProductSummary

_NAMING_TABLES = ("queries", "reused_queries", "changed")  # of a run


@dataclass(frozen=True)
class Viewer:
    groups: frozenset[str] = frozenset()
    is_admin: bool = False

    def is_of(self, team: str | None) -> bool:
        """A team's group has the team's name. An admin is of every team, and of none."""
        return self.is_admin or team in self.groups

    def sees_all_of(self, contract: Json) -> bool:
        """Of a contract's compliance or its summary."""
        return self.is_admin or bool(contract["suites"] and self.is_of(contract["team"]))

    def suites_shared_in(self, contract: Json) -> list[Json]:
        return [suite for suite in contract["suites"] if self.groups.intersection(suite["viewers"])]


ADMIN = Viewer(is_admin=True)


def visible_index(summaries: Iterable[Json], refusals: Iterable[Json], viewer: Viewer) -> Json:
    return index_of(
        _visible_summaries(summaries, viewer), [refusal for refusal in refusals if viewer.is_of(refusal["team"])]
    )


def _visible_summaries(summaries: Iterable[Json], viewer: Viewer) -> Iterable[Json]:
    for summary in summaries:
        if viewer.sees_all_of(summary):
            yield summary
        elif suites := viewer.suites_shared_in(summary):
            yield _summary_with_only(summary, suites)


def _summary_with_only(summary: Json, suites: list[Json]) -> Json:
    names = HiddenNames((suite["name"] for suite in summary["suites"]), (suite["name"] for suite in suites))

    def bare(finding: Json) -> Json:
        """A summary does not hold enough to tell whether a reason names a hidden table."""
        return finding | {"clause": names.clause_id(finding["clause"]), "reason": ""}

    if hidden := len(summary["suites"]) - len(suites):
        suites = [suite | {"finding": suite["finding"] and bare(suite["finding"])} for suite in suites]
    rest = summary["outside_suites"]
    counts = {state: count for state, count in rest["counts"].items() if state != "disabled"}  # of former suites
    tags = [tag for tag in summary["tags"] if not names.are_in(tag)]
    return summary | {
        "suites": suites,
        "hidden_suites": hidden,
        "outside_suites": rest | {"counts": counts},
        "tags": tags,
    }


def visible_graph(
    products: Iterable[ProductSummary], contracts: Iterable[ContractSummary], summaries: Iterable[Json], viewer: Viewer
) -> Graph:
    """A product is its team's."""
    seen = {visible_summary["id"]: visible_summary for visible_summary in _visible_summaries(summaries, viewer)}

    def references(contract: ContractSummary) -> list[str]:
        if viewer.is_of(contract.team):
            return contract.references
        # Nothing says which suite holds a relationship, so it might be a hidden one.
        is_whole = contract.id in seen and not seen[contract.id]["hidden_suites"]
        return [parent for parent in contract.references if is_whole and parent in seen]

    def may_see(node: GraphNode) -> bool:
        return viewer.is_of(node.team) if isinstance(node, ProductNode) else viewer.is_admin or node.id in seen

    contracts = [structs.replace(contract, references=references(contract)) for contract in contracts]
    return visible_part(graph_of(products, contracts), may_see)


class WholeContract:
    def __init__(self, compliance: Json) -> None:
        self.compliance = compliance

    def history(self, history: Json) -> Json:
        return history

    def export(self, export: Json) -> Json:
        return export


class SharedSuites:
    """A contract as someone sees it who is not of its team."""

    def __init__(self, whole: Json, suites: list[Json]) -> None:
        self._shown = {suite["name"] for suite in suites}
        self._hidden = {each["name"] for each in (*whole["suites"], *whole["former_suites"])} - self._shown
        self._hidden_names = [*self._hidden, *_tables([suite for suite in whole["suites"] if suite not in suites])]
        self._names = HiddenNames(self._hidden_names, [*self._shown, *_tables(suites)])
        # What is measured against a hidden table tells of that table, named or not.
        self._entangled = {
            clause["id"] for clause in whole["clauses"] if self._hidden.intersection(clause.get("reads", ()))
        }
        clauses = [clause for clause in whole["clauses"] if self._is_shown(clause)]
        mixed = {clause.get("suite") for clause in clauses if clause["id"] in self._entangled}
        self.compliance = totalled(
            {
                **whole,
                "hidden_suites": len(whole["suites"]) - len(suites),
                "purpose": None if self._names.are_in(whole["purpose"]) else whole["purpose"],
                "tags": [tag for tag in whole["tags"] if not self._names.are_in(tag)],
                "suites": [self._suite(suite, is_mixed=suite["name"] in mixed) for suite in suites],
                "former_suites": [],
                "clauses": [*map(self._clause, clauses)],
                "deliveries": [
                    self._delivery(delivery) for delivery in whole["deliveries"] if delivery["object"] in self._shown
                ],
                "incidents": [
                    self._incident(incident) for incident in whole["incidents"] if incident["suite"] in self._shown
                ],
                "versions": [
                    version | {"diff": version["diff"] and self._diff(version["diff"])} for version in whole["versions"]
                ],
            }
        )

    def history(self, history: Json) -> Json:
        clauses: Json = {
            self._names.clause_id(key): self._names.kept_from(each, "promise", always=key in self._entangled)
            | {"columns": []}
            for key, each in history["clauses"].items()
        }
        return history | {"clauses": clauses, "sensitive": []}  # the lists name the columns of other suites too

    def export(self, export: Json) -> Json:
        return export_with_only(export, self._shown, self._hidden_names)

    def _is_shown(self, clause: Json) -> bool:
        return clause["suite"] in self._shown if "suite" in clause else not self._names.are_in(clause["id"])

    def _worded(self, record: Json, id_key: str, *text_keys: str) -> Json:
        """Of anything that is about one clause."""
        clause_id = record[id_key]
        kept = self._names.kept_from(record, *text_keys, always=clause_id in self._entangled)
        return kept | {id_key: clause_id and self._names.clause_id(clause_id)}

    def _suite(self, suite: Json, *, is_mixed: bool) -> Json:
        run = suite["latest_run"]
        if run and (is_mixed or self._names.are_in([run.get(key) for key in _NAMING_TABLES])):
            run = run | {key: [] for key in _NAMING_TABLES if key in run}
        return self._names.kept_from(suite, "unresolved") | {"latest_run": run}

    def _clause(self, clause: Json) -> Json:
        if clause["id"] in self._entangled or self._names.are_in([clause.get("promise"), clause.get("query")]):
            clause = {key: value for key, value in clause.items() if key not in ("query", "reads")} | {"samples": []}
        return self._worded(clause, "id", "promise", "reason")

    def _delivery(self, delivery: Json) -> Json:
        return delivery | {"findings": [self._worded(finding, "id", "reason") for finding in delivery["findings"]]}

    def _incident(self, incident: Json) -> Json:
        return self._worded(incident, "clause", "summary")

    def _diff(self, diff: Json) -> Json:
        ours = [change for change in diff["changes"] if self._is_about_shown(change["subject"])]
        # An object that has gone without ever being run is known only from here.
        others = {re.split("[.:]", change["subject"])[0] for change in diff["changes"]} - {"contract", "sla"}
        gone = HiddenNames(others, [re.split("[.:]", each)[0] for each in self._shown])
        changes = [gone.kept_from(self._worded(our, "subject", "message"), "message") for our in ours]
        counts = Counter(change["impact"] for change in changes)
        totals = {"counts": {key: counts[key] for key in diff["counts"]}, "breaking": bool(counts["breaking"])}
        return diff | totals | {"changes": changes}

    def _is_about_shown(self, subject: str) -> bool:
        """By the longest name that it starts with, since a name may hold dots itself."""
        owners = [each for each in self._shown | self._hidden if f"{subject}:".startswith((f"{each}.", f"{each}:"))]
        return bool(owners) and max(owners, key=len) in self._shown


def view_of(compliance: Json, viewer: Viewer) -> WholeContract | SharedSuites | None:
    if viewer.sees_all_of(compliance):
        return WholeContract(compliance)
    suites = viewer.suites_shared_in(compliance)
    return SharedSuites(compliance, suites) if suites else None


def _tables(suites: Iterable[Json]) -> list[str]:
    return [name for suite in suites for name in spellings(suite["target"])]
