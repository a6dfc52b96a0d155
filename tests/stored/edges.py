"""The awkward things that 0.1.0 could store. It wrote 0.1.0/edges, as `python -m tests.stored.edges`."""

import tempfile
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lakepact.local.lake_folder import LakeMirror
from tests.stored.capture import HERE
from tests.stored.keeping import keep_stack, without_local_paths, without_pages
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet

EDGES = HERE / "0.1.0" / "edges"
SERVERS = [{"server": "lake", "type": "athena", "schema": "stored"}]
PURPOSE = "Cafés in Zürich, priced in €"
ROWS = "id,dose\n1,7001\n2,91234\n3,\n,7002\n"
ID = {"name": "id", "logicalType": "integer"}
FEW_NULLS = {"metric": "nullValues", "unit": "percent", "mustBeLessThan": 10}


def in_windows_1252():
    return contract_text([ID], id="cafes", servers=SERVERS, description={"purpose": PURPOSE}).encode("cp1252")


def with_prose(version):
    of = {"properties": [ID | {"quality": [FEW_NULLS]}], "quality": [{"type": "text", "description": "Ids are fair"}]}
    retention = [{"property": "retention", "value": 3, "unit": "y"}]
    return contract_text(of, id="prose", version=version, servers=SERVERS, slaProperties=retention)


def with_phi():
    """0.1.0 did not take `phi` to be sensitive."""
    largest = {"type": "sql", "name": "largest", "query": "SELECT max(dose) FROM t", "mustBeLessThan": 9000}
    dose = {"name": "dose", "logicalType": "integer", "classification": "phi", "logicalTypeOptions": {"maximum": 9000}}
    return contract_text([ID, dose | {"quality": [largest]}], id="doses", servers=SERVERS)


def feed():
    seen = {"name": "seen", "logicalType": "timestamp", "classification": "restricted"}
    latency = [{"property": "latency", "value": 24, "unit": "h", "element": "t.seen"}]
    return contract_text([seen], id="visits", slaProperties=latency)


def fill_lake(folder):
    rows = "SELECT * FROM (VALUES (1, 7001), (2, 91234), (3, NULL), (NULL, 7002)) AS t(id, dose)"
    LakeMirror().load("stored", "t", write_parquet(folder / "t.parquet", rows))


def capture_stack(folder):
    uploads = [
        ("contracts/sales/cafes.yaml", in_windows_1252()),
        ("contracts/sales/prose-1.yaml", with_prose("1.0.0")),
        ("contracts/sales/prose-2.yaml", with_prose("2.0.0")),
        ("contracts/sales/doses.yaml", with_phi()),
        ("contracts/sales/visits.yaml", feed()),
        ("deliveries/sales/prose/t/1.csv", "id\nx\n"),
        ("deliveries/sales/doses/t/dose=91234/1.csv", "id\n1\n"),
        ("deliveries/sales/visits/t/1.csv", f"seen\n{datetime.now(UTC) - timedelta(hours=20):%Y-%m-%d %H:%M:%S}\n"),
    ]
    keep_stack(folder, uploads, fill_lake)


def capture_site(folder):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("t.csv").write_text(ROWS)
        texts = {"prose.yaml": with_prose("2.0.0").encode(), "doses.yaml": with_phi().encode()}
        for name, raw in {"cafes.yaml": in_windows_1252(), **texts}.items():
            Path(name).write_bytes(raw)
            lakepact("check", name, "t.csv", "--out", folder)
    without_pages(folder)
    without_local_paths(folder)


if __name__ == "__main__":
    import tests.conftest  # noqa: F401  (it keeps every client away from AWS)

    capture_site(EDGES / "site")
    capture_stack(EDGES / "stack")
