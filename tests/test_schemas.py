"""schemas/ is generated from the typed records, and describes what each release stored."""

import json
import zipfile

import pytest
from jsonschema import Draft202012Validator

from layers import generate_dashboard_types
from layers.generate_schemas import FOLDER, PUBLISHED, generated
from tests.support.schemas import ROOT, published, valid

NAMES = sorted(file.name.removesuffix(".schema.json") for file in FOLDER.iterdir())
WRITTEN_BY_PEOPLE = {"project", "suite", "teams"}

STORED = ROOT / "tests" / "stored"
STORED_FILES = {
    "**/result.json": "check",
    "**/files/report.json": "report",
    "**/released/reports/*.json": "gate",
    "**/blocked/*/report.json": "gate",
    "**/manifest.json": "manifest",
    "**/latest.json": "latest",
    "**/profiles/**/*.json": "profile",
    "**/runs/**/*.json": "run",
    "**/samples/**/*.json": "samples",
    "**/history/**/*.json": "history",
    "**/data/contracts/**/*.json": "compliance",
    "**/compliance/contracts/**/*.json": "compliance",
    "**/incidents/*/*.json": "incidents",
    "**/incidents/*.json": "table-incidents",
    "**/versions.json": "versions",
    "**/index.json": "index",
    "**/graph.json": "graph",
    "**/receipts/contracts/**/*.json": "receipt",
    "**/receipts/deliveries/**/*.json": "delivery",
    "**/receipts/teams.yaml/*.json": "answer",
}
BUNDLE_MEMBERS = {
    "manifest.json": "bundle",
    "artifacts.json": "bundle-artifacts",
    "ledger.json": "bundle-ledger",
    "results.json": "bundle-results",
    "graph.json": "graph",
}


@pytest.mark.parametrize("entry", PUBLISHED, ids=lambda entry: entry.name)
def test_the_committed_schema_is_the_generated_one(entry):
    assert (FOLDER / f"{entry.name}.schema.json").read_text() == generated(entry), "run `make schemas`"


def test_the_dashboards_types_are_the_generated_ones():
    assert generate_dashboard_types.TYPES_FILE.read_text() == generate_dashboard_types.generated(), "run `make schemas`"


def test_only_the_schemas_of_files_that_people_write_are_written_by_hand():
    assert {*NAMES} - {entry.name for entry in PUBLISHED} == WRITTEN_BY_PEOPLE


@pytest.mark.parametrize("name", NAMES)
def test_each_schema_is_valid_json_schema(name):
    Draft202012Validator.check_schema(published(name))


@pytest.mark.parametrize("name", [name for name in NAMES if name not in WRITTEN_BY_PEOPLE])
def test_what_lakepact_writes_must_carry_its_format_version(name):
    schema = published(name)
    for form in schema.get("oneOf", [schema]):
        record = schema["$defs"][form["$ref"].rpartition("/")[2]] if "$ref" in form else form
        assert "format_version" in record["required"]
        assert record["properties"]["format_version"] == {"const": 1}


@pytest.mark.parametrize(("pattern", "name"), STORED_FILES.items())
def test_each_stored_file_matches_its_schema(pattern, name):
    files = [*STORED.glob(pattern)]
    assert files
    for file in files:
        valid(name, json.loads(file.read_bytes()))


def test_each_stored_bundle_matches_its_schemas():
    bundles = [*STORED.glob("**/bundle.zip")]
    assert bundles
    for bundle in bundles:
        for member, name in BUNDLE_MEMBERS.items():
            valid(name, json.loads(zipfile.Path(bundle, member).read_bytes()))
