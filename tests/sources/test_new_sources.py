"""A source that the package does not know needs a Source, a Target and one row. A stack still refuses it."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from lakepact.model.servers import SOURCE_TYPES, SourceType
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, LocalFiles, S3Path, Target, Unresolved
from lakepact.model.types import BIGINT, struct_of
from lakepact.results.runs import Snapshot
from lakepact.sources.source import Source
from lakepact.sql.builder import identifier
from lakepact.sql.table import Table
from lakepact.stack.access_policy import AccessPolicy
from lakepact.stack.teams import read_teams
from tests.support.contracts import compiled, contract_text
from tests.support.engines import run

PROPERTIES = "[{name: id, logicalType: integer, required: true, unique: true}]"
ON_A_SERVER = contract_text(PROPERTIES, servers=[{"server": "main", "type": "duckdb", "database": "shop"}])
EVERYTHING = b'teams: {shop: {databases: ["*"], prefixes: ["s3://*"]}}'


@dataclass(frozen=True)
class MemoryTable(Target):
    source_type = "duckdb"
    name: str

    @classmethod
    def from_server(cls, server, physical_name):
        return cls(f"{server.value('database')}.{physical_name}")

    def __str__(self):
        return self.name


class MemorySource(Source):
    def open(self, of, engine):
        engine.prepare(lambda connection: connection.execute("CREATE TABLE m AS FROM (VALUES (1), (NULL)) t(id)"))
        return Table(str(self.target), identifier("m"), struct_of({"id": BIGINT}), Snapshot("files", "7"))


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "trial", SimpleNamespace(Source=MemorySource, Target=MemoryTable))
    monkeypatch.setitem(SOURCE_TYPES, "duckdb", SourceType("trial:Source", "trial:Target", in_stack=True))
    monkeypatch.setitem(SOURCE_TYPES, "delta", SourceType("trial:Source"))


def test_a_new_type_of_server_is_checked():
    results = run(ON_A_SERVER)
    assert results.of("t.id:required") == ("fail", 1)
    assert (results.report.runs[0].target, results.report.runs[0].engine) == ("shop.t", "duckdb")


@pytest.mark.parametrize("target", [S3Path("s3://lake/t/", "delta"), LocalFiles(("t",), "delta")])
def test_a_table_format_has_one_source_wherever_its_files_are(target):
    assert run(contract_text(PROPERTIES), {"t": target}).of("t.id:required") == ("fail", 1)


class TableElsewhere(CatalogTable):
    pass


@pytest.mark.parametrize("teams", [None, EVERYTHING])
@pytest.mark.parametrize("target", [MemoryTable("shop.t"), TableElsewhere(GLUE_CATALOG, "shop", "t", Access())])
def test_a_stack_that_may_read_everything_refuses_a_kind_of_target_that_it_does_not_know(teams, target):
    refusal = AccessPolicy(teams and read_teams(teams), ["*"], ["*"]).refusal_for("shop")
    assert refusal(CatalogTable(GLUE_CATALOG, "shop", "t", Access())) is None
    assert "only tables in a catalog and paths in S3" in refusal(target)


def test_a_refused_target_never_reaches_its_source():
    refusal = AccessPolicy(None, ["*"], ["*"]).refusal_for("shop")
    target = compiled(ON_A_SERVER, refusal_of=refusal).suites[0].object.target
    assert isinstance(target, Unresolved)
    assert "only tables in a catalog" in target.reason
