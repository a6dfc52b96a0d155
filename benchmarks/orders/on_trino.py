"""Bytes that Trino reads, which are what Athena bills; and the calls that an unchanged table costs."""

import re
import shutil
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import boto3
from botocore.client import BaseClient

from benchmarks.orders import workload
from benchmarks.orders.tools import PEERS, Report, arguments, peer, run
from benchmarks.scaling_moto import moto_that_scales
from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.documents.document import read_document
from lakepact.engines.athena.engine import AthenaEngine
from lakepact.engines.duckdb.connection import connect
from lakepact.engines.engine import AthenaOptions
from lakepact.local import cloud, trino
from lakepact.model.targets import Access
from lakepact.model.types import VARCHAR, parse_type
from lakepact.results.runs import SuiteRun
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.glue.athena.scratch_tables import PARQUET_STORAGE, define_table, table_input
from lakepact.sources.glue.client import Lake
from lakepact.sources.source import Sources
from lakepact.sql.builder import Sql
from lakepact.storage.measurements import FolderStore

CALLS_PER_THOUSAND_PARTITIONS = 3  # a page of files, and one or two of partitions
_UNITS = {"B": 1, "kB": 2**10, "MB": 2**20, "GB": 2**30}


@dataclass
class Bench:
    folder: Path
    name: str = field(default_factory=lambda: f"bench{uuid.uuid4().hex[:8]}")  # of its bucket and its database

    def __post_init__(self) -> None:
        self.lake, self.s3 = Lake(), boto3.client("s3")
        self.s3.create_bucket(Bucket=self.name)
        self.lake.glue.create_database(DatabaseInput={"Name": self.name, "LocationUri": f"s3://{self.name}/iceberg"})

    def query(self, text: str) -> int:
        return AthenaEngine(self.lake.session, Access(), AthenaOptions()).query(Sql(text)).bytes_scanned or 0

    def floor(self, table: str) -> int:
        return self.query(workload.floor(f"{self.name}.{table}", "regexp_like"))

    def load(self, table: str, root: Path, files: list[Path]) -> None:
        """Again, with more files, it adds their partitions."""
        location = f"s3://{self.name}/{table}"
        with connect() as connection:
            stored = connection.read_parquet(str(files[0]), hive_partitioning=False)
            columns = {name: parse_type(str(of)) for name, of in zip(stored.columns, stored.types, strict=True)}
        for file in files:
            self.s3.upload_file(str(file), self.name, f"{table}/{file.relative_to(root)}")
        days = {found[1] for file in self.lake.files(f"{location}/") if (found := re.search("day=(.*)/", file.uri))}
        keys = {"day": parse_type("date")} if days else {}
        definition = table_input(columns, keys, {**PARQUET_STORAGE, "Location": location}, {})
        define_table(
            self.lake, self.name, definition | {"Name": table}, {f"{location}/day={day}": [day] for day in days}
        )

    def load_whole(self, table: str, rows: int, *, spoiled: bool = False) -> None:
        file = workload.write_orders(self.folder / "orders.parquet", rows, spoiled=spoiled)
        self.load(table, self.folder, [file])

    def copy_to_iceberg(self, hive: str, table: str, days: Sequence[str]) -> None:
        columns = (
            f"CAST({name} AS timestamp(6)) AS {name}" if name == "ordered_at" else name for name in workload.COLUMNS
        )
        target, rows = f"iceberg.{self.name}.{table}", f"SELECT {', '.join(columns)} FROM {self.name}.{hive}"
        self.query(f"CREATE TABLE IF NOT EXISTS {target} WITH (partitioning = ARRAY['day']) AS {rows} WITH NO DATA")
        for at in range(0, len(days), 10):  # each open partition holds memory
            some = ", ".join(f"DATE '{day}'" for day in days[at : at + 10])
            self.query(f"INSERT INTO {target} {rows} WHERE day IN ({some})")

    def check(self, contract: dict[str, Any], state: str = "pass", store: str = "store") -> SuiteRun:
        text = workload.write_yaml(self.folder / "contract.yaml", contract).read_bytes()
        compiled = compile_contract(read_document(text, "contract.yaml"), CompileContext())
        with Sources(AthenaOptions()) as sources:
            report = check_contract(
                compiled, RunContext(sources, datetime.now(UTC), store=FolderStore(self.folder / store))
            )
        if report.state != state:
            raise RuntimeError([(clause.id, clause.reason) for clause in report.clauses if clause.state != "pass"])
        return report.runs[0]

    def contract(self, table: str, *, unique_number: bool = True) -> dict[str, Any]:
        server = {"type": "athena", "schema": self.name, "stagingDir": f"s3://{self.name}/results/"}
        return workload.contract(server, table, unique_number=unique_number) | {"id": table}

    def grouped_contract(self, table: str) -> dict[str, Any]:
        """With two more rules, which judge each day alone."""
        contract = self.contract(table, unique_number=False)
        (orders,) = contract["schema"]
        rules = [
            {"metric": "rowCount", "mustBeGreaterThan": 0, "arguments": {"groupBy": "day"}},
            {"type": "custom", "engine": "lakepact", "implementation": {"predicate": "quantity > 0", "groupBy": "day"}},
        ]
        return contract | {"schema": [orders | {"quality": [*orders["quality"], *rules]}]}

    def peer_bytes(self, program: str, table: str, url: str) -> float:
        """It talks to Trino itself, so Trino's own record of its queries is read."""
        address, user = urlsplit(url), f"{self.name}{table}"
        server = {"type": "trino", "host": address.hostname, "port": address.port, "catalog": "awsdatacatalog"}
        path = workload.write_yaml(self.folder / "peer.yaml", workload.contract(server | {"schema": self.name}, table))
        sizes: dict[str, str] = {}
        with ThreadPoolExecutor() as threads:
            done = threads.submit(run, [program, "test", path], self.folder, DATACONTRACT_TRINO_USERNAME=user)
            while True:  # Trino soon forgets a query
                is_done = bool(wait([done], timeout=5).done)
                queries = [query for query in trino.call(f"{url}/v1/query") if query["session"]["user"] == user]
                sizes |= {query["queryId"]: query["queryStats"]["physicalInputDataSize"] for query in queries}
                if is_done and done.result():
                    break
        return sum(float(size.rstrip("kMGB")) * _UNITS[size.lstrip("0123456789.")] for size in sizes.values())


def against(report: Report, work: str, target: float | None, found: SuiteRun, floor: int, **others: float) -> None:
    figures = {"Lakepact": (found.bytes_scanned or 0) / floor, "Floor": 1} | {
        name: size / floor for name, size in others.items()
    }
    count = len(found.queries)
    report.row(
        work,
        target,
        "×",
        figures,
        Lakepact=f"{count} quer{'y' if count == 1 else 'ies'}",
        Floor=f"{floor / 10**6:,.0f} MB",
    )


def whole_tables(bench: Bench, report: Report, rows: int, datacontract: str | None, url: str) -> None:
    bench.load_whole("orders", rows)
    floor = bench.floor("orders")
    peers = {PEERS["datacontract"]: bench.peer_bytes(datacontract, "orders", url)} if datacontract else {}
    found = bench.check(bench.contract("orders"))
    against(report, "An unpartitioned table", 1.05, found, floor, **peers)
    by_period(bench, report, "A passing table", found, "pass")
    against(report, "The same, with nothing changed", 0, bench.check(bench.contract("orders")), floor, **peers)
    bench.load_whole("orders", rows, spoiled=True)
    found, floor = bench.check(bench.contract("orders"), "fail"), bench.floor("orders")
    if sum(bool(clause.samples) for clause in found.clauses) != len(workload.SPOILED):
        raise RuntimeError("a broken clause has no samples")
    against(report, "0.1% bad rows in five columns, with samples", 1.25, found, floor)
    by_period(bench, report, "The table with bad rows", found, "fail")


def by_period(bench: Bench, report: Report, table: str, plain: SuiteRun, state: str) -> None:
    found = bench.check(workload.with_period(bench.contract("orders")), state)
    if any(clause.state == "fail" and not clause.periods for clause in found.clauses):
        raise RuntimeError("a broken clause has no periods")
    if state == "pass" and len(found.queries) > len(plain.queries):
        raise RuntimeError("periods cost a passing run another query")
    against(report, f"{table}, with periods against without", 1.05, found, plain.bytes_scanned or 0)


def partitioned_tables(bench: Bench, report: Report, days: int, rows_per_day: int, formats: Sequence[str]) -> None:
    """A smaller run has fewer days, not smaller ones: Trino reads a file of under 3 MB whole."""
    root = workload.write_orders(bench.folder / "days", rows_per_day * (days + 1), days=days + 1, by_day=True)
    *old, new = sorted(root.iterdir())
    tables = {kind: f"{kind.lower()}{rows_per_day}" for kind in formats}

    def load(folders: Sequence[Path]) -> None:
        hive = f"hive{rows_per_day}"
        bench.load(hive, root, [file for day in folders for file in day.iterdir()])
        if "Iceberg" in tables:
            bench.copy_to_iceberg(hive, tables["Iceberg"], [day.name.removeprefix("day=") for day in folders])

    load(old)
    first = {table: bench.check(bench.contract(table), store=table) for table in tables.values()}
    for table in tables.values():  # each variant goes on from the same first run
        for variant in ("plain", "grouped"):
            shutil.copytree(bench.folder / table, bench.folder / f"{table}-{variant}")
        bench.check(bench.grouped_contract(table), store=f"{table}-grouped")
    load([new])
    for kind, table in tables.items():
        floor, label = bench.floor(table), f"{kind}, {days} days of {rows_per_day:,} rows"
        against(report, f"{label}: the first run", 1.1, first[table], floor * days // (days + 1))
        against(report, f"{label}: one new day", 0.25, bench.check(bench.contract(table), store=table), floor)
        without = bench.check(bench.contract(table, unique_number=False), store=f"{table}-plain")
        against(report, f"{label}: the same, without `order_no`'s uniqueness", 2 / days, without, floor)
        grouped = bench.check(bench.grouped_contract(table), store=f"{table}-grouped")
        against(report, f"{label}: the same, with two rules grouped by day", 2 / days, grouped, floor)
    shutil.rmtree(root)


def many_partitions(bench: Bench, report: Report, count: int) -> None:
    with connect() as connection:
        connection.sql("SELECT 1 AS id").write_parquet(str(bench.folder / "one.parquet"))
    body, location = (bench.folder / "one.parquet").read_bytes(), f"s3://{bench.name}/many"
    for at in range(count):
        bench.s3.put_object(Bucket=bench.name, Key=f"many/part={at}/0.parquet", Body=body)
    definition = table_input(
        {"id": parse_type("int")}, {"part": VARCHAR}, {**PARQUET_STORAGE, "Location": location}, {}
    )
    define_table(
        bench.lake,
        bench.name,
        definition | {"Name": "many"},
        {f"{location}/part={at}": [str(at)] for at in range(count)},
    )
    schema = [{"name": "many", "properties": [{"name": "id", "required": True}, {"name": "part"}]}]
    contract = bench.contract("many") | {"schema": schema, "slaProperties": []}
    bench.check(contract)
    calls, make_call = Counter[str](), BaseClient._make_api_call  # type: ignore[attr-defined]

    def counting(client: BaseClient, operation: str, parameters: Any) -> Any:
        calls[operation] += 1
        return make_call(client, operation, parameters)

    with patch.object(BaseClient, "_make_api_call", counting):
        bench.check(contract)
    most, listed = (
        10 + CALLS_PER_THOUSAND_PARTITIONS * count // 1000,
        ", ".join(f"{times} {name}" for name, times in calls.items()),
    )
    report.row(f"Nothing changed in {count:,} partitions", most, "calls", {"Lakepact": calls.total()}, Lakepact=listed)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["whole", "days", "large-files", "calls"])
    given = parser.parse_args()
    rows, datacontract = int(10**7 * given.scale), peer("datacontract", given.peers)
    with (
        moto_that_scales(),
        tempfile.TemporaryDirectory() as folder,
        cloud.local_cloud(with_trino=True) as running,
    ):
        bench, report = Bench(Path(folder)), Report(["Lakepact", "Floor", PEERS["datacontract"]])
        if running.athena and given.only in (None, "whole"):
            whole_tables(bench, report, rows, datacontract, running.athena.trino_url)
        if given.only in (None, "days"):
            partitioned_tables(bench, report, max(2, int(100 * given.scale)), 100_000, ["Hive", "Iceberg"])
        if given.only in (None, "large-files"):
            partitioned_tables(bench, report, max(2, int(20 * given.scale)), 300_000, ["Iceberg"])
        if given.only in (None, "calls"):
            many_partitions(bench, report, int(10_000 * given.scale))
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
