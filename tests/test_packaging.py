"""The wheel works in a clean environment, away from this checkout."""

import hashlib
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
import yaml

from lakepact import __version__
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.schemas import ROOT

UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.mark.slow
def test_the_wheel_checks_files_alone_and_runs_the_stack_with_its_extra(tmp_path):
    def run(*command, exits_with=0):
        clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True)
        assert done.returncode == exits_with, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(requirement):
        run(*UV, "pip", "install", "--python", "env", "--constraint", ROOT / "requirements" / "dev.txt", requirement)

    run(*UV, "build", "--python", sys.executable, "--out-dir", "dist", ROOT)  # the wheel is built from the sdist
    run(*UV, "venv", "--python", sys.executable, "env")
    (wheel,), program = (tmp_path / "dist").glob("*.whl"), tmp_path / "env" / "bin" / "lakepact"
    install(wheel)
    assert run(program, "--version") == f"lakepact {__version__}\n"
    shipped = {path.name for path in (tmp_path / "env").glob("lib/*/*/lakepact*/**/*")}
    assert {"py.typed", "LICENSE", "NOTICE", "LICENSE.Apache-2.0", "LICENSE.dcs"} <= shipped

    contract, table = tmp_path / "contracts" / "sales" / "t.yaml", tmp_path / "lake" / "shop" / "t" / "t.csv"
    text = contract_text("[{name: id, unique: true}]", servers=[{"server": "lake", "type": "athena", "schema": "shop"}])
    for file, content in {contract: text, table: "id\n1\n1\n"}.items():
        file.parent.mkdir(parents=True)
        file.write_text(content)
    assert "t.id:unique" in run(program, "check", contract, table, "--out", "checked", exits_with=1)
    assert 'pip install ".[local]"' in run(program, "local", "--once", exits_with=2)

    install(f"{wheel}[local]")
    run(program, "local", ".", "--once", "--out", "site")
    for site in ("checked", "site"):
        (entry,) = json.loads((tmp_path / site / "data" / "index.json").read_text())["contracts"]
        assert (entry["state"], (tmp_path / site / "index.html").exists()) == ("fail", True)
    shutil.rmtree(tmp_path / "env")


@pytest.mark.slow
def test_the_standards_are_taken_once_and_only_from_a_wheel_with_the_pinned_hash(tmp_path):
    fetch_standards = runpy.run_path(str(ROOT / "layers" / "standards.py"))["fetch_standards"]
    wheel, pins, folder = tmp_path / "schemas-1-py3-none-any.whl", tmp_path / "pins.txt", tmp_path / "standards"
    with ZipFile(wheel, "w") as archive:
        archive.writestr("dataproduct/schemas/odps-9.schema.json", "{}")
        archive.writestr("schemas-1.dist-info/WHEEL", "Wheel-Version: 1.0")
        archive.writestr("schemas-1.dist-info/METADATA", "Name: schemas\nVersion: 1\nRequires-Python: <3")
    pins.write_text(f"{wheel} --hash=sha256:{'0' * 64}\n")
    with pytest.raises(subprocess.CalledProcessError):
        fetch_standards(folder, pins)
    assert not folder.exists()
    pins.write_text(f"{wheel} --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}\n")
    fetch_standards(folder, pins)
    wheel.unlink()
    fetch_standards(folder, pins)
    assert sorted(file.name for file in folder.iterdir()) == ["LICENSE.Apache-2.0", "NOTICE", "odps-9.json"]


def test_the_pre_commit_hook_takes_and_accepts_the_examples_documents():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    files = [path for path in (ROOT / "examples").rglob("*") if re.search(hook["files"], path.as_posix())]
    assert len(files) >= 4
    assert lakepact(*hook["entry"].split()[1:], *files).exit_code == 0
