"""What each release stored opens, whole, in this one. The folders beside this file are never edited."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from boto3.dynamodb.types import TypeDeserializer

from lakepact import __version__
from lakepact.aws.table import plain_value
from tests.stack.shop import FILE
from tests.stored.capture import HERE, contract, fill_lake
from tests.support.commands import lakepact
from tests.support.stacks import on_moto

RELEASES = sorted(each.name for each in HERE.iterdir() if (each / "stack").is_dir())


def test_this_version_has_its_samples():
    assert __version__ in RELEASES


@pytest.mark.parametrize("release", RELEASES)
def test_releases_reports_bundles_profiles_and_sites_open(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / release / "files", tmp_path / "files"))
    assert lakepact("evidence", "verify", "bundle.zip", Path("bundle.digest").read_text()).exit_code == 0
    assert lakepact("evidence", "report", "verify", "report.json").exit_code == 0
    assert lakepact("evidence", "case.yaml", "--results", "result.json", "--out", "again.zip").exit_code == 0
    assert lakepact("profile", "case.yaml", "t.csv", "--baseline", "previous").exit_code == 0

    released = json.loads(Path("released/latest.json").read_text())["release_id"]
    assert (
        lakepact("gate", "case.yaml", "t.csv", "--into", "released", "--format", "json").json["release"]["id"]
        == released
    )
    assert lakepact("check", "case.yaml", "t.csv", "--out", "site").exit_code == 0
    (history,) = Path("site/data/history").rglob("*.json")
    assert json.loads(history.read_text())["runs"]["states"] == "pp"


def restore(stack, folder):
    """S3 gives each upload a new version id, so the old ones are replaced wherever they stand."""
    new_ids = {}
    for upload in map(json.loads, (folder / "inbox.jsonl").read_text().splitlines()):
        new_ids[upload["version_id"].encode()] = stack.stores.inbox.upload(
            upload["key"], upload["text"].encode(upload.get("as", "utf-8")), {}
        ).encode()
    stack.intercept("Ingest")
    stack.intercept("Gate")

    def renewed(raw):
        for old, new in new_ids.items():
            raw = raw.replace(old, new)
        return raw

    for name, bucket in {"results": stack.stores.results, "releases": stack.stores.releases}.items():
        for file in [each for each in (folder / name).rglob("*") if each.is_file()]:
            bucket.write(
                renewed(file.relative_to(folder / name).as_posix().encode()).decode(), renewed(file.read_bytes())
            )
    for line in renewed((folder / "registry.jsonl").read_bytes()).splitlines():
        item = json.loads(line, object_hook=lambda each: {"B": base64.b64decode(each["B"])} if "B" in each else each)
        item = plain_value(TypeDeserializer().deserialize({"M": item}))
        stack.stores.table.put(item["pk"], item["sk"], item)


@on_moto
@pytest.mark.parametrize("release", RELEASES)
def test_a_stack_goes_on_from_what_it_stored(release, stack, cloud, tmp_path):
    fill_lake(tmp_path)
    restore(stack, HERE / release / "stack")
    listener = stack.listen()
    assert (stack.states(), len(stack.index()["refusals"])) == ({"case": "warn"}, 1)
    assert [node.id for node in stack.stores.published.graph().nodes] == ["case", "report"]

    stack.sweep(full=True)
    assert stack.send(FILE, contract("1.0.1"))["diff"]["old"]["version"] == "1.0.0"
    compliance = stack.compliance("case")
    assert (compliance["state"], len(compliance["versions"]), len(compliance["deliveries"])) == ("warn", 2, 1)
    assert stack.history("case", "t")["runs"]["states"].startswith("ww")
    assert (stack.incidents("case"), listener.alerts()) == ([("t.id:maximum", True)], [])
    assert ([incident["clause_count"] for incident in stack.index()["incidents"]], listener.messages()) == ([1], [])
    assert stack.send("deliveries/sales/case/t/2.csv", "id\n2\n")["release"]["is_latest"]
