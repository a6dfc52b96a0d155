"""Checks and gates as OpenLineage events. They hold names, counts and states, and never a value of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from openlineage.client import set_producer
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import RunFacet
from openlineage.client.generated.column_lineage_dataset import (
    ColumnLineageDatasetFacet,
    Fields,
    InputField,
    Transformation,
)
from openlineage.client.generated.data_quality_assertions_dataset import Assertion, DataQualityAssertionsDatasetFacet
from openlineage.client.generated.dataset_version_dataset import DatasetVersionDatasetFacet
from openlineage.client.generated.error_message_run import ErrorMessageRunFacet
from openlineage.client.generated.job_type_job import JobTypeJobFacet
from openlineage.client.generated.output_statistics_output_dataset import OutputStatisticsOutputDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacet, SchemaDatasetFacetFields
from openlineage.client.generated.sql_job import SQLJobFacet
from openlineage.client.serde import Serde

import lakepact
from lakepact.contracts.compiler import Suite
from lakepact.formats import Json
from lakepact.gate.records import Column, Origin
from lakepact.gate.reports import GateReport, Lineage
from lakepact.records import ContractIdentity, Versioned, to_json
from lakepact.results.reports import CheckReport, identity, needing_attention
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult, Counts, OverallState, tally
from lakepact.words import listed

PRODUCER = f"urn:lakepact:{lakepact.__version__}"
set_producer(PRODUCER)

_STATUSES = {"pass": "pass", **dict.fromkeys(["warn", "fail", "critical"], "fail"), "unverified": "error"}


class ResultFacet(Versioned, frozen=True, kw_only=True):
    """Lakepact's own run facet, `lakepact_result`."""

    producer: str = msgspec.field(name="_producer", default=PRODUCER)
    schema_url: str = msgspec.field(name="_schemaURL", default=RunFacet()._schemaURL)
    contract: ContractIdentity
    state: OverallState
    counts: Counts


class Name(NamedTuple):
    """The name of a job or a dataset."""

    namespace: str
    name: str


@dataclass(frozen=True)
class RunUpdate:
    """What an event says, apart from which run it is about and when."""

    state: RunState
    run_facets: dict[str, Any] = field(default_factory=dict)
    job_facets: dict[str, Any] = field(default_factory=dict)
    inputs: list[InputDataset] = field(default_factory=list)
    outputs: list[OutputDataset] = field(default_factory=list)


def event(job: Name, run_id: str, at: datetime, update: RunUpdate) -> Json:
    job_type = JobTypeJobFacet(processingType="BATCH", integration="LAKEPACT", jobType="COMMAND")
    return Serde.to_dict(
        RunEvent(
            eventType=update.state,
            eventTime=at.isoformat(),
            run=Run(run_id, update.run_facets),
            job=Job(*job, facets={"jobType": job_type, **update.job_facets}),
            inputs=update.inputs,
            outputs=update.outputs,
        )
    )


def stopped(state: RunState, message: str) -> RunUpdate:
    return RunUpdate(state, _error(message))


def checked(report: CheckReport, datasets: Mapping[str, Name]) -> RunUpdate:
    """`datasets` are by object name. An object that resolved to no data has none."""
    pairs = zip(report.contract.suites, report.runs, strict=True)
    inputs = [_input(report, suite, run, datasets[run.suite]) for suite, run in pairs if run.suite in datasets]
    return _ended(report, inputs)


def gated(report: GateReport, source: Name, written: Sequence[tuple[Name, str | None]]) -> RunUpdate:
    """`written` are the datasets that got the release, each with its version."""
    run, lineage, outputs = report.checks.runs[0], report.lineage, []
    suite = next(suite for suite in report.checks.contract.suites if suite.name == run.suite)
    if report.release:
        facets: dict[str, Any] = {"schema": _schema(report.columns)}
        if lineage and not lineage.gap:
            facets["columnLineage"] = _column_lineage(lineage, report.columns, source)
        rows = OutputStatisticsOutputDatasetFacet(rowCount=report.release.rows.released)
        outputs = [
            OutputDataset(*name, facets=facets | _version(version), outputFacets={"outputStatistics": rows})
            for name, version in written
        ]
    ended = _ended(report.checks, [_input(report.checks, suite, run, source, lineage if report.transformed else None)])
    query = {"sql": SQLJobFacet(query=report.transformed.sql, dialect="duckdb")} if report.transformed else {}
    return replace(ended, job_facets=query, outputs=outputs)


def also_reading(update: RunUpdate, versions: Mapping[Name, str | None]) -> RunUpdate:
    known = {(dataset.namespace, dataset.name) for dataset in update.inputs}
    more = [InputDataset(*name, facets=_version(version)) for name, version in versions.items() if name not in known]
    return replace(update, inputs=[*update.inputs, *more])


def _ended(report: CheckReport, inputs: list[InputDataset]) -> RunUpdate:
    counts = tally(clause.state for clause in report.clauses)
    result = ResultFacet(contract=identity(report.contract), state=report.state, counts=counts)
    facets = {"lakepact_result": to_json(result)}
    if report.state in ("pass", "warn"):
        return RunUpdate(RunState.COMPLETE, facets, inputs=inputs)
    causes = listed(clause.id for clause in needing_attention(report.clauses) if clause.state != "warn")
    error = _error(f"{report.state}: {causes or 'nothing was checked'}")
    return RunUpdate(RunState.FAIL, facets | error, inputs=inputs)


def _input(
    report: CheckReport, suite: Suite, run: SuiteRun, name: Name, transform: Lineage | None = None
) -> InputDataset:
    assertions = [_assertion(clause, suite, transform) for clause in report.clauses if clause.suite == suite.name]
    return InputDataset(
        *name,
        facets=_version(run.snapshot.id if run.snapshot else None),
        inputFacets={"dataQualityAssertions": DataQualityAssertionsDatasetFacet(assertions)},
    )


def _assertion(clause: ClauseResult, suite: Suite, transform: Lineage | None) -> Assertion:
    check = suite.checks.get(clause.id)
    columns = [prop.lineage[0].column for prop in check.metric.columns] if check else []
    if len(columns) == 1 and transform:  # the dataset is the delivery, so name the delivery's column
        columns = [*{origin.column for origin in transform.of(columns[0])}]
    is_warning = clause.state == "warn" or (clause.state != "fail" and check and check.severity == "warn")
    return Assertion(
        assertion=(check.metric.assertion if check else None) or clause.dimension or "custom",
        name=clause.id,
        success=clause.state == "pass",
        status=_STATUSES.get(clause.state, "skip"),
        severity="warn" if is_warning else "error",
        column=columns[0] if len(columns) == 1 else None,
        description=clause.promise,
        expected=clause.expected,
        actual=None if clause.observed is None else str(clause.observed),
    )


def _schema(columns: Sequence[Column]) -> SchemaDatasetFacet:
    return SchemaDatasetFacet(
        [
            SchemaDatasetFacetFields(column.name, column.type, ordinal_position=position)
            for position, column in enumerate(columns, 1)
        ]
    )


def _column_lineage(lineage: Lineage, columns: Sequence[Column], source: Name) -> ColumnLineageDatasetFacet:
    def input_fields(origins: Sequence[Origin], kind: str) -> list[InputField]:
        uses: dict[str, list[Transformation]] = {}
        for origin in origins:
            uses.setdefault(origin.column, []).append(Transformation(kind, origin.use.upper()))
        return [InputField(*source, column, transformations) for column, transformations in uses.items()]

    fields = {column.name: Fields(input_fields(lineage.of(column.name), "DIRECT")) for column in columns}
    return ColumnLineageDatasetFacet(fields, dataset=input_fields(sorted(lineage.rows), "INDIRECT"))


def _version(version: str | None) -> dict[str, Any]:
    return {"version": DatasetVersionDatasetFacet(version)} if version else {}


def _error(message: str) -> dict[str, Any]:
    return {"errorMessage": ErrorMessageRunFacet(message, programmingLanguage="python")}
