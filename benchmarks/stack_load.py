"""Upload many contracts at once to the local stack, with Trino behind Athena, and count what each run costs.

It runs twice, among few contracts and among many. Half are uploaded and run; the other half are already published.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import boto3
from botocore.client import BaseClient
from msgspec import structs

from benchmarks.scaling_moto import moto_that_scales
from lakepact.engines.duckdb.connection import connect
from lakepact.local.cloud import LocalCloud, local_cloud
from lakepact.local.lake_folder import LakeMirror
from lakepact.local.stack import LocalStack
from lakepact.stack.keys import ContractKey

FEW = 20
MOST_IN_FLIGHT, MOST_GROWTH = 5, 2  # MaxConcurrentRuns; and of a run's calls and bytes, from few contracts to many
BURST = 20  # runs that are started while no query ends
POLLING = ("ReceiveMessage", "DeleteMessage", "GetQueryExecution")  # Lambda's own, or as many as the query is slow

CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: {id}
version: 1.0.0
servers: [{{server: lake, type: athena, schema: load}}]
schema:
  - name: orders
    physicalName: {id}
    properties: [{{name: id, logicalType: integer, required: true, logicalTypeOptions: {{minimum: {minimum}}}}}]
"""


@dataclass(frozen=True)
class Outcome:
    uploaded: int
    published: int
    alerted: int
    in_flight: int
    busiest_hour: int
    calls: float  # for each run
    bytes_written: float
    seconds: float

    @property
    def is_whole(self) -> bool:
        failing = sum(map(_fails, range(1, self.uploaded + 1)))
        return (self.published, self.alerted) == (self.uploaded, failing) and self.in_flight <= MOST_IN_FLIGHT


def _fails(number: int) -> bool:
    return number % 10 == 1


@contextmanager
def counting() -> Iterator[Counter[str]]:
    tally: Counter[str] = Counter()
    real = BaseClient._make_api_call  # type: ignore[attr-defined]

    def counted(client: Any, operation: str, parameters: dict[str, Any]) -> Any:
        tally[operation] += 1
        tally["calls"] += operation not in POLLING
        tally["bytes"] += len(parameters.get("Body", b"")) + len(str(parameters.get("Item", "")))
        return real(client, operation, parameters)

    with patch.object(BaseClient, "_make_api_call", counted):
        yield tally


def upload(stack: LocalStack, glue: Any, number: int) -> None:
    """Each contract has a table of its own, since those on one table share an incident. All have the same file."""
    orders = glue.get_table(DatabaseName="load", Name="orders")["Table"]
    definition = {key: orders[key] for key in ("TableType", "StorageDescriptor", "Parameters")}
    with suppress(glue.exceptions.AlreadyExistsException):
        glue.create_table(DatabaseName="load", TableInput={"Name": f"c{number}", **definition})
    text = CONTRACT.format(id=f"c{number}", minimum=5 if _fails(number) else 0)
    stack.upload(f"contracts/team{number % 20}/c{number}.yaml", text.encode())


def publish_others(stack: LocalStack, glue: Any, count: int) -> None:
    upload(stack, glue, 0)
    stack.settle()
    published = stack.stores.published
    (summary,), (node,) = published.summaries(), published.contract_nodes()
    for key in [ContractKey("others", f"o{number}") for number in range(1, count)]:
        published.set_summary(key, structs.replace(summary, id=key.id, team=key.team, href=key.href), None)
        published.set_node("contract", key, structs.replace(node, id=key.id, team=key.team, tables={}))


def queries_in_flight(cloud: LocalCloud, stack: LocalStack) -> int:
    """Each function's time is up at once, so it leaves its query running and takes the next run."""
    assert cloud.athena
    check, before = stack.functions["CheckFunction"], len(cloud.athena.executions)
    with patch.object(cloud.athena, "patience", 0), patch.object(check, "timeout", 0):
        for _ in range(BURST):
            check.poll()
    return len(cloud.athena.executions) - before


def load(cloud: LocalCloud, among: int) -> Outcome:
    stack, count = LocalStack(cloud, on_athena=True, name=f"load{among}"), among // 2
    glue = boto3.client("glue")
    publish_others(stack, glue, among - count)
    started = time.monotonic()
    for number in range(1, count + 1):
        upload(stack, glue, number)
    while stack.functions["IngestFunction"].poll() or stack.functions["PublishFunction"].poll():
        pass
    in_flight = queries_in_flight(cloud, stack)
    tally: Counter[str] = Counter()
    while waiting := [schedule for schedule in stack.clock.schedules() if schedule["Name"].startswith("resume.")]:
        for schedule in waiting:
            stack.clock.fire(schedule, datetime.now(UTC))
        with counting() as more:
            stack.settle()
        tally += more
    ours = [
        contract
        for contract in stack.stores.published.index().contracts
        if contract.team != "others" and contract.id != "c0"
    ]
    published = sum(entry.state in ("pass", "fail") and entry.results_final for entry in ours)
    hours = Counter(schedule["ScheduleExpression"].split()[1] for schedule in stack.clock.schedules())
    return Outcome(
        *(count, published, tally["Publish"], in_flight, max(hours.values())),
        *(tally["calls"] / count, tally["bytes"] / count, time.monotonic() - started),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contracts", type=int, default=2000)
    many = parser.parse_args().contracts
    with moto_that_scales(), local_cloud(with_trino=True) as cloud, tempfile.TemporaryDirectory() as folder:
        with connect() as connection:
            connection.sql("SELECT range AS id FROM range(100)").write_parquet(f"{folder}/orders.parquet")
        LakeMirror().load("load", "orders", Path(folder, "orders.parquet"))
        small, large = load(cloud, FEW), load(cloud, many)
    print(f"| | Among {FEW} contracts | Among {many:,} |\n|---|---|---|")
    for label, field in {
        "Uploaded at once": "uploaded",
        "Registered, run and published": "published",
        "Alerts sent (a tenth fail)": "alerted",
        f"Queries started while none ends (`MaxConcurrentRuns` is {MOST_IN_FLIGHT})": "in_flight",
        "Default schedules in the busiest hour": "busiest_hour",
        "AWS calls for each run": "calls",
        "Bytes written for each run": "bytes_written",
        "Seconds in all": "seconds",
    }.items():
        print(f"| {label} | {getattr(small, field):,.0f} | {getattr(large, field):,.0f} |")
    calls, written = large.calls / small.calls, large.bytes_written / small.bytes_written
    print(f"Calls {calls:.2f}x, bytes {written:.2f}x; target {MOST_GROWTH}x")
    return 0 if small.is_whole and large.is_whole and max(calls, written) <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
