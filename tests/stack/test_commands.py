"""The commands that work with a stack."""

import json

import boto3
import pytest

from tests.stack.shop import FILE, REQUIRED
from tests.support.commands import lakepact
from tests.support.stacks import on_moto, travel


def test_upload_waits_and_prints_the_receipt(on_stack, shop, tmp_path):
    file = tmp_path / "case.yaml"
    file.write_text(shop.contract())
    assert "Give --team" in on_stack("upload", file).output
    done = on_stack("upload", file, "--team", "sales")
    assert done.exit_code == 0
    assert f"t: {shop.database}.t" in done.output

    file.write_text(shop.contract(REQUIRED))
    refused = on_stack("upload", file, "--team", "sales")
    assert refused.exit_code == 2
    assert "version 1.0.0 is already stored" in refused.output
    replaced = on_stack("upload", file, "--team", "sales", "--replace", "--format", "json")
    assert (replaced.json["change"], replaced.json["upload"]["key"]) == ("replaced", FILE)


def test_the_command_after_upload_finds_the_new_version(stack, on_stack, shop, tmp_path, monkeypatch):
    ingest, publish = (stack.functions[f"{name}Function"] for name in ("Ingest", "Publish"))
    monkeypatch.setattr("lakepact.aws.client.sleep", lambda _: ingest.poll() or publish.poll())
    for version in ("1.0.0", "2.0.0"):
        (tmp_path / "case.yaml").write_text(shop.contract(version=version))
        on_stack("upload", tmp_path / "case.yaml", "--team", "sales")
        assert f"version: {version}" in on_stack("export", "case").stdout


def test_a_file_under_contracts_says_its_own_team(on_stack, shop, tmp_path):
    file = tmp_path / "contracts" / "web" / "shop" / "case.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(shop.contract())
    assert on_stack("upload", file, "--format", "json").json["upload"]["key"] == "contracts/web/shop/case.yaml"


def test_trigger_gives_the_exit_codes_of_check(stack, on_stack, shop):
    stack.send(FILE, shop.contract(REQUIRED))
    broken = on_stack("trigger", "case", "--wait")
    assert broken.exit_code == 1
    assert "1 of 3 rows has no id" in broken.output
    shop.fill("SELECT 1 AS id")
    assert on_stack("trigger", "case", "--wait", "--team", "sales", "--format", "json").json["state"] == "pass"
    shop.drop()
    assert on_stack("trigger", "case", "--wait").exit_code == 3
    assert (on_stack("trigger", "case").exit_code, len(stack.runs())) == (0, 5)
    for arguments, cause in [(["cas"], "did you mean 'case'"), (["case", "--object", "u"], "no suite 'u'")]:
        done = on_stack("trigger", *arguments)
        assert done.exit_code == 2
        assert cause in done.output


@pytest.mark.parametrize("body", [b"", b"[]", b'{"contract": 1}', b'{"contract": "\\ud800"}', b"[" * 9000, b"\xff"])
def test_a_trigger_that_makes_no_sense_gets_a_refusal(stack, body):
    assert not stack.send("triggers/sales/1.json", body)["accepted"]


def test_status_does_not_show_an_overdue_pass_as_one(stack, on_stack, shop, monkeypatch):
    stack.send(FILE, shop.contract())
    assert on_stack("status").output.startswith("PASS")
    travel(monkeypatch, days=-3)
    stack.send("contracts/web/old.yaml", shop.contract(id="old"))
    everyone, web = (on_stack("status", *team, "--format", "json").json for team in ([], ["--team", "web"]))
    assert {contract["id"]: contract["state"] for contract in everyone["contracts"]} == {
        "case": "pass",
        "old": "unverified",
    }
    assert [contract["id"] for contract in web["contracts"]] == ["old"]
    assert "its scheduled run is overdue" in on_stack("status", "old").output


@on_moto
def test_doctor_follows_a_run_through_the_stack_and_names_what_is_wrong(stack, on_stack, shop):
    def found(*arguments):
        done = on_stack("doctor", "--format", "json", *arguments)
        return done.exit_code, {
            finding["subject"]: finding["state"] for finding in done.json["findings"] if finding["state"] != "pass"
        }

    unheard = {"Alerts": "warn", "Alarms": "warn"}
    assert found() == (3, {**unheard, "Check": "unverified"})
    stack.send(FILE, shop.contract())
    assert found() == (0, unheard)
    shop.drop()
    stack.hand_to("Publish", "not JSON")
    stack.settle()
    assert found() == (1, {**unheard, "Check": "fail", "PublishDeadLetters": "fail"})
    boto3.client("s3").put_bucket_notification_configuration(
        Bucket=stack.stores.inbox.name, NotificationConfiguration={}
    )
    assert "the inbox sends no events to EventBridge" in on_stack("doctor", "--timeout", 0.3).output


@on_moto
def test_a_deployed_stack_is_found_by_its_outputs(stack, shop):
    stack.send(FILE, shop.contract())
    name, outputs = stack.stores.inbox.name, {key: {"Value": value} for key, value in stack.template.outputs().items()}
    template = {"Resources": {"Alerts": {"Type": "AWS::SNS::Topic"}}, "Outputs": outputs}
    boto3.client("cloudformation").create_stack(StackName=name, TemplateBody=json.dumps(template))
    assert lakepact("status", "--stack", name).output.startswith("PASS")
    assert lakepact("rebuild", "--stack", name).exit_code == 0
    assert json.loads(stack.intercept("Sweep")[0])["rebuild"]
    assert "nobody has a confirmed subscription" in lakepact("doctor", "--stack", name, "--timeout", 0).output
    silent = lakepact("trigger", "case", "--stack", name, "--timeout", 0)
    assert silent.exit_code == 3
    assert "has not answered" in silent.output


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nowhere", "does not exist"), ("https://stack.invalid", "is not on this machine")],
)
def test_a_stack_that_is_not_there_is_refused(cloud, name, cause):
    done = lakepact("status", "--stack", name)
    assert done.exit_code == 2
    assert cause in done.output
