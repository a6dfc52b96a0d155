"""Whatever happens to a gate, latest.json names a whole release."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.gate.stored_releases import file_hash
from tests.support.commands import command_line

pytestmark = pytest.mark.slow

RULE = {"type": "custom", "engine": "dataraft", "implementation": {"predicate": "n > 0", "action": "quarantine"}}
OBJECT = {"properties": [{"name": "n", "logicalType": "integer"}], "quality": [RULE]}

# Dies, as by `kill -9`, just before the nth thing that it does to the output folder. Forks spare it the imports.
KILLED_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys
import lakepact.cli.commands.gate
from lakepact.cli.main import main

def run(folder, fatal_step):
    steps = itertools.count()
    def hook(event, arguments):
        if event.startswith(("open", "os.", "shutil.")) and folder in str(arguments) and next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)
    sys.argv = ["lakepact", "gate", "contract.yaml", "new.csv", "--into", folder]
    main()

for step in itertools.count():
    shutil.copytree("out", f"killed-{step}")
    if not (child := os.fork()):
        run(f"killed-{step}", step)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break
"""


STOPPED_IN_MID_QUERY = """
import os, signal, threading
from lakepact.cli.main import main
from lakepact.engines.duckdb.engine import DuckDbEngine

query = DuckDbEngine.query
def stopped(engine, sql):
    if "hash(" in sql.text.lower():
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGTERM]).start()
    return query(engine, sql)
DuckDbEngine.query = stopped
main()
"""


def assert_whole(gate):
    assert file_hash(gate.latest / "data.parquet") == gate.manifest["files"][0]["hash"]
    assert len(gate.released()) == gate.manifest["rows"]["released"]
    assert (
        not gate.manifest["rows"]["quarantined"]
        or (gate.out / "quarantine" / gate.latest.name / "rows.parquet").exists()
    )
    for release in (gate.out / "releases").iterdir():
        assert sorted(file.name for file in release.iterdir()) == ["data.parquet", "manifest.json"]


def test_a_gate_killed_at_any_step(gate, tmp_path):
    gate.contract(OBJECT)
    gate.deliver("n\n1\n", arrived=1000)
    Path("new.csv").write_text("n\n2\n-3\n")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP], check=True, capture_output=True, env=environment)

    survivors = []
    for gate.out in sorted(Path().glob("killed-*"), key=lambda folder: int(folder.name[7:])):
        assert_whole(gate)
        survivors += gate.released()
        assert gate.deliver(None, name="new.csv")["is_latest"]
        assert_whole(gate)
        assert list(gate.out.rglob(".unfinished*")) == []
    assert len(survivors) > 20
    assert [value for value, _ in itertools.groupby(survivors)] == [(1,), (2,)]


def test_gates_that_run_at_once(gate):
    gate.contract(OBJECT)
    for number in (1, 2, 3):
        Path(f"{number}.csv").write_text(f"n\n{number}\n-1\n")
        os.utime(f"{number}.csv", (1000 * number, 1000 * number))
    commands = [command_line("gate", "contract.yaml", f"{number}.csv", "--into", "out") for number in (3, 3, 2, 1, 1)]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * 5
    assert_whole(gate)
    assert (gate.released(), len(list((gate.out / "releases").iterdir()))) == ([(3,)], 3)


def test_a_gate_that_is_told_to_stop_in_mid_query_cleans_up(gate, tmp_path):
    endless = {"type": "sql", "query": "SELECT count(*) FROM t a, t b, t c WHERE hash(a.n, b.n, c.n) = 1", "mustBe": 0}
    gate.contract({"properties": [{"name": "n"}], "quality": [endless]})
    Path("d.csv").write_text("\n".join(["n", *map(str, range(10_000))]))
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", STOPPED_IN_MID_QUERY, "gate", "contract.yaml", "d.csv", "--into", "out"]
    done = subprocess.run(
        command, env=os.environ | {"TMPDIR": str(scratch)}, capture_output=True, timeout=120, check=False
    )
    assert (done.returncode, [*scratch.iterdir()]) == (130, [])
    assert b"Traceback" not in done.stderr


def test_a_file_that_changes_under_the_gate_is_not_released(gate, monkeypatch):
    write = DuckDbEngine.write_parquet

    def after_a_change(engine, query):
        Path("delivery.csv").write_text("n\n5\n6\n")
        return write(engine, query)

    monkeypatch.setattr(DuckDbEngine, "write_parquet", after_a_change)
    gate.contract(OBJECT)
    assert (gate.deliver("n\n1\n"), gate.exit_code) == (None, 3)
    assert "changed while it was being checked" in gate.clauses["t:present"]["reason"]


def test_the_gate_of_a_stack_imports_nothing_that_only_a_folder_needs():
    script = "import sys, lakepact.stack.delivery; print({'filelock', 'pyarrow', 'pyiceberg'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
