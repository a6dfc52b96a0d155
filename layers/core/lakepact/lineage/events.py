"""Runs and gates as OpenLineage events. They hold names, counts and states, and never a value of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import lakepact
from lakepact.checks import metrics
from lakepact.contracts.compiler import Suite
from lakepact.formats import Json
from lakepact.gate.lineage import Lineage, Origin
from lakepact.gate.reports import FORMAT_VERSION, GateReport
from lakepact.records import to_json
from lakepact.results.reports import CheckReport, identity, needing_attention
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult, tally
from lakepact.words import listed

PRODUCER = f"urn:lakepact:{lakepact.__version__}"

_SPEC = "https://openlineage.io/spec"
_CORE = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs"
_FACET_VERSIONS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DataQualityAssertionsDatasetFacet": "1-2-0",
    "DatasetVersionDatasetFacet": "1-0-1",
    "ErrorMessageRunFacet": "1-0-1",
    "JobTypeJobFacet": "2-0-4",
    "OutputStatisticsOutputDatasetFacet": "1-0-2",
    "SchemaDatasetFacet": "1-2-0",
    "SQLJobFacet": "1-1-0",
}
_STATUSES = {"pass": "pass", **dict.fromkeys(["warn", "fail", "critical"], "fail"), "unverified": "error"}
_KINDS: dict[type, str] = {
    **dict.fromkeys([metrics.TablePresent, metrics.ColumnPresent, metrics.UndeclaredColumns], "schema"),
    **dict.fromkeys([metrics.OfDeclaredType, metrics.OfOneOfTypes], "type"),
    metrics.RowCount: "row_count",
    metrics.Duplicates: "unique",
    metrics.Orphans: "relationship",
    metrics.Freshness: "freshness",
    metrics.QueryValue: "custom_sql",
}


@dataclass(frozen=True)
class Name:
    """Of a job or a dataset."""

    namespace: str
    name: str

    def to_json(self, **more: Any) -> Json:
        return {"namespace": self.namespace, "name": self.name, **more}


@dataclass(frozen=True)
class Outcome:
    event_type: str
    run_facets: Json = field(default_factory=dict)
    job_facets: Json = field(default_factory=dict)
    inputs: Sequence[Json] = ()
    outputs: Sequence[Json] = ()


def event(job: Name, run_id: str, at: datetime, outcome: Outcome) -> Json:
    job_type = _facet("JobTypeJobFacet", processingType="BATCH", integration="LAKEPACT", jobType="COMMAND")
    return {
        "eventType": outcome.event_type,
        "eventTime": at.isoformat(),
        "producer": PRODUCER,
        "schemaURL": f"{_CORE}/RunEvent",
        "run": {"runId": run_id, "facets": outcome.run_facets},
        "job": job.to_json(facets={"jobType": job_type, **outcome.job_facets}),
        "inputs": [*outcome.inputs],
        "outputs": [*outcome.outputs],
    }


def cut_short(event_type: str, message: str) -> Outcome:
    return Outcome(event_type, _error(message))


def checked(report: CheckReport, datasets: Mapping[str, Name]) -> Outcome:
    """By suite. One whose object resolved to no data has no dataset."""
    pairs = zip(report.contract.suites, report.runs, strict=True)
    return _ended(
        report, [_input(report, suite, run, datasets[run.suite]) for suite, run in pairs if run.suite in datasets]
    )


def gated(report: GateReport, source: Name, written: Sequence[tuple[Name, str | None]]) -> Outcome:
    """`written` are the datasets that got the release, each with its version."""
    run, lineage, outputs = report.checks.runs[0], report.lineage, []
    suite = next(suite for suite in report.checks.contract.suites if suite.name == run.suite)
    if release := report.release:
        facets = {"schema": _schema([(column.name, column.type) for column in release.columns])}
        if lineage and not lineage.gap:
            facets["columnLineage"] = _column_lineage(lineage, [column.name for column in release.columns], source)
        counts = {"outputStatistics": _facet("OutputStatisticsOutputDatasetFacet", rowCount=release.rows_released)}
        outputs = [name.to_json(facets=facets | _version(version), outputFacets=counts) for name, version in written]
    ended = _ended(report.checks, [_input(report.checks, suite, run, source, lineage if report.transformed else None)])
    query = {"sql": _facet("SQLJobFacet", query=report.transformed.sql, dialect="duckdb")} if report.transformed else {}
    return Outcome(ended.event_type, ended.run_facets, query, ended.inputs, outputs)


def _ended(report: CheckReport, inputs: Sequence[Json]) -> Outcome:
    own = {
        "_producer": PRODUCER,
        "_schemaURL": f"{_CORE}/RunFacet",
        "format_version": FORMAT_VERSION,
        "contract": to_json(identity(report.contract)),
        "state": report.state,
        "counts": tally(clause.state for clause in report.clauses),
    }
    if report.state in ("pass", "warn"):
        return Outcome("COMPLETE", {"lakepact_result": own}, inputs=inputs)
    causes = listed(each.id for each in needing_attention(report.clauses) if each.state != "warn")
    error = _error(f"{report.state}: {causes or 'nothing was checked'}")
    return Outcome("FAIL", {"lakepact_result": own, **error}, inputs=inputs)


def _input(report: CheckReport, suite: Suite, run: SuiteRun, name: Name, transform: Lineage | None = None) -> Json:
    assertions = [_assertion(clause, suite, transform) for clause in report.clauses if clause.suite == suite.name]
    quality = _facet("DataQualityAssertionsDatasetFacet", assertions=assertions)
    return name.to_json(
        facets=_version(run.snapshot.id if run.snapshot else None), inputFacets={"dataQualityAssertions": quality}
    )


def _assertion(clause: ClauseResult, suite: Suite, transform: Lineage | None) -> Json:
    check = suite.checks.get(clause.id)
    column = check and _column_of(check.metric)
    if column and transform:  # the dataset is the delivery, whose columns are others
        origins = {each.column for each in transform.of(column)}
        column = origins.pop() if len(origins) == 1 else None
    is_warning = clause.state == "warn" or (clause.state != "fail" and check and check.severity == "warn")
    described = {
        "assertion": (check and _KINDS.get(type(check.metric))) or clause.dimension or "custom",
        "name": clause.id,
        "success": clause.state == "pass",
        "status": _STATUSES.get(clause.state, "skip"),
        "severity": "warn" if is_warning else "error",
        "column": column,
        "description": clause.promise,
        "expected": clause.expected,
        "actual": None if clause.observed is None else str(clause.observed),
        "params": {},
    }
    return {key: value for key, value in described.items() if value is not None}


def _column_of(metric: metrics.Metric) -> str | None:
    fields = (
        metric.fields if isinstance(metric, metrics.Duplicates | metrics.Orphans) else [getattr(metric, "field", None)]
    )
    return fields[0].lineage[0].column if len(fields) == 1 and fields[0] else None


def _schema(columns: Sequence[tuple[str, str]]) -> Json:
    fields = [
        {"name": name, "type": of, "ordinal_position": position, "fields": []}
        for position, (name, of) in enumerate(columns, 1)
    ]
    return _facet("SchemaDatasetFacet", fields=fields)


def _column_lineage(lineage: Lineage, columns: Sequence[str], source: Name) -> Json:
    def input_fields(origins: Sequence[Origin], kind: str) -> list[Json]:
        uses: dict[str, list[Json]] = {}
        for origin in origins:
            uses.setdefault(origin.column, []).append({"type": kind, "subtype": origin.use.upper()})
        return [source.to_json(field=column, transformations=found) for column, found in uses.items()]

    fields = {name: {"inputFields": input_fields(lineage.of(name), "DIRECT")} for name in columns}
    return _facet("ColumnLineageDatasetFacet", fields=fields, dataset=input_fields(sorted(lineage.rows), "INDIRECT"))


def _version(version: str | None) -> Json:
    return {"version": _facet("DatasetVersionDatasetFacet", datasetVersion=version)} if version else {}


def _error(message: str) -> Json:
    return {"errorMessage": _facet("ErrorMessageRunFacet", message=message, programmingLanguage="python")}


def _facet(kind: str, **members: Any) -> Json:
    schema = f"{_SPEC}/facets/{_FACET_VERSIONS[kind]}/{kind}.json#/$defs/{kind}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **members}
