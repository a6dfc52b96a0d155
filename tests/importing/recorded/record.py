"""Runs the cases with the real tools, and writes their verdicts into dbt.txt and soda.txt.

    python -m tests.importing.recorded.record dbt DBT_PROGRAM PACKAGES_FOLDER   # dbt-core 1.11 with dbt-duckdb
    python -m tests.importing.recorded.record soda SODA_PROGRAM                 # soda-core-duckdb 3.5
    python -m tests.importing.recorded.record export DBT_PROGRAM PACKAGES_FOLDER

The last runs what `export --to dbt` writes, and keeps that with dbt's verdicts.
The folder holds dbt_utils, dbt_expectations and dbt_date.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

from tests.importing.recorded.cases import HERE, TABLES, cases, write_dbt_project, write_models, write_soda_checks
from tests.support.commands import lakepact


def run_dbt(folder, program, packages):
    """Builds the project's models in DuckDB, and gives the status of each of its tests."""
    target = {"type": "duckdb", "path": str(folder / "lake.duckdb"), "threads": 1}
    (folder / "profiles.yml").write_text(json.dumps({"recorded": {"target": "it", "outputs": {"it": target}}}))
    (folder / "dbt_packages").symlink_to(Path(packages).resolve())
    quiet = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    for command in ("run", "test"):
        subprocess.run([program, "--quiet", command], cwd=folder, env=quiet, check=False)
    nodes = json.loads((folder / "target/manifest.json").read_text())["nodes"]
    results = json.loads((folder / "target/run_results.json").read_text())["results"]
    return {nodes[result["unique_id"]]["name"]: result["status"] for result in results}


def run_soda(folder, program):
    with duckdb.connect(folder / "lake.duckdb", config={"storage_compatibility_version": "v1.0.0"}) as database:
        for name, query in TABLES.items():
            database.execute(f"CREATE TABLE {name} AS {query}")
    settings = {"data_source lake": {"type": "duckdb", "path": str(folder / "lake.duckdb")}}
    (folder / "settings.yml").write_text(json.dumps(settings))
    (folder / ".soda").mkdir()
    (folder / ".soda/config.yml").write_text("send_anonymous_usage_stats: false\n")
    command = [program, "scan", "-d", "lake", "-c", "settings.yml", "-srf", "results.json", "checks.yml"]
    subprocess.run(
        command, cwd=folder, env=os.environ | {"HOME": str(folder), "OTEL_SDK_DISABLED": "true"}, check=False
    )
    return {check["name"]: check["outcome"] for check in json.loads((folder / "results.json").read_text())["checks"]}


def record_export(folder, *arguments):
    properties = lakepact("export", HERE / "exported.odcs.yaml", "--to", "dbt").stdout
    write_models(folder, properties)
    found = run_dbt(folder, *arguments)
    (HERE / "exported.dbt.yaml").write_text(properties, encoding="utf-8")
    (HERE / "exported.json").write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")


def record_cases(folder, tool, *arguments):
    names = write_dbt_project(folder) if tool == "dbt" else write_soda_checks(folder / "checks.yml")
    found = (run_dbt if tool == "dbt" else run_soda)(folder, *arguments)
    verdicts = ["".join((found.get(name) or "?")[0] for name in own) for own in names]
    lines = [f"{own:<3} | {case.table} | {case.test}\n" for own, case in zip(verdicts, cases(tool), strict=True)]
    (HERE / f"{tool}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "export":
            record_export(Path(scratch), *sys.argv[2:])
        else:
            record_cases(Path(scratch), *sys.argv[1:])
