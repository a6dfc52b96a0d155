"""What the templates promise, with and without their optional parameters."""

import re

import pytest
from cfnlint.decode.cfn_yaml import load

from lakepact.aws.claims import PROVIDER
from lakepact.local.template import Template
from lakepact.stack.teams import read_teams
from tests.stack.access.hosting import dashboard_template
from tests.support.manual import blocks, page
from tests.support.schemas import ROOT

KEY = "arn:aws:kms:us-east-1:111122223333:key/1"


def templates(**parameters):
    stack = Template("s", "http://127.0.0.1:9", {"LakeDatabases": ["a"], "LakeBuckets": ["a"], **parameters})
    return stack, dashboard_template(stack)


def only(template, kind):
    ((_, properties),) = template.resources(f"AWS::{kind}")
    return properties


def test_buckets_are_private_and_take_only_tls():
    for template in templates():
        policies = {
            policy["Bucket"]: policy["PolicyDocument"] for _, policy in template.resources("AWS::S3::BucketPolicy")
        }
        for logical_id, bucket in template.resources("AWS::S3::Bucket"):
            name = template.name(logical_id)
            assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
            (denial,) = [statement for statement in policies[name]["Statement"] if statement["Effect"] == "Deny"]
            assert denial["Resource"] == [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
            assert denial["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}


@pytest.mark.parametrize("key", ["", KEY])
def test_what_holds_data_is_encrypted_with_the_key_if_there_is_one(key):
    stack, _ = templates(KmsKeyArn=key)
    wanted = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key} if key else {"SSEAlgorithm": "AES256"}
    for _, bucket in stack.resources("AWS::S3::Bucket"):
        (rule,) = bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]
        assert rule["ServerSideEncryptionByDefault"] == wanted
    assert "ResultConfiguration" not in only(stack, "Athena::WorkGroup")["WorkGroupConfiguration"]
    assert only(stack, "DynamoDB::Table").get("SSESpecification", {}).get("KMSMasterKeyId", "") == key
    assert dict(stack.resources("AWS::SNS::Topic"))["Alerts"]["KmsMasterKeyId"] == (key or "alias/aws/sns")
    assert all(queue["SqsManagedSseEnabled"] for _, queue in stack.resources("AWS::SQS::Queue"))


def test_every_function_logs_for_a_limited_time_and_reads_its_queue_with_dead_letters_and_a_cap():
    for template in templates():
        logs = {template.name(name): group for name, group in template.resources("AWS::Logs::LogGroup")}
        queues = {template.name(name): queue for name, queue in template.resources("AWS::SQS::Queue")}
        for _, function in template.functions():
            assert logs[function["LoggingConfig"]["LogGroup"]]["RetentionInDays"]
            for event in function.get("Events", {}).values():
                assert "RedrivePolicy" in queues[event["Properties"]["Queue"].rpartition(":")[2]]
                assert event["Properties"]["ScalingConfig"]["MaximumConcurrency"]


def test_every_dead_letter_queue_has_an_alarm():
    stack, _ = templates()
    queues = {stack.name(name) for name, queue in stack.resources("AWS::SQS::Queue") if "RedrivePolicy" not in queue}
    alarms = [alarm for _, alarm in stack.resources("AWS::CloudWatch::Alarm") if alarm["Threshold"] == 0]
    assert {alarm["Dimensions"][0]["Value"] for alarm in alarms if alarm["AlarmActions"]} == queues


def test_data_outlives_the_stack():
    holders = ("AWS::S3::Bucket", "AWS::S3::BucketPolicy", "AWS::DynamoDB::Table")
    kept = [
        resource for resource in load(str(ROOT / "template.yaml"))["Resources"].values() if resource["Type"] in holders
    ]
    assert {(resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) for resource in kept} == {
        ("RetainExceptOnCreate", "Retain")
    }
    assert only(templates()[0], "DynamoDB::Table")["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]


@pytest.mark.parametrize("issuer", ["", "https://id.example.com"])
def test_the_only_route_needs_a_sign_in_that_nobody_can_give_themselves(issuer):
    _, dashboard = templates(OidcIssuer=issuer)
    assert only(dashboard, "ApiGatewayV2::Route")["AuthorizationType"] == "JWT"
    assert only(dashboard, "Cognito::UserPool")["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    client = only(dashboard, "Cognito::UserPoolClient")
    assert (client["AllowedOAuthFlows"], client["AllowedOAuthScopes"]) == (["code"], ["openid", "email", "profile"])
    providers = [
        provider["ProviderName"] for _, provider in dashboard.resources("AWS::Cognito::UserPoolIdentityProvider")
    ]
    assert providers == ([PROVIDER] if issuer else [])
    assert ("COGNITO" in client["SupportedIdentityProviders"]) is not bool(issuer)


def test_the_client_may_read_every_attribute_of_the_scopes_that_it_asks_for():
    of_profile = """name family_name given_name middle_name nickname preferred_username profile picture website gender
        birthdate zoneinfo locale updated_at"""  # OpenID Connect Core, section 5.4
    readable = only(templates()[1], "Cognito::UserPoolClient")["ReadAttributes"]
    assert {*readable} == {*of_profile.split(), "email", "email_verified", "custom:groups"}


def test_old_versions_of_layers_are_deleted():
    layers = [layer for template in templates() for _, layer in template.resources("AWS::Serverless::LayerVersion")]
    assert [layer.get("RetentionPolicy") for layer in layers] == ["Delete"] * 3


def test_the_policies_that_users_attach_block_no_deletion_and_are_never_replaced():
    template = load(str(ROOT / "template.yaml"))
    offered = [output["Value"]["Ref"] for name, output in template["Outputs"].items() if name.endswith("Policy")]
    policies = [template["Resources"][name] for name in offered]
    assert {(policy.get("DeletionPolicy"), policy.get("UpdateReplacePolicy")) for policy in policies} == {
        ("RetainExceptOnCreate", "Retain")
    }
    # A change to any of these makes a new policy, and leaves users' roles with the old one.
    assert {key for policy in policies for key in policy["Properties"]} == {"Description", "PolicyDocument"}
    assert {name: policy["Properties"]["Description"] for name, policy in zip(offered, policies, strict=True)} == {
        "TeamWriter": "Upload for the team that the tag lakepact-team names, and read its receipts and results.",
        "RunQueries": "Run queries in the stack's workgroup. It gives nothing of the lake.",
        "ReadReleases": "For whatever loads the deliveries that passed.",
        "ReadQuarantine": "For those who may see the rows and deliveries that did not pass.",
    }


def test_the_lakes_databases_and_tables_may_be_listed():
    policy = dict(templates()[0].resources("AWS::IAM::ManagedPolicy"))["ReadTheLake"]
    assert {"glue:GetDatabases", "glue:GetTables"} <= {*policy["PolicyDocument"]["Statement"][0]["Action"]}


def test_the_manual_has_a_valid_teams_file_and_names_every_parameter():
    (teams,) = [block for block in blocks("security", "yaml") if block.startswith("teams:")]
    assert read_teams(teams.encode()).role_of("hr")
    parameters = re.search(r"\nParameters:\n(.*?)\n\w", (ROOT / "template.yaml").read_text(), re.DOTALL)[1]
    names = re.findall(r"^  (\w+):", parameters, re.MULTILINE)
    assert [name for name in names if f"`{name}`" not in page("security") + page("sign-in") + page("deploying")] == []
