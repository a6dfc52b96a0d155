"""A stack reads a database server only through the Athena catalog to which teams.yaml maps it."""

import pytest
import yaml

from lakepact.cli.local import local_application
from lakepact.errors import Refused
from lakepact.local.serving import serving
from lakepact.stack.teams import Teams, read_teams
from tests.sources.glue.tables import ID
from tests.stack.shop import FILE
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text
from tests.support.schemas import valid
from tests.support.stacks import MotoStack

ROLE = "arn:aws:iam::123456789012:role/checks"
SERVER = {
    "server": "prod",
    "type": "postgres",
    "host": "DB.invalid",
    "port": 5432,
    "database": "shop",
    "schema": "public",
}
MAPPED = {"host": "db.invalid", "database": "shop", "catalog": "shop_pg"}


@pytest.fixture(autouse=True)
def _no_connection(monkeypatch):
    monkeypatch.setattr("psycopg.connect", lambda **_: pytest.fail("the stack connected to a contract's host"))


def teams_with(*catalogs, databases=("shop_pg.public",)):
    return yaml.safe_dump({"catalogs": [*catalogs], "teams": {"sales": {"databases": [*databases], "role": ROLE}}})


@pytest.mark.parametrize(
    ("server", "name", "mapped", "wanted"),
    [
        ({}, "t", {}, "shop_pg.public.t"),
        ({}, "shop.Staging.t", {"port": 5432}, "shop_pg.staging.t"),
        ({}, "other.public.t", {}, None),
        ({}, "t", {"port": 5433}, None),
        ({"database": "other"}, "t", {}, None),
        ({"host": "elsewhere.invalid"}, "t", {}, None),
    ],
)
def test_a_server_is_mapped_by_its_host_port_and_database(server, name, mapped, wanted):
    teams = read_teams(teams_with(MAPPED | mapped).encode())
    assert Teams.from_json(valid("teams", teams.to_json())) == teams
    text = contract_text({"physicalName": name, "properties": [ID]}, servers=[SERVER | server])
    assert compiled(text, catalogs=teams.catalogs).suites[0].object.target.label == wanted


def test_a_lake_server_is_chosen_before_a_database_server(tmp_path):
    text = contract_text([ID], servers=[SERVER, {"server": "lake", "type": "athena", "schema": "shop"}])
    for place in ({"folder": tmp_path}, {"catalogs": read_teams(teams_with(MAPPED).encode()).catalogs}):
        assert compiled(text, **place).suites[0].object.target.label == "shop.t"


@pytest.mark.parametrize(
    ("catalogs", "cause"),
    [
        ([MAPPED, MAPPED | {"port": 5432}], "already maps"),
        ([MAPPED | {"catalog": "AwsDataCatalog"}], "not the name of an Athena federated catalog"),
        ([{"host": "db.invalid", "catalog": "shop_pg"}], "database"),
    ],
)
def test_a_mapping_that_is_unclear_is_refused(catalogs, cause):
    with pytest.raises(Refused, match=cause):
        read_teams(teams_with(*catalogs).encode())


def test_a_team_still_needs_the_catalogs_database(stack):
    stack.send(FILE, contract_text([ID], servers=[SERVER]))
    assert "never connects to a postgres server" in stack.clauses("case")["t.id:required"]["reason"]
    stack.send("teams.yaml", teams_with(MAPPED, databases=["public"]))
    assert "does not give the database shop_pg.public" in stack.clauses("case")["t.id:required"]["reason"]


def test_a_mapped_server_is_checked_through_athena(cloud, lake):
    """To Athena a federated catalog is one more catalog, as `iceberg` is to the local Trino."""
    lake.execute(f"CREATE TABLE iceberg.{lake.name}.t AS SELECT * FROM (VALUES 1, NULL) v(id)")
    stack = MotoStack(cloud, on_athena=True)
    stack.send("teams.yaml", teams_with(MAPPED | {"catalog": "iceberg"}, databases=[f"iceberg.{lake.name}"]))
    stack.send(FILE, contract_text([ID], servers=[SERVER | {"schema": lake.name}]))
    clause = stack.clauses("case")["t.id:required"]
    assert (clause["state"], clause["observed"]) == ("fail", 1), clause["reason"]
    with serving(local_application(stack)) as address:
        assert ",t.id:required," in lakepact("rows", "case", "--stack", address).stdout
