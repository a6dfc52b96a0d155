import json
import os
from pathlib import Path

import pytest
import yaml

from lakepact.engines.duckdb.connection import connect
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF, contract_text
from tests.support.schemas import valid


class Gate:
    """Gates files in the current folder into `out`."""

    out = Path("out")

    def contract(self, schema_object, **top):
        Path("contract.yaml").write_text(contract_text(schema_object, **top), encoding="utf-8")

    def deliver(self, text, *flags, name="delivery.csv", arrived=None, as_of=AS_OF):
        if text is not None:
            Path(name).write_text(text, encoding="utf-8")
        if arrived:
            os.utime(name, (arrived, arrived))
        return self._run("gate", "contract.yaml", name, "--into", self.out, "--as-of", as_of, *flags)

    def project(self, text, *flags, name="delivery.csv", as_of=AS_OF, **keys):
        if text is not None:
            Path(name).write_text(text, encoding="utf-8")
        project = {"id": "wells", "contract": "contract.yaml", "source": name, "target": str(self.out), **keys}
        Path("project.yaml").write_text(yaml.safe_dump(project, sort_keys=False), encoding="utf-8")
        return self._run("run", "project.yaml", "--as-of", as_of, *flags)

    def _run(self, *arguments):
        done = lakepact(*arguments, "--format", "json")
        self.output = done.output
        self.exit_code = done.exit_code
        self.report = valid("lint" if done.exit_code == 2 else "gate", done.json)
        self.clauses = {clause["id"]: clause for clause in self.report["clauses"]}
        return self.report.get("release")

    @property
    def messages(self):
        return [diagnostic["message"] for diagnostic in self.report["diagnostics"]]

    @property
    def latest(self):
        return self.out / valid("latest", json.loads((self.out / "latest.json").read_text()))["path"]

    @property
    def manifest(self):
        return valid("manifest", json.loads((self.latest / "manifest.json").read_text()))

    def released(self, columns="*"):
        return self.query(f"SELECT {columns} FROM '{self.latest}/data.parquet'")

    def types(self):
        return {name: of for name, of, *_ in self.query(f"DESCRIBE FROM '{self.latest}/data.parquet'")}

    def quarantined(self, columns, folder="out/quarantine"):
        return self.query(f"SELECT {columns} FROM '{folder}/*/rows.parquet' ORDER BY lakepact_line")

    def query(self, text):
        with connect() as connection:
            return connection.execute(text).fetchall()


@pytest.fixture
def gate(tmp_path, monkeypatch, far_from_utc):
    monkeypatch.chdir(tmp_path)
    return Gate()
