"""Keep what this version stores, for later versions to open: `python -m tests.stored.capture`, at each release."""

from contextlib import chdir
from pathlib import Path

import yaml

from lakepact import __version__
from lakepact.local.lake_folder import LakeMirror
from tests.stack.shop import FILE
from tests.stored import loads
from tests.stored.keeping import keep_stack, without_local_paths, without_pages
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.documents import product
from tests.support.engines import write_parquet

HERE = Path(__file__).parent


def contract(version="1.0.0"):
    servers = [{"server": "lake", "type": "athena", "schema": "stored"}]
    column = {"name": "id", "logicalType": "integer", "logicalTypeOptions": {"maximum": 2}}
    return contract_text([column], version=version, servers=servers, customProperties=settings(profile=True))


def fill_lake(folder):
    LakeMirror().load("stored", "t", write_parquet(folder / "t.parquet", "SELECT unnest([1, 2, 3]) AS id"))


def capture_files(folder):
    """What the commands write on a laptop."""
    folder.mkdir(parents=True)
    with chdir(folder):
        for name, text in {"case.yaml": contract(), "t.csv": "id\n1\n2\n", "sum.sql": "SELECT sum(id) FROM t"}.items():
            Path(name).write_text(text)
        Path("result.json").write_text(
            lakepact("check", "case.yaml", "t.csv", "--format", "json", "--out", "site").stdout
        )
        without_local_paths(folder)
        lakepact("gate", "case.yaml", "t.csv", "--into", "released")
        lakepact("profile", "case.yaml", "t.csv")
        lakepact("evidence", "report", "freeze", "sum.sql", "released", "--out", "report.json")
        bundled = lakepact("evidence", "case.yaml", "--results", "result.json", "--out", "bundle.zip")
        Path("bundle.digest").write_text(bundled.stdout.split()[-1])
    without_pages(folder / "site")


def capture_stack(folder):
    overrides = {"kind": "Suite", "id": "tuning", "contract": "case", "clauses": {"t.id:maximum": {"severity": "warn"}}}
    uploads = [
        ("teams.yaml", yaml.safe_dump({"teams": {"sales": {"databases": ["stored"]}}})),
        ("contracts/sales/report.yaml", yaml.safe_dump(product("report"))),
        ("contracts/sales/tuning.yaml", yaml.safe_dump(overrides)),
        ("contracts/sales/broken.yaml", "schema: ["),
        (FILE, contract()),
        ("deliveries/sales/case/t/1.csv", "id\n1\n"),
    ]
    keep_stack(folder, uploads, fill_lake)


if __name__ == "__main__":
    import tests.conftest  # noqa: F401  (it keeps every client away from AWS)

    capture_files(HERE / __version__ / "files")
    capture_stack(HERE / __version__ / "stack")
    loads.capture_files(HERE / __version__ / "loads" / "files")
    loads.capture_stack(HERE / __version__ / "loads" / "stack")
