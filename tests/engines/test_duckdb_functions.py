import json
import subprocess
import sys

from tests.support.contracts import contract_text

WITHOUT_NUMPY = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("numpy", "pandas", "pyarrow") else find(name, *rest)

from lakepact.cli.main import main

main()
"""


def test_a_backreference_is_checked_in_a_large_csv_file_where_numpy_is_not_installed(tmp_path):
    properties = [{"name": "code", "logicalType": "string", "logicalTypeOptions": {"pattern": r"^(?!x)(.)\1"}}]
    (tmp_path / "t.yaml").write_text(contract_text([*properties, {"name": "note"}]))
    (tmp_path / "t.csv").write_text("code,note\n" + f'aa,"{"n" * 1000}"\n' * 2500 + "ab,n\nxx,n\n")
    command = [sys.executable, "-c", WITHOUT_NUMPY, "check", "t.yaml", "t.csv", "--format", "json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    failed = {
        clause["id"]: clause["observed"] for clause in json.loads(done.stdout)["clauses"] if clause["state"] == "fail"
    }
    assert failed == {"t.code:pattern": 2}
