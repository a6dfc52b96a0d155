import csv
from pathlib import Path

import duckdb
import pytest

from tests.support.commands import lakepact
from tests.support.contracts import AS_OF, contract_text
from tests.support.engines import SCRATCH


class Project:
    """A contract and its data, as files for DuckDB or as Glue tables for Trino."""

    def __init__(self, engine):
        self.engine, self._paths = engine, {}

    def contract(self, schema_object, **top):
        if self.engine.name == "athena":
            top["servers"] = [{"server": "lake", "type": "athena", "schema": self.engine.database}]
        Path("c.yaml").write_text(contract_text(schema_object, **top), encoding="utf-8")

    def data(self, source, name="t"):
        if self.engine.name == "athena":
            self.engine.load(name, source)
        else:
            self._paths[name] = f"{name}={self.engine.save(name, source)}"

    def run(self, command, *arguments):
        fixed = ["--as-of", AS_OF, "--scratch-database", SCRATCH]
        return lakepact(command, "c.yaml", *self._paths.values(), *fixed, *arguments)

    def failed_rows(self, *arguments, file="bad.parquet", columns="*"):
        self.done = self.run("check", "--failed-rows", file, "--format", "json", *arguments)
        return rows_in(file, columns)

    def accept(self, clause_id, *arguments, until="2026-07-01", out=("--out", "known.yaml")):
        return self.run("accept", "--clause", clause_id, "--until", until, "--reason", "old export", *out, *arguments)

    def clause(self, clause_id, *arguments):
        done = self.run("check", "--suite", "known.yaml", "--format", "json", *arguments)
        return next(clause for clause in done.json["clauses"] if clause["id"] == clause_id)


def rows_in(file, columns="*"):
    if str(file).endswith(".csv"):
        with Path(file).open(newline="", encoding="utf-8") as text:
            return [*csv.DictReader(text)]
    with duckdb.connect() as connection:
        return connection.read_parquet(str(file)).select(columns).to_arrow_table().to_pylist()


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(engine):
    return Project(engine)


@pytest.fixture
def files(on_duckdb):
    return Project(on_duckdb)
