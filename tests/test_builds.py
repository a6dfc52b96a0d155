"""What is shipped works with nothing but itself."""

import io
import json
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack

import boto3
import openpyxl
import pytest
import yaml

from lakepact.local.template import Template
from lakepact.stack.keys import COMPLIANCE
from tests.stack.access.hosting import ADMINS, Reader, claims_of, dashboard_template
from tests.stack.shop import FILE, Shop
from tests.support.built_functions import built_function
from tests.support.contracts import settings
from tests.support.schemas import ROOT
from tests.support.stacks import MotoStack

pytestmark = pytest.mark.slow

TEMPLATE = Template("built", "http://127.0.0.1:9", {"LakeDatabases": ["a"], "LakeBuckets": ["a"]})
NESTED = {f"Dashboard/{name}": function for name, function in dashboard_template(TEMPLATE).functions()}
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
    extensions = [file.name for file in built.rglob("*.cpython-*.so")]
    assert extensions
    assert [name for name in extensions if not name.endswith("cpython-313-aarch64-linux-gnu.so")] == []
    for function in FUNCTIONS:
        files = [path for layer in layers_of(function, built) for path in layer.rglob("*") if path.is_file()]
        assert sum(file.stat().st_size for file in files) < LAMBDA_LIMIT


@pytest.fixture(scope="module")
def built_here(tmp_path_factory):
    return sam_build(tmp_path_factory.mktemp("sam") / "built", LAKEPACT_LAYER_FOR="this-machine")


def test_the_core_layer_has_the_standards_licences_and_no_command_line(built_here):
    package = built_here / "CoreLayer" / "python" / "lakepact"
    assert {"NOTICE", "LICENSE.Apache-2.0", "LICENSE.dcs"} <= {file.name for file in package.glob("documents/*/*")}
    assert [name for name in ("cli", "local") if (package / name).exists()] == []


@pytest.fixture(scope="module")
def built_stack(cloud, built_here, tmp_path_factory):
    """A stack on moto, each of whose functions is the built one. It has been sent a contract."""
    stack, shop = MotoStack(cloud), Shop(tmp_path_factory.mktemp("lake"))
    with ExitStack() as processes:
        for name, function in stack.functions.items():
            folders = [built_here / name, *layers_of(name, built_here)]
            function.handler = processes.enter_context(built_function(folders, function.environment))
        # These reach what is imported late: sqlglot, time zones, and regex for the lookahead.
        columns = [
            {"name": "id", "logicalType": "integer", "required": True},
            {"name": "code", "logicalType": "string", "logicalTypeOptions": {"pattern": "^(?!x)"}},
        ]
        rule = {"type": "sql", "query": "SELECT count(*) FROM t WHERE id = 1", "mustBe": 1}
        shop.fill("SELECT unnest([1, NULL]) AS id, unnest(['a', 'x']) AS code")
        daily = settings(schedule="0 6 * * *", timezone="Europe/Paris")
        stack.send(FILE, shop.contract({"properties": columns, "quality": [rule]}, customProperties=daily))
        yield stack


def test_the_built_ingest_function_registers_and_schedules_a_contract(built_stack):
    assert built_stack.receipt(FILE)["accepted"]
    assert [schedule["ScheduleExpressionTimezone"] for schedule in built_stack.schedules()] == ["Europe/Paris"]


def test_the_built_check_function_stores_a_run(built_stack):
    (run,) = built_stack.runs()
    broken = {clause["id"]: clause["observed"] for clause in run["clauses"] if clause["state"] != "pass"}
    assert broken == {"t.id:required": 1, "t.code:pattern": 1}


def test_the_built_publish_function_publishes_the_result(built_stack):
    assert (built_stack.states(), built_stack.clauses("case")["t:sql"]["state"]) == ({"case": "fail"}, "pass")


def test_the_built_gate_function_releases_a_workbook(built_stack):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "code"), (1, "a"), (2, "b")]:
        workbook.active.append(row)
    workbook.save(content)
    release = built_stack.send("deliveries/sales/case/t/1.xlsx", content.getvalue())["release"]
    assert release["rows"] == {"in": 2, "released": 2, "quarantined": 0}
    assert built_stack.stores.releases.read_json("releases/sales/case/t/latest.json")["release_id"] == release["id"]


def test_the_built_sweep_function_rebuilds_what_was_published(built_stack):
    results, before = built_stack.stores.results, built_stack.clauses("case")
    for key in [*results.keys(COMPLIANCE)]:
        results.write(key, b"garbage")
    built_stack.sweep(rebuild=True)
    assert built_stack.clauses("case") == before


def test_the_built_reader_serves_the_index(built_stack, built_here):
    name, reader = "Dashboard/ReaderFunction", Reader(built_stack)
    variables = dict(dashboard_template(built_stack.template).functions())["ReaderFunction"]["Environment"]["Variables"]
    with built_function([built_here / name, *layers_of(name, built_here)], variables) as reader.handler:
        (entry,) = reader.ask("index.json", claims_of(ADMINS)).json["contracts"]
    assert (entry["id"], entry["state"]) == ("case", "fail")


def test_the_built_site_function_deploys_the_dashboard(built_here, cloud):
    folder, s3, bucket = built_here / "Dashboard", boto3.client("s3"), f"site-{uuid.uuid4().hex}"
    resources = yaml.safe_load((folder / "template.yaml").read_text())["Resources"]
    code = folder / resources["SiteFunction"]["Properties"]["CodeUri"]
    variables = {"SITE_FOLDER": folder / resources["SiteLayer"]["Properties"]["ContentUri"]}
    s3.create_bucket(Bucket=bucket)
    event = dict.fromkeys(["StackId", "RequestId", "LogicalResourceId"], "1") | {
        "RequestType": "Create",
        "ResourceProperties": {"Bucket": bucket, "SignInAddress": cloud.url, "ClientId": "client"},
        "ResponseURL": s3.generate_presigned_url("put_object", {"Bucket": bucket, "Key": "answer"}),
    }
    with built_function([code, built_here / "CoreLayer" / "python"], variables) as handler:  # for Lambda's own boto3
        handler(event, None)
    assert json.load(s3.get_object(Bucket=bucket, Key="answer")["Body"])["Status"] == "SUCCESS"
    assert s3.head_object(Bucket=bucket, Key="index.html")["ContentType"].startswith("text/html")
