"""One run of one suite in the stack: check its table, and store the result once."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from msgspec import structs

from lakepact.contracts.compiler import Suite
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Unavailable
from lakepact.formats import Json
from lakepact.records import to_json
from lakepact.results.masking import without_values
from lakepact.results.reports import identity
from lakepact.results.runs import RunRecord, RunSamples, SuiteRun
from lakepact.results.watch import WatchCharts
from lakepact.runner.context import RunContext
from lakepact.runner.suite import run_suite, unverified_run
from lakepact.sources.source import Sources
from lakepact.stack.activity import LatestRun
from lakepact.stack.daily_profiles import profile_if_due
from lakepact.stack.keys import ContractKey, samples_key
from lakepact.stack.messages import PublishRequest, RunRequest
from lakepact.stack.ports import Stack
from lakepact.stack.schedules import resume_at
from lakepact.stack.stored_contracts import StoredContract, load
from lakepact.storage.bucket import Bucket
from lakepact.storage.histories import Histories

RESUME_AFTER = timedelta(minutes=2)
GIVE_UP_AFTER = timedelta(hours=4)  # the longest that Athena can be set to let a query run
LEASE = timedelta(minutes=30)  # outlasts a function and the wait for the next

# Adds what the function knows, such as its workgroup and the time that it has left.
OpenSources = Callable[[AthenaOptions, str | None], Sources]  # given the team's role too


class MeasurementBucket:
    """A contract's cached measurements, in the results bucket. They hold samples, so they expire."""

    def __init__(self, bucket: Bucket, contract: ContractKey) -> None:
        self._bucket, self._prefix = bucket, contract.measurements

    def get(self, key: str) -> Json | None:
        try:
            return self._bucket.read_json(f"{self._prefix}{key}.json")
        except (ValueError, TypeError):  # losing one costs only a scan
            return None

    def put(self, key: str, value: Json) -> None:
        self._bucket.write_json(f"{self._prefix}{key}.json", value)


def run(stack: Stack, request: RunRequest, open_sources: OpenSources) -> Json | None:
    """None if there is nothing to run, or if the run goes on later."""
    key = request.contract
    try:
        record = stack.results.read_json(request.run_key) or _measure(stack, request, open_sources)
    except Unavailable:
        resume_at(stack.scheduler, request, stack.now() + RESUME_AFTER)
        return None
    except Exception:
        stack.query_leases.give_back(request.run_key)  # or a few runs that keep failing would hold up all the rest
        raise
    if record:
        latest = LatestRun(request.run_key, request.suite, request.schedule, record["definition"], record["started"])
        stack.activity.note_run(key, latest)
    stack.activity.end_run(key, request.suite, request.run_id)
    stack.query_leases.give_back(request.run_key)
    stack.publications.send(PublishRequest(key.team, key.id, run=request.run_key if record else None))
    return record


def _measure(stack: Stack, request: RunRequest, open_sources: OpenSources) -> Json | None:
    now = stack.now()  # first, so that a run of an older version never starts after one of a newer
    registered = load(stack, request.contract)
    suite = registered and _due(registered, request)
    if not (registered and suite):
        return None  # the contract has changed since this was asked for
    if not stack.query_leases.take(request.run_key, now, now + LEASE):
        raise Unavailable("as many queries as the stack allows are in flight")
    started = stack.activity.start_run(request.contract, suite.name, request.run_id, now)
    stack.publications.send(PublishRequest(request.team, request.contract_id))  # its results are not final now
    store, is_last = MeasurementBucket(stack.results, request.contract), now - started > GIVE_UP_AFTER
    options = AthenaOptions(run_id=request.run_key, resume_store=store, is_last_attempt=is_last)
    with open_sources(options, registered.role) as sources:
        expected = {suite.name: stack.responses.expected_periods(request.contract, suite)}
        histories = Histories(stack.results, request.contract.watch)
        run_context = RunContext(sources, started, store=store, expected_periods=expected, histories=histories)
        try:
            result = run_suite(registered.contract, suite, run_context)
            if result.engine and request.schedule in (None, str(suite.schedule)) and not is_last:
                profile_if_due(stack, registered, suite, run_context)
        except Unavailable as why:
            if not is_last:
                raise
            result = unverified_run(registered.contract, suite, run_context, f"{why}; it was tried for four hours")
    return _store(stack, request.run_key, _record(request, registered, result), result.watch)


def _due(registered: StoredContract, request: RunRequest) -> Suite | None:
    for suite in [suite for suite in registered.contract.suites if suite.name == request.suite]:
        at = datetime.fromisoformat(request.requested_at)
        # Scheduler cannot say all that a Unix cron can, so some schedules fire more often than they are due.
        fired = [schedule for schedule in suite.schedules if str(schedule) == request.schedule and schedule.is_due(at)]
        due = [check for check in suite.checks if request.schedule is None or suite.schedule_of(check) in fired]
        return replace(suite, checks={clause_id: suite.checks[clause_id] for clause_id in due}) if due else None
    return None


def _record(request: RunRequest, registered: StoredContract, result: SuiteRun) -> RunRecord:
    return RunRecord(
        **structs.asdict(result.summary()),
        run_id=request.run_id,
        team=request.team,
        contract=identity(registered.contract),
        definition=registered.definition,
        schedule=request.schedule,
        started=result.as_of.isoformat(timespec="microseconds"),
        clauses=result.clauses,
    )


def _store(stack: Stack, run_key: str, record: RunRecord, charts: WatchCharts | None) -> Json:
    """Samples, groups, segments, findings and the values in reasons are data. So they are kept where they expire."""
    lasting = [*map(without_values, record.clauses)]
    samples = {clause.id: clause.samples for clause in record.clauses if clause.samples}
    pairs = zip(record.clauses, lasting, strict=True)
    reasons = {full.id: full.reason for full, cut in pairs if full.reason and full.reason != cut.reason}
    groups = {clause.id: clause.groups for clause in record.clauses if clause.groups}
    segments = {clause.id: clause.segment for clause in record.clauses if clause.segment}
    findings = {clause.id: clause.findings for clause in record.clauses if clause.findings}
    values = RunSamples(
        samples=samples, reasons=reasons, groups=groups, segments=segments, findings=findings, watch=charts
    )
    if any(structs.astuple(values)):
        stack.results.write_json_once(samples_key(run_key), to_json(values))
    return stack.results.write_json_once(run_key, to_json(structs.replace(record, clauses=lasting)))
