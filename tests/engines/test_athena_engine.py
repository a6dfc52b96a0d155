"""How the engine meets what Athena's API can do to it. A scripted Athena on loopback stands in."""

import json
import time

import pytest
from werkzeug import Request, Response

from lakepact.engines.athena.engine import ATTEMPTS, ROUNDS, AthenaEngine
from lakepact.engines.engine import AthenaOptions, QueryFailed, StillRunning
from lakepact.errors import Unavailable
from lakepact.local import athena_front
from lakepact.local.serving import serving
from lakepact.model.targets import Access
from lakepact.sources.glue.client import Lake
from lakepact.sql.builder import sql
from lakepact.storage.measurements import FolderStore

QUERY = sql("SELECT 7 % 5")
SUCCEEDED = {"State": "SUCCEEDED"}
SLOW_DOWN = "HIVE_CANNOT_OPEN_SPLIT: Error opening Hive split s3://lake/t/1: Slow Down (Status Code: 503)"


def failed(reason, error_type=None, *, retryable=False):
    error = {"Retryable": retryable} | ({} if error_type is None else {"ErrorType": error_type})
    return {"State": "FAILED", "StateChangeReason": reason, "AthenaError": error}


class ScriptedAthena(athena_front.AthenaFront):
    """Each new query ends with the next status. A refusal is given to every call."""

    def __init__(self):
        super().__init__("")
        self.statuses, self.refusal = [], None

    def _respond(self, request: Request):
        if self.refusal is None:
            return super()._respond(request)
        code, status = self.refusal
        return Response(json.dumps({"Message": "no"}), status, {"x-amzn-ErrorType": code})

    def _follow(self, execution):
        execution.columns, execution.rows = [{"name": "n", "typeSignature": {"rawType": "bigint"}}], [[2]]
        return self.statuses.pop(0)


@pytest.fixture
def scripted(monkeypatch):
    front = ScriptedAthena()
    with serving(front.application) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL_ATHENA", url)
        monkeypatch.setattr(time, "sleep", lambda _: None)
        yield front


def ask(access=None, **options):
    return AthenaEngine(Lake().session, access or Access(), AthenaOptions(**options)).query(QUERY).rows


def test_the_same_run_joins_its_query_and_another_does_not(scripted):
    scripted.statuses = [SUCCEEDED, SUCCEEDED]
    assert ask(run_id="one") == ask(run_id="one") == [(2,)]
    assert len(scripted.executions) == 1
    ask(run_id="two")
    assert len(scripted.executions) == 2


def test_the_local_athena_waits_until_trino_has_a_node(scripted):
    scripted.statuses = [failed("NO_NODES_AVAILABLE: No nodes available to run query"), SUCCEEDED]
    assert (ask(), len(scripted.executions)) == ([(2,)], 1)


def test_the_servers_workgroup_and_staging_folder_are_used(scripted):
    scripted.statuses = [SUCCEEDED]
    ask(Access(workgroup="checks", staging_dir="s3://results/here/"))
    (execution,) = scripted.executions.values()
    assert execution.request["QueryString"] == QUERY.text
    assert execution.request["WorkGroup"] == "checks"
    assert execution.request["ResultConfiguration"] == {"OutputLocation": "s3://results/here/"}


def test_a_query_outlives_the_callers_time_and_is_picked_up_again(scripted):
    scripted.statuses = [{"State": "RUNNING"}]
    with pytest.raises(StillRunning):
        ask(run_id="one", seconds_left=lambda: 0)
    (execution,) = scripted.executions.values()
    assert not execution.stop_asked
    execution.status = SUCCEEDED
    assert ask(run_id="one", seconds_left=lambda: 0) == [(2,)]


def test_on_the_last_attempt_a_query_that_outlives_the_time_is_stopped(scripted):
    scripted.statuses = [{"State": "RUNNING"}]
    with pytest.raises(QueryFailed, match="time was up") as failure:
        ask(seconds_left=lambda: 0, is_last_attempt=True)
    (execution,) = scripted.executions.values()
    assert execution.stop_asked
    assert failure.value.stops_every_query


def test_a_retryable_failure_is_tried_again(scripted):
    scripted.statuses = [failed("Internal error", retryable=True), SUCCEEDED]
    assert ask() == [(2,)]


def test_a_run_that_can_be_resumed_waits_out_a_throttle_and_then_joins_the_attempt_that_worked(scripted, tmp_path):
    scripted.statuses = [*[failed(SLOW_DOWN)] * (ATTEMPTS + 1), SUCCEEDED]
    run = {"run_id": "one", "resume_store": FolderStore(tmp_path)}
    with pytest.raises(Unavailable, match="HIVE_CANNOT_OPEN_SPLIT"):
        ask(**run)
    assert ask(**run) == ask(**run) == [(2,)]
    assert len(scripted.executions) == ATTEMPTS + 2


def test_a_failure_that_never_passes_is_final_after_some_rounds(scripted, tmp_path):
    scripted.statuses = [failed("Internal error", retryable=True)] * 99
    for raised in [*[Unavailable] * (ROUNDS - 1), QueryFailed, QueryFailed]:
        with pytest.raises(raised):
            ask(run_id="one", resume_store=FolderStore(tmp_path))
    assert len(scripted.executions) == ATTEMPTS * ROUNDS


@pytest.mark.parametrize(
    ("statuses", "stops_every_query"),
    [
        ([failed("Internal error", retryable=True)] * ATTEMPTS, True),
        ([{"State": "CANCELLED", "StateChangeReason": "Bytes scanned limit was exceeded"}], True),
        ([failed(SLOW_DOWN)] * ATTEMPTS, True),
        ([failed("Query timeout")], True),
        ([{"State": "FAILED", "StateChangeReason": "Too slow", "AthenaError": {"ErrorType": 206}}], True),
        ([failed("HIVE_BAD_DATA: Not valid Parquet file")], True),
        ([failed("Insufficient Lake Formation permission(s) on t")], True),
        ([failed("DIVISION_BY_ZERO: Division by zero")], False),
        ([failed("Query exhausted resources at this scale factor")], False),
    ],
)
def test_a_failed_query_says_why_and_whether_a_smaller_one_may_work(scripted, statuses, stops_every_query):
    scripted.statuses = [*statuses]
    with pytest.raises(QueryFailed) as failure:
        ask()
    assert failure.value.detail in statuses[-1]["StateChangeReason"]
    assert failure.value.stops_every_query == stops_every_query
    assert len(scripted.executions) == len(statuses)


@pytest.mark.parametrize(
    ("status", "attempts", "kind", "traits"),
    [
        (failed("Reworded", 210), 1, "the query reached Athena's time limit", {"stops_every_query"}),
        (failed("Reworded", 0), 1, "Athena error", {"is_out_of_resources", "may_quote_data"}),
        (failed("Reworded", 8), 1, "Athena error", {"is_out_of_resources", "may_quote_data"}),
        (failed("Reworded", 1400), ATTEMPTS, "Athena error", {"stops_every_query", "may_quote_data"}),
        (failed("Reworded", 1406), ATTEMPTS, "Athena error", {"stops_every_query", "may_quote_data"}),
        (failed("Reworded", 1500), 1, "Athena error", {"stops_every_query"}),
        (failed("No right to s3://SlowDown/t", 1501), 1, "Athena error", {"stops_every_query"}),
        (
            failed("INVALID_CAST_ARGUMENT: Cannot cast 'Slow Down'", 1100),
            1,
            "INVALID_CAST_ARGUMENT",
            {"may_quote_data"},
        ),
    ],
)
def test_the_error_type_outranks_the_wording(scripted, status, attempts, kind, traits):
    scripted.statuses = [status] * ATTEMPTS
    with pytest.raises(QueryFailed) as failure:
        ask()
    found = {name for name, value in vars(failure.value).items() if value is True}
    assert (len(scripted.executions), failure.value.kind, found) == (attempts, kind, traits)


@pytest.mark.parametrize(("query", "error_type"), [("SELECT 1 FORM t", 1006), ("SELECT no_such(1)", 1303)])
def test_the_local_athena_sends_an_error_type(athena, query, error_type):
    with pytest.raises(QueryFailed):
        AthenaEngine(Lake().session, Access(), AthenaOptions()).query(sql(query))
    assert [*athena.executions.values()][-1].status["AthenaError"]["ErrorType"] == error_type


@pytest.mark.parametrize("refusal", [("TooManyRequestsException", 400), ("InternalServerException", 500)])
def test_a_busy_athena_is_unavailable(scripted, refusal):
    scripted.refusal = refusal
    with pytest.raises(Unavailable):
        ask()


def test_a_denied_call_is_final(scripted):
    scripted.refusal = ("AccessDeniedException", 400)
    with pytest.raises(QueryFailed) as failure:
        ask()
    assert "AccessDeniedException" in failure.value.detail
    assert failure.value.stops_every_query
