"""What is shipped works with nothing but itself."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from lakepact.local.template import Template
from tests.stack.access.hosting import dashboard_template
from tests.support.contracts import contract_text
from tests.support.schemas import ROOT

pytestmark = pytest.mark.slow

TEMPLATE = Template("built", "http://127.0.0.1:9", {"LakeDatabases": ["a"], "LakeBuckets": ["a"]})
NESTED = {f"Dashboard/{name}": each for name, each in dashboard_template(TEMPLATE).functions()}
del NESTED["Dashboard/SiteFunction"]  # its layer is the site, and it imports only boto3
FUNCTIONS = dict(TEMPLATE.functions()) | NESTED
LAYERS = {
    TEMPLATE.name(logical_id): logical_id for logical_id, _ in TEMPLATE.resources("AWS::Serverless::LayerVersion")
}
LAMBDA_LIMIT = 250 * 2**20


def sam_build(folder, **variables):
    sam = shutil.which("sam", path=f"{ROOT / '.venv-sam' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if sam is None:
        pytest.skip("The SAM CLI is not installed. Run `make test`, which installs it.")
    environment = os.environ | {"PYTHON": sys.executable, **variables}
    done = subprocess.run(
        [sam, "build", "--build-dir", folder], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def layers_of(function, built):
    return [built / LAYERS[name] / "python" for name in FUNCTIONS[function]["Layers"]]


def test_sam_builds_for_lambda_within_its_size_limit(tmp_path):
    built = sam_build(tmp_path / "built")
    extensions = [each.name for each in built.rglob("*.cpython-*.so")]
    assert extensions
    assert [name for name in extensions if not name.endswith("cpython-313-aarch64-linux-gnu.so")] == []
    for function in FUNCTIONS:
        files = [each for layer in layers_of(function, built) for each in layer.rglob("*") if each.is_file()]
        assert sum(file.stat().st_size for file in files) < LAMBDA_LIMIT


@pytest.fixture(scope="module")
def built_here(tmp_path_factory):
    return sam_build(tmp_path_factory.mktemp("sam") / "built", LAKEPACT_LAYER_FOR="this-machine")


def test_the_built_dashboard_has_its_deployer_and_its_files(built_here):
    folder = built_here / "Dashboard"
    resources = yaml.safe_load((folder / "template.yaml").read_text())["Resources"]
    assert (folder / resources["SiteFunction"]["Properties"]["CodeUri"] / "handler.py").is_file()
    assert (folder / resources["SiteLayer"]["Properties"]["ContentUri"] / "index.html").is_file()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_handler_runs_with_only_its_layers(function, built_here):
    # Compiling a contract also reaches the standards' schemas, time zones and what is imported late.
    rule = {"type": "sql", "query": "SELECT count(*) FROM t", "mustBe": 1}
    script = f"""
import sys
sys.path[:0] = {[str(each) for each in (built_here / function, *layers_of(function, built_here))]!r}
import handler
from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.documents.document import read_document
contract = compile_contract(read_document({contract_text({"quality": [rule]}).encode()!r}, "c.yaml"), CompileContext())
assert callable(handler.handler) and "t:sql" in contract.suites[0].checks
if "duckdb" in sys.modules:
    import lakepact.engines.athena.engine, lakepact.sql.user.rules, numpy, openpyxl, regex
print(sys.modules["lakepact"].__file__)
"""
    environment = os.environ | {
        name: str(each) for name, each in FUNCTIONS[function]["Environment"]["Variables"].items()
    }
    done = subprocess.run([sys.executable, "-I", "-S", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.startswith(str(built_here / "CoreLayer")), done.stderr
    assert not (built_here / "CoreLayer" / "python" / "lakepact" / "local").exists()
