"""The part of Athena's API that pyathena uses, in front of Trino. moto's Athena runs no SQL."""

import json
import threading
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from werkzeug import Request, Response

from lakepact.formats import Json
from lakepact.local import trino

MAX_QUERY_BYTES = 262_144
PAGE_ROWS = 1000
NODE_SECONDS = 30
ENGINE = {"SelectedEngineVersion": "AUTO", "EffectiveEngineVersion": "Athena engine version 3"}

# Athena's number for an error, by Trino's name for it or else for its class.
_ERROR_TYPES = {
    "EXCEEDED_TIME_LIMIT": 206,
    "SYNTAX_ERROR": 1006,
    "INVALID_FUNCTION_ARGUMENT": 1106,
    "INVALID_VIEW": 1107,
    "TABLE_NOT_FOUND": 1110,
    "NOT_SUPPORTED": 1200,
    "FUNCTION_NOT_FOUND": 1303,
    "PERMISSION_DENIED": 1500,
    "INSUFFICIENT_RESOURCES": 0,
    "USER_ERROR": 1000,
    "EXTERNAL": 1001,
}
_INTERNAL_ERROR = 200


class _InvalidRequest(Exception):
    pass


@dataclass
class QueryExecution:
    request: Json
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    submitted: float = field(default_factory=time.time)
    status: Json = field(default_factory=lambda: {"State": "RUNNING"})
    columns: list[Json] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    bytes_scanned: int = 0
    stop_asked: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class AthenaFront:
    def __init__(self, trino_url: str) -> None:
        self.trino_url = trino_url
        self._by_token: dict[str, QueryExecution] = {}
        self.executions: dict[str, QueryExecution] = {}
        self.patience = 2.0  # seconds that a poll waits, which spares a quick query the client's pause
        self.application = Request.application(self._respond)

    def _respond(self, request: Request) -> Response:
        try:
            return Response(json.dumps(self._route(request)), content_type="application/json")
        except _InvalidRequest as error:
            headers = {"x-amzn-ErrorType": "InvalidRequestException"}
            return Response(json.dumps({"Message": str(error)}), 400, headers, content_type="application/json")

    def _route(self, request: Request) -> Json:
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["workgroups", name]:
                return {"WorkGroup": {"Name": name, "State": "ENABLED", "Configuration": {"EngineVersion": ENGINE}}}
            case "POST", ["query-executions"]:
                return {"QueryExecutionId": self._start(json.loads(request.data)).id}
            case "GET", ["query-executions", key] if key in self.executions:
                self.executions[key].ended.wait(self.patience)
                return {"QueryExecution": _described(self.executions[key])}
            case "GET", ["query-executions", key, "results"] if key in self.executions:
                start, size = int(request.args.get("NextToken", 0)), int(request.args.get("MaxResults", PAGE_ROWS))
                return _page(self.executions[key], start, size)
            case "POST", ["query-executions", key, "stop"] if key in self.executions:
                self.executions[key].stop_asked = True
                return {}
        raise _InvalidRequest(f"the local Athena has no {request.method} {request.path}")

    def _start(self, request: Json) -> QueryExecution:
        if len(request["QueryString"].encode()) > MAX_QUERY_BYTES:
            raise _InvalidRequest(f"QueryString must have length less than or equal to {MAX_QUERY_BYTES}")
        new = QueryExecution(request)
        execution = self._by_token.setdefault(request.get("ClientRequestToken", new.id), new)
        if execution is new:
            self.executions[new.id] = new
            threading.Thread(target=self._run, args=(new,), daemon=True).start()
        elif execution.request != request:
            raise _InvalidRequest("Idempotent parameters do not match")
        return execution

    def _run(self, execution: QueryExecution) -> None:
        try:
            # For some seconds after it starts, Trino may not know that its own node has the catalogs.
            while _has_no_node(status := self._follow(execution)) and time.time() < execution.submitted + NODE_SECONDS:
                time.sleep(0.2)
            execution.status = status
        except OSError as error:
            execution.status = _failed({"errorName": "INTERNAL_ERROR", "message": f"Trino is gone: {error}"})
        execution.ended.set()

    def _follow(self, execution: QueryExecution) -> Json:
        schema = execution.request.get("QueryExecutionContext", {}).get("Database", "default")
        sql = execution.request["QueryString"]
        reply = trino.call(f"{self.trino_url}/v1/statement", method="POST", sql=sql, schema=schema)
        while True:
            execution.columns = reply.get("columns", execution.columns)
            execution.rows += reply.get("data", [])
            execution.bytes_scanned = reply["stats"].get("physicalInputBytes", 0)
            if "error" in reply:
                return _failed(reply["error"])
            if "nextUri" not in reply:
                return {"State": "SUCCEEDED"}
            if execution.stop_asked:
                trino.call(reply["nextUri"], method="DELETE")
                return {"State": "CANCELLED", "StateChangeReason": "Query cancelled by user"}
            reply = trino.call(reply["nextUri"])


def _failed(error: Json) -> Json:
    reason = f"{error['errorName']}: {error.get('message', '')}"
    category = 2 if error.get("errorType") in ("USER_ERROR", "EXTERNAL") else 1
    number = _ERROR_TYPES.get(error["errorName"], _ERROR_TYPES.get(error.get("errorType", ""), _INTERNAL_ERROR))
    detail = {"ErrorCategory": category, "ErrorType": number, "Retryable": False, "ErrorMessage": reason}
    return {"State": "FAILED", "StateChangeReason": reason, "AthenaError": detail}


def _has_no_node(status: Json) -> bool:
    return str(status.get("StateChangeReason")).startswith("NO_NODES_AVAILABLE")


def _described(execution: QueryExecution) -> Json:
    return {
        "QueryExecutionId": execution.id,
        "Query": execution.request["QueryString"],
        "StatementType": "DML",
        "WorkGroup": execution.request.get("WorkGroup", "primary"),
        "ResultConfiguration": execution.request.get("ResultConfiguration", {}),
        "EngineVersion": ENGINE,
        "Status": {**execution.status, "SubmissionDateTime": execution.submitted},
        "Statistics": {"DataScannedInBytes": execution.bytes_scanned},
    }


def _page(execution: QueryExecution, start: int, size: int) -> Json:
    if execution.status["State"] != "SUCCEEDED":
        raise _InvalidRequest(f"Query did not finish successfully. Final query state: {execution.status['State']}")
    rows = [[column["name"] for column in execution.columns], *execution.rows]  # Athena's first row is the header
    columns = [*map(_column, execution.columns)]
    page = [{"Data": [_cell(value) for value in row]} for row in rows[start : start + size]]
    more = {"NextToken": str(start + size)} if start + size < len(rows) else {}
    return {"ResultSet": {"Rows": page, "ResultSetMetadata": {"ColumnInfo": columns}}, **more}


def _column(column: Json) -> Json:
    name, of = column["name"], column["typeSignature"]
    numbers = [argument["value"] for argument in of.get("arguments", ()) if argument["kind"] == "LONG"]
    precision, scale, *_ = [*numbers, 0, 0]
    described = {"Type": of["rawType"], "Precision": precision, "Scale": scale, "Nullable": "UNKNOWN"}
    return {"Name": name, "Label": name, **described}


def _cell(value: Any) -> Json:
    return {} if value is None else {"VarCharValue": value if isinstance(value, str) else json.dumps(value)}
