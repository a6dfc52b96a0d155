"""What is stored about loads: periods, known offenders, the watch's history, incidents of a table and answers."""

import json
from contextlib import chdir
from pathlib import Path

from lakepact.local.lake_folder import LakeMirror
from tests.stack.shop import FILE
from tests.stored.keeping import keep_stack, without_local_paths
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.engines import write_parquet

ROWS = "id,day,amount\n1,2026-06-01,5\n2,2026-06-02,\n"
COLUMNS = [
    {"name": "id", "logicalType": "integer", "primaryKey": True},
    {"name": "day", "logicalType": "date"},
    {"name": "amount", "logicalType": "integer", "required": True},
]


def contract(**own):
    servers = [{"server": "lake", "type": "athena", "schema": "loads"}]
    return contract_text({"properties": COLUMNS, "customProperties": settings(**own)}, servers=servers)


def fill_lake(folder):
    rows = "FROM (VALUES (1, DATE '2026-06-01', 5), (2, DATE '2026-06-02', NULL)) AS t(id, day, amount)"
    LakeMirror().load("loads", "t", write_parquet(folder / "t.parquet", rows))


def delivery(number):
    return f"id,day,amount\n{number},2026-06-01,{number}\n"


def capture_files(folder):
    folder.mkdir(parents=True)
    with chdir(folder):
        Path("case.yaml").write_text(contract(period="day"))
        Path("watched.yaml").write_text(contract(watch=True))
        Path("t.csv").write_text(ROWS)
        Path("1.csv").write_text(delivery(1))
        accepted = ["--clause", "t.amount:required", "--until", "2999-01-01", "--reason", "lost", "--out", "known.yaml"]
        lakepact("accept", "case.yaml", "t.csv", *accepted)
        lakepact("gate", "watched.yaml", "1.csv", "--into", "released")
    without_local_paths(folder)


def capture_stack(folder):
    snooze = {"snooze": "case", "for": "4h", "by": "on-call", "reason": "a backfill"}
    keep_stack(folder, [(FILE, contract(period="day")), ("responses/sales/1.json", json.dumps(snooze))], fill_lake)
