"""Each role allows every call that its function makes on the way through every workflow, and little else."""

from collections import defaultdict
from fnmatch import fnmatchcase

import pytest
import yaml

from lakepact.aws.client import announce_deletion
from lakepact.cli.local import local_application
from lakepact.local.cloud import ACCOUNT
from lakepact.local.lake_folder import BUCKET, LakeMirror
from lakepact.local.serving import serving
from lakepact.local.template import Template
from lakepact.model.schedules import read_schedule
from lakepact.stack.keys import ContractKey
from lakepact.stack.schedules import set_schedules
from tests.stack.access.hosting import ADMINS, Reader, claims_of, dashboard_template, load_handler
from tests.stack.shop import FILE, Shop, story
from tests.support.aws_calls import ASSUMED_ROLE, Need, Needs, arn, recording
from tests.support.commands import lakepact
from tests.support.contracts import settings
from tests.support.policies import Grant, managed_policies, roles_in
from tests.support.stacks import MotoStack, travel

KEY, LAKE_KEY = arn("kms", "key/stack"), arn("kms", "key/lake")
TEAM_ROLE = f"arn:aws:iam::{ACCOUNT}:role/sales"
WATCHED = settings(watch=True)
WRITER, TAG = "a team's writer", ("aws:PrincipalTag/lakepact-team", ("sales",))

# What is granted and is not needed here: patterns for the role, the action and the resource; then why it is granted.
EXPLAINED = [
    ("Check*", "athena:StopQueryExecution", "*", "for a query that has run for four hours"),
    ("Check*", "lakeformation:GetDataAccess", "*", "Athena calls it for a table that Lake Formation governs"),
    ("Check*", "scheduler:DeleteSchedule", "*/resume.[*]", "in case Scheduler asks it of a schedule's maker"),
    ("Check*", "glue:*GetPartition", "arn:[*]:*", "Athena calls them for a partitioned table that it reads as it is"),
    ("Gate*", "glue:GetPartitions", "arn:[*]:*", "for a relationship that leads to a partitioned table"),
    ("Gate*", "glue:*GetPartition", "arn:[*]:*", "it shares the check function's policy for reading the lake"),
    ("Gate*", "glue:GetDatabase", "arn:[*]:*", "likewise"),
    ("Gate*", "s3:GetBucketLocation", "arn:[*]:*", "likewise"),
    ("*", "glue:GetDatabases", "arn:[*]:*", "AWS lists it among the rights that a query on Athena needs"),
    ("*", "glue:GetTables", "arn:[*]:*", "likewise"),
    (
        "*",
        "glue:GetDatabase",
        "*:table/*",
        "one list holds databases and tables, and this means nothing on a table",
    ),
    (
        "*",
        "s3:GetObject",
        f"*:::{BUCKET}",
        "one list holds buckets and objects, and this means nothing on a bucket",
    ),
    ("*", "s3:*Bucket*", f"*:::{BUCKET}/[*]", "nor do these on an object"),
]


class Audit:
    """A stack whose every call is noted, and its roles as a deployment with keys of its own would have them."""

    def __init__(self, cloud, recorder, shop):
        self.stack, self._recorder, self.needs = MotoStack(cloud, on_athena=True), recorder, defaultdict(set)
        for name, function in self.stack.functions.items():
            function.handler = recorder.watch(name, function.handler)
        given = {
            "LakeDatabases": [shop.database],
            "LakeBuckets": [BUCKET],
            "KmsKeyArn": KEY,
            "LakeKmsKeyArns": [LAKE_KEY],
        }
        self.template = Template(self.stack.template.name("WorkGroup"), cloud.url, given)
        self.database = shop.database
        self.nested = dashboard_template(self.template)
        managed, outputs = managed_policies(self.template), self.template.outputs()
        self.roles = roles_in(self.template) | roles_in(self.nested) | {WRITER: managed[outputs["TeamWriterPolicy"]]}
        # Its owner gives it the team's part of the lake.
        self.roles[ASSUMED_ROLE] = [*managed[outputs["TeamRolePolicy"]], *managed[self.template.name("ReadTheLake")]]
        for function in ("CheckFunction", "GateFunction"):  # by its trust policy
            self.roles[function].append(Grant("sts:AssumeRole", (TEAM_ROLE,)))
        self._needs = Needs(self.template.name("WorkGroup"), self._key_of)

    def _key_of(self, resource):
        own = [
            self.template.name(logical_id)
            for logical_id in ("InboxBucket", "ResultsBucket", "ReleasesBucket", "Registry", "Alerts")
        ]
        if any(name in resource for name in own):
            return KEY
        return LAKE_KEY if resource.startswith((f"arn:aws:s3:::{BUCKET}/", "arn:aws:glue")) else None

    def take_note(self):
        """While the tables that were queried are still there."""
        for caller, calls in self._recorder.calls.items():
            self.needs[caller].update(need for call in calls for need in self._needs.of(call))
        self._recorder.calls.clear()

    def allows(self, role, need):
        return any(grant.allows(need, TAG) for grant in self.roles[role])


def every_workflow(stack, shop):
    for key, text in story(shop):
        if text:
            stack.upload(key, text.encode())
            stack.finish()


def a_partitioned_text_table(stack, shop, folder):
    """Athena reads it through a scratch table, with the stack's role and then with the team's."""
    link = {"name": "id", "logicalType": "integer", "relationships": [{"to": "t.id"}]}
    schema = [{"name": "days", "properties": [link, {"name": "day"}]}, {"name": "t", "properties": [{"name": "id"}]}]
    for day, role in [(1, {}), (2, {"role": TEAM_ROLE})]:
        (folder / str(day) / f"day={day}").mkdir(parents=True)
        (folder / str(day) / f"day={day}" / "a.csv").write_text("id\n1\n")
        LakeMirror().load(shop.database, "days", folder / str(day))
        stack.send("teams.yaml", yaml.safe_dump({"teams": {"sales": {"databases": [shop.database], **role}}}))
        stack.send("contracts/sales/days.yaml", shop.contract(None, id="days", version=f"{day}.0.0", schema=schema))
        stack.send(f"deliveries/sales/days/days/{day}.csv", "id\n1\n")
        assert stack.states()["days"] == "pass"


def a_contract_for_the_gate_alone(stack, shop):
    stack.send("contracts/sales/feed.yaml", shop.contract(id="feed", servers=[], customProperties=WATCHED))
    stack.send("deliveries/sales/feed/t/1.csv", "id\n1\n")
    stack.delete("contracts/sales/feed.yaml")


def a_query_that_outlives_its_function(stack, shop, athena, patch):
    shop.fill("SELECT 1 AS id")
    with patch.context() as hurried:
        hurried.setattr(athena, "patience", 0)
        hurried.setattr(stack.functions["CheckFunction"], "timeout", 0)
        stack.send("triggers/sales/2.json", '{"contract": "case"}')
    assert stack.resume()


def a_teams_commands(stack, shop, folder, recorder, patch):
    patch.setattr("lakepact.aws.client.sleep", recorder.watch(None, lambda _: stack.settle()))
    (folder / "own.yaml").write_text(
        shop.contract("[{name: id, enum: [{value: 2}]}]", id="own", customProperties=WATCHED)
    )
    commands = [["upload", folder / "own.yaml"], ["trigger", "own", "--wait"], ["status"], ["export", "own"]]
    with serving(recorder.watch(None, local_application(stack))) as address:

        def run(*command):
            done = recorder.watch(WRITER, lakepact)(*command, "--team", "sales", "--stack", address, "--format", "json")
            assert done.exit_code in (0, 1), done.output
            return done

        for command in commands:
            run(*command)
        run("snooze", "own", "--for", "4h", "--reason", "a backfill")
        answer = run("ack", stack.compliance("own")["table_incidents"][0]["id"]).json
        # S3 sends this event itself.
        patch.setattr("lakepact.aws.client.announce_deletion", recorder.watch(None, announce_deletion))
        run("withdraw", answer["upload"]["key"])


def the_dashboard(audit, recorder, folder):
    ask = recorder.watch("ReaderFunction", Reader(audit.stack).ask)
    paths = ["index.json", "graph.json", "contracts/sales/case.json", "exports/sales/case.yaml", "contracts/a/b.json"]
    assert [ask(path, claims_of(ADMINS)).status_code for path in paths] == [200, 200, 200, 200, 404]
    deployer, bucket = load_handler(audit.nested, "SiteFunction"), audit.nested.name("SiteBucket")
    deployer["s3"].create_bucket(Bucket=bucket)
    for files in ({"index.html": b""}, {}):
        recorder.watch("SiteFunction", deployer["mirror"])(bucket, files)


def repairs(stack, patch):
    for contract in ("days", "own"):  # so that the sweeps have less to run
        stack.delete(f"contracts/sales/{contract}.yaml")
    stack.send("contracts/sales/refused.yaml", "[")
    stack.upload("deliveries/sales/case/t/lost.csv", b"id\n1\n")
    stack.intercept("Gate")
    set_schedules(stack.stores.scheduler, ContractKey("sales", "orphan"), [("t", read_schedule("@daily", "UTC"))])
    travel(patch, hours=3)
    stack.sweep()
    stack.sweep(full=True)
    stack.delete(FILE)
    travel(patch, days=31)
    stack.sweep(full=True)
    for name in stack.functions:
        stack.hand_to(name.removesuffix("Function"), "not a message")
    stack.settle()


@pytest.fixture(scope="module")
def audit(cloud, athena, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    with recording() as recorder, pytest.MonkeyPatch.context() as patch:
        shop = Shop(folder)
        audit = Audit(cloud, recorder, shop)
        a_contract_for_the_gate_alone(audit.stack, shop)
        every_workflow(audit.stack, shop)
        a_query_that_outlives_its_function(audit.stack, shop, athena, patch)
        a_partitioned_text_table(audit.stack, shop, folder)
        a_teams_commands(audit.stack, shop, folder, recorder, patch)
        the_dashboard(audit, recorder, folder)
        audit.take_note()
        repairs(audit.stack, patch)
        audit.take_note()
    return audit


def test_every_call_is_allowed(audit):
    assert audit.needs.keys() == audit.roles.keys()
    refused = [(role, need) for role, needs in audit.needs.items() for need in needs if not audit.allows(role, need)]
    assert refused == []


def test_what_is_granted_and_never_needed_is_explained(audit):
    spare = {
        (role, grant.action, resource)
        for role, grants in audit.roles.items()
        if role.endswith("Function")
        for grant in grants
        for resource in grant.resources
        if not any(Grant(grant.action, (resource,), grant.conditions).allows(need) for need in audit.needs[role])
    }
    matches = {grant: [why for why in EXPLAINED if all(map(fnmatchcase, grant, why[:3]))] for grant in spare}
    unexplained = sorted(" ".join(grant) for grant, reasons in matches.items() if not reasons)
    assert unexplained == [], "\n".join(unexplained)
    assert [why for why in EXPLAINED if not any(why in reasons for reasons in matches.values())] == []


def test_nothing_can_write_to_the_lake(audit):
    database = audit.database
    lake = [f"arn:aws:s3:::{BUCKET}", f"arn:aws:s3:::{BUCKET}/a", arn("glue", f"database/{database}")]
    lake.append(arn("glue", f"table/{database}/t"))
    reaching = {
        grant.action
        for grants in audit.roles.values()
        for grant in grants
        if grant.action.startswith(("s3:", "glue:")) and any(fnmatchcase(a, b) for a in lake for b in grant.resources)
    }
    assert reaching
    assert [action for action in reaching if not action.partition(":")[2].startswith(("Get", "List", "BatchGet"))] == []


@pytest.mark.parametrize(
    ("action", "bucket", "key"),
    [
        ("PutObject", "InboxBucket", "teams.yaml"),
        ("PutObject", "InboxBucket", "contracts/hr/sales/a.yaml"),
        ("PutObject", "InboxBucket", "contracts/sales-eu/a.yaml"),
        ("DeleteObjectVersion", "InboxBucket", "contracts/sales/a.yaml"),
        ("PutObject", "ResultsBucket", "runs/sales/case/t/1.json"),
        ("GetObject", "ResultsBucket", "compliance/contracts/hr/sales.json"),
        ("GetObject", "ResultsBucket", "receipts/contracts/hr/sales/a.yaml/1.json"),
        ("GetObject", "ResultsBucket", "samples/hr/sales/t/1.json"),
    ],
)
def test_a_writer_keeps_to_its_team(audit, action, bucket, key):
    bucket = f"arn:aws:s3:::{audit.template.name(bucket)}"
    assert not audit.allows(WRITER, Need(f"s3:{action}", f"{bucket}/{key}"))
    assert not audit.allows(WRITER, Need("s3:ListBucket", bucket, (("s3:prefix", (key.partition("/")[0],)),)))
