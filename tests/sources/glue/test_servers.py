"""`lakepact check` with no path, and `lakepact.check()` with no data: the contract's own server."""

import pytest

import lakepact as library
from tests.sources.glue.tables import ID
from tests.support.commands import lakepact
from tests.support.contracts import ATHENA, contract_text


@pytest.fixture
def contract_on(tmp_path):
    def write(server):
        path = tmp_path / "contract.yaml"
        path.write_text(contract_text([ID], servers=[server]), encoding="utf-8")
        return path

    return write


def why_unverified(done):
    assert done.exit_code == 3, done.output
    return next(clause["reason"] for clause in done.json["clauses"] if clause["id"] == "t:present")


def test_the_command_and_the_function_check_athena(lake, contract_on, monkeypatch):
    lake.table("id int")
    lake.put_parquet("t/1.parquet", "SELECT NULL::INT AS id")
    contract = contract_on(lake.server | {"schema": "${SALES}", "regionName": "${REGION:-us-east-1}"})
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    done = lakepact("check", contract, "--var", f"SALES={lake.name}")
    assert done.exit_code == 1, done.output
    assert "t.id:required" in done.output

    monkeypatch.setenv("SALES", lake.name)
    assert [clause.id for clause in library.check(contract).clauses if clause.state == "fail"] == ["t.id:required"]


def test_a_glue_server_names_its_database(lake, contract_on):
    lake.table("id int")
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id")
    assert library.check(contract_on({"server": "prod", "type": "glue", "account": "1", "database": lake.name})).passed


def test_a_scratch_database_that_is_not_there_is_named(lake, contract_on):
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id")
    contract = contract_on({"server": "prod", "type": "s3", "location": lake.uri("t/")})
    assert "nowhere" in why_unverified(lakepact("check", contract, "--scratch-database", "nowhere", "--format", "json"))


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        (ATHENA | {"schema": "${NOT_SET_ANYWHERE}"}, "needs ${NOT_SET_ANYWHERE}, which is not set"),
        (ATHENA | {"regionName": "us east"}, "us east"),
        ({"server": "prod", "type": "kafka", "host": "127.0.0.1:9"}, "the server is of type kafka"),
        ({"server": "prod", "type": "s3", "location": "s3://${NOT_SET_ANYWHERE}/t"}, "which is not set"),
        ({"server": "prod", "type": "s3", "location": "https://127.0.0.1:9/t"}, "is not an s3:// address"),
    ],
)
def test_a_server_that_cannot_be_checked_says_why(contract_on, server, reason):
    assert reason in why_unverified(lakepact("check", contract_on(server), "--format", "json"))


@pytest.mark.parametrize("options", [[], ["--scratch-database", "scratch"]])
@pytest.mark.parametrize(
    ("unset", "reason"),
    [
        (["AWS_DEFAULT_REGION"], "no AWS region is set"),
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "there are no AWS credentials"),
    ],
)
def test_what_is_missing_to_reach_aws_is_named(contract_on, monkeypatch, unset, reason, options):
    for name in unset:
        monkeypatch.delenv(name)
    assert reason in why_unverified(lakepact("check", contract_on(ATHENA), "--format", "json", *options))
