"""Make a bundle, and read it. Everything read is held to its schema."""

import json
import zipfile
from pathlib import Path

from tests.support.commands import lakepact
from tests.support.schemas import valid

SCHEMAS = {"manifest": "bundle", "graph": "graph"} | {
    name: f"bundle-{name}" for name in ("artifacts", "ledger", "results")
}


class Bundle:
    def __init__(self, *arguments, run=lakepact):
        self.path = Path(f"bundle-{len([*Path().glob('*.zip')])}.zip")
        done = run("evidence", *arguments, "--out", self.path, "--format", "json")
        assert done.exit_code == 0, done.output
        self.digest = valid("evidence", done.json)["digest"]
        with zipfile.ZipFile(self.path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.json = {name: valid(schema, json.loads(self.members[f"{name}.json"])) for name, schema in SCHEMAS.items()}
        self.entries = {document["id"]: document for document in self.json["ledger"]["documents"]}

    def clause(self, clause_id, of="orders"):
        (found,) = [clause for clause in self.entries[of]["clauses"] if clause["id"] == clause_id]
        return found["state"], found["assurance"]
