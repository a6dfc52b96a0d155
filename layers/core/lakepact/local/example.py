"""Lay out the bundled example in a folder, with data dated from today."""

import shutil
from pathlib import Path

from lakepact.engines.duckdb.connection import connect
from lakepact.local.assets import ROOT

EXAMPLE = ROOT / "examples" / "demo"


def write_example(folder: Path) -> None:
    shutil.copytree(EXAMPLE / "contracts", folder / "contracts", copy_function=shutil.copyfile)
    with connect() as connection:
        connection.execute((EXAMPLE / "data.sql").read_text(encoding="utf-8"))
        for name, partitioned_by in connection.execute("FROM files").fetchall():
            path, rows = folder / name, connection.table(Path(name).stem)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".csv":
                rows.write_csv(str(path))
            else:
                rows.write_parquet(str(path), partition_by=partitioned_by)
