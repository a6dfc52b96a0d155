"""Tables and views in a DuckDB database file."""

from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from tests.support.commands import lakepact
from tests.support.contracts import contract_text

SETUP = """
    CREATE SCHEMA sales;
    CREATE TABLE sales.Orders (code VARCHAR COLLATE nocase, size ENUM('s', 'm'));
    INSERT INTO sales.orders VALUES ('a', 's'), ('A', 'm'), ('b', NULL), ('b', 's');
    DELETE FROM sales.orders WHERE size IS NULL;
    CREATE VIEW sales.twice AS FROM sales.orders UNION ALL FROM sales.orders;
    CREATE VIEW sales.outside AS FROM read_csv('other.csv')"""
PROPERTIES = [{"name": "code", "unique": True}, {"name": "size", "physicalType": "string", "required": True}]


@pytest.fixture(autouse=True)
def _shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other.csv").write_text("code,size\na,s\n")
    with closing(duckdb.connect("shop.duckdb")) as connection:
        connection.execute(SETUP)


def problems(table, *data, database="shop.duckdb"):
    server = {"server": "dev", "type": "duckdb", "database": database, "schema": "sales"}
    Path("c.yaml").write_text(contract_text({"physicalName": table, "properties": PROPERTIES}, servers=[server]))
    clauses = lakepact("check", "c.yaml", *data, "--format", "json").json["clauses"]
    return {
        clause["id"]: clause["observed"] or clause["reason"]
        for clause in clauses
        if clause["state"] in ("fail", "unverified")
    }


def test_a_collation_changes_no_count_and_the_file_is_left_as_it_is():
    before = Path("shop.duckdb").read_bytes()
    assert problems("orders") == problems("sales.orders", "shop.duckdb", database="elsewhere") == {}
    assert problems("twice") == {"t.code:unique": 3}
    assert Path("shop.duckdb").read_bytes() == before


@pytest.mark.parametrize(
    ("table", "database", "cause"),
    [
        ("order", "shop.duckdb", "sales.orders"),
        ("outside", "shop.duckdb", "a view that reads other files"),
        ("orders", "none.duckdb", "there is no file none.duckdb"),
        ("orders", "c.yaml", "not a valid DuckDB database"),
        ("orders", "md:shop", "not the path of a file"),
    ],
)
def test_what_cannot_be_read_is_unverified_with_the_cause(table, database, cause):
    assert cause in problems(table, database=database)["t:present"]
    assert not Path("none.duckdb").exists()


def test_a_file_named_db_is_known_by_its_header():
    Path("shop.duckdb").rename("shop.db")
    Path("other.csv").rename("other.db")
    assert problems("sales.twice", "shop.db") == {"t.code:unique": 3}
    assert problems("sales.twice", "other.db") == {}


def test_a_file_that_is_open_for_writing_says_so():
    with closing(duckdb.connect("shop.duckdb")):
        assert "open for writing" in problems("orders")["t:present"]


def test_it_is_drafted_profiled_and_gated():
    assert "--name TABLE" in lakepact("init", "shop.duckdb").output
    Path("draft.yaml").write_text(lakepact("init", "shop.duckdb", "--name", "sales.orders").stdout)
    assert lakepact("profile", "draft.yaml", "--format", "json").json["profiles"][0]["profile"]["rows"] == 3
    done = lakepact("gate", "draft.yaml", "shop.duckdb", "--into", "out", "--format", "json")
    assert done.json["release"]["rows"]["released"] == 3
