from pathlib import Path

import pytest
import yaml

from lakepact.gate.project import SCHEMA
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.schemas import published, valid

PROJECT = {"id": "wells", "contract": "contract.yaml", "source": "in/*.csv", "target": "out"}


@pytest.fixture
def project(tmp_path):
    for folder in ("project/in", "outside"):
        (tmp_path / folder).mkdir(parents=True)
    for folder in ("project", "outside"):
        (tmp_path / folder / "contract.yaml").write_text(contract_text("[{name: id}]"))
    for file in ("project/in/a.csv", "outside/b.csv"):
        (tmp_path / file).write_text("id\n1\n")
    return tmp_path / "project"


def run(project, **changes):
    (project / "project.yaml").write_text(yaml.safe_dump(PROJECT | changes, sort_keys=False))
    return lakepact("run", project / "project.yaml", "--format", "json")


def test_a_project_is_gated_from_its_own_folder(project):
    report = valid("gate", run(project).json)
    assert (report["project"], report["state"]) == ("wells", "pass")
    assert (project / "out" / "releases" / report["release"]["id"] / "data.parquet").is_file()


@pytest.mark.parametrize(
    ("changes", "links"),
    [
        ({"source": "../outside/b.csv"}, {}),
        ({"source": "in/../../outside/*.csv"}, {}),
        ({"contract": "../outside/contract.yaml"}, {}),
        ({"target": "../outside"}, {}),
        ({"quarantine": "../outside"}, {}),
        ({"data": {"t": "../outside"}}, {}),
        ({}, {"in/b.csv": "b.csv"}),
        ({"source": "in"}, {"in/more": "."}),
        ({"contract": "linked.yaml"}, {"linked.yaml": "contract.yaml"}),
        ({}, {"out": "."}),
        ({}, {"out/releases": "."}),
        ({}, {"out/latest.json": "b.csv"}),
    ],
)
def test_no_path_leaves_the_project(project, changes, links):
    outside = project.parent / "outside"
    for link, target in links.items():
        (project / link).parent.mkdir(exist_ok=True)
        (project / link).symlink_to(outside / target)
    done = run(project, **changes)
    assert done.exit_code == 2
    assert "outside the project's folder" in done.json["diagnostics"][0]["message"]
    assert sorted(path.name for path in outside.iterdir()) == ["b.csv", "contract.yaml"]


def test_the_contract_cannot_lead_outside_either(project):
    server = {"server": "files", "type": "local", "path": "../outside/b.csv", "format": "csv"}
    schema = [{"name": "t", "properties": [{"name": "id"}]}, {"name": "other"}]
    (project / "contract.yaml").write_text(contract_text(schema=schema, servers=[server]))
    assert "outside the project's folder" in run(project, object="t").output


@pytest.mark.parametrize("key", ["source", "target", "quarantine", "contract"])
@pytest.mark.parametrize(("path", "cause"), [("s3://bucket/x", "cannot be an address"), (" ", "is empty")])
def test_an_address_or_a_blank_is_no_path(project, key, path, cause):
    (error,) = run(project, **{key: path}).json["diagnostics"]
    assert error["path"] == f"/{key}"
    assert cause in error["message"]
    assert sorted(path.name for path in project.iterdir()) == ["contract.yaml", "in", "project.yaml"]


def test_a_misspelt_key_is_refused_with_its_line(project):
    (error,) = run(project, quarantin="q").json["diagnostics"]
    assert error["line"] == 5
    assert "did you mean 'quarantine'" in error["message"]
    assert lakepact("run", Path(project, "nowhere.yaml")).exit_code == 2


def test_the_published_schema_is_the_one_in_use():
    assert published("project").items() >= SCHEMA.items()
