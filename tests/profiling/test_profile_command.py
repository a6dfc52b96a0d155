"""`lakepact profile` stores versions and compares them."""

import json
from pathlib import Path

import pytest

from tests.support.commands import lakepact
from tests.support.documents import contract, write
from tests.support.schemas import valid


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows(10)


def rows(count, nulls=0, name="t.csv"):
    Path(name).write_text("id,salary\n" + "".join(f"{n},{'' if n < nulls else 71234}\n" for n in range(count)))


def profiled(*arguments, exit_code=0):
    done = lakepact("profile", *arguments, "--format", "json")
    assert done.exit_code == exit_code, done.output
    assert "71234" not in done.output
    for profile in valid("profiling", done.json)["profiles"]:
        assert valid("profile", json.loads(Path(profile["path"]).read_text())) == profile["profile"]
        assert profile["comparison"] is None or valid("comparison", profile["comparison"])
    return done.json


def alerts(report):
    return [
        (alert["kind"], alert["column"]) for profile in report["profiles"] for alert in profile["comparison"]["alerts"]
    ]


def test_versions_count_up_and_any_can_be_the_baseline():
    (first,) = profiled("t.csv", "--baseline", "previous")["profiles"]
    assert (first["path"], first["comparison"]) == ("profiles/t/000001.json", None)
    assert (first["profile"]["columns"][0]["max"], first["profile"]["columns"][1]["sensitive"]) == ("9", True)
    rows(5, nulls=1)
    assert alerts(profiled("t.csv", "--baseline", "previous", exit_code=1)) == [
        ("volume", None),
        ("missingness", "salary"),
    ]
    assert alerts(profiled("t.csv", "--baseline", "previous")) == []
    assert alerts(profiled("t.csv", "--baseline", "1", "--max-volume-change", "50%", exit_code=1)) == [
        ("missingness", "salary")
    ]
    done = lakepact("profile", "compare", "profiles/t/000001.json", "profiles/t/000002.json")
    assert (done.exit_code, done.stdout.splitlines()) == (
        1,
        [
            "VOLUME      the data fell from 10 rows to 5 (50%; the limit is 20%)",
            "MISSINGNESS salary is missing in 20% (1 of 5), up from 0%; the limit is 5 points",
            "changed     id: distinct 10 to 5, max 9 to 4",
            "changed     salary: nulls 0 to 1",
            "FAIL        version 2 (5 rows) against version 1 (10 rows): 2 alerts",
        ],
    )


def test_a_contract_says_what_is_sensitive_and_what_is_invalid():
    columns = [{"name": "id", "logicalType": "date"}, {"name": "salary", "classification": "restricted"}]
    two = contract("pay", *columns)
    two["schema"].append({"name": "u", "properties": columns})
    write(Path("pay.json"), two)
    (only,) = profiled("pay.json", "t=t.csv", "--into", "kept")["profiles"]
    assert (only["path"], only["profile"]["columns"][0]["invalid"]) == ("kept/pay/t/000001.json", 10)
    assert [entry["suite"] for entry in profiled("pay.json", "t=t.csv", "u=gone.csv", exit_code=3)["unreadable"]] == [
        "u"
    ]
    assert lakepact("profile", "pay.json", "t=t.csv").stdout.splitlines()[:3] == [
        "column  type    nulls  invalid  distinct  range",
        "id      date        0       10         0",
        "salary  string      0        0         1  (masked)",
    ]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["t.csv", "--baseline", "3"], "has no version 3; it has none yet"),
        (["t.csv", "--baseline", "t.csv"], "t.csv is not a profile"),
        (["t.csv", "--max-missing-rise", "-1"], "not negative"),
        (["t.csv", "t.csv"], "is not a contract"),
        (["t.csv", "--into", "t.csv"], "cannot be written"),
        (["compare", "t.csv", "gone.json"], "is not a profile"),
    ],
)
def test_a_mistake_is_refused_and_stores_nothing(arguments, says):
    done = lakepact("profile", *arguments)
    assert (done.exit_code, Path("profiles").exists()) == (2, False), done.output
    assert says in done.output
