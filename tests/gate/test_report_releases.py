import hashlib
import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.manual import blocks
from tests.support.schemas import valid

SALES = """
- {name: region, required: true}
- {name: amount, logicalType: number, physicalType: "decimal(20,2)"}
- {name: email, classification: pii}
"""
MAY = "region,amount,email,extra\nnorth,123456789012345678.10,SECRET,SECRET\nsouth,0.20,SECRET,SECRET\n"
TOTAL = "SELECT sum(amount) AS total FROM t"


@pytest.fixture(autouse=True)
def sales(gate):
    gate.contract(SALES)
    return gate.deliver(MAY)


def report(*arguments):
    done = lakepact("evidence", "report", *arguments, "--format", "json")
    assert "SECRET" not in done.output
    return done.exit_code, valid("lint" if done.exit_code == 2 else "reproduction", done.json)


def freeze(metric=TOTAL, *arguments, out="may.json"):
    Path("total.sql").write_text(metric)
    return report("freeze", "total.sql", *(arguments or ["out"]), "--out", out)


def frozen():
    return valid("report", json.loads(Path("may.json").read_text()))


def test_a_figure_is_frozen_with_its_sql_its_inputs_and_their_checks(gate, sales):
    code, printed = freeze()
    assert (code, printed["value"], frozen()["value"]) == (0, "123456789012345678.30", "123456789012345678.30")
    assert printed["digest"] == f"sha256:{hashlib.sha256(Path('may.json').read_bytes()).hexdigest()}"
    (source,) = frozen()["inputs"]
    assert (frozen()["metric"]["sql"], source["release_id"]) == (TOTAL, sales["id"])
    assert source["clauses"] == gate.manifest["clauses"]
    gate.deliver(MAY.replace("0.20", "9"))  # latest.json moves on, and the report does not
    assert report("verify", "may.json", "--digest", printed["digest"]) == (0, printed)


def test_a_metric_may_join_releases_and_give_rows(gate):
    april = gate.latest
    gate.deliver(MAY.replace("0.20", "9"))
    metric = "SELECT region, may.amount - april.amount FROM may JOIN april USING (region) ORDER BY region DESC"
    assert freeze(metric, "may=out", f"april={april}")[1]["value"] == [["south", "8.80"], ["north", "0.00"]]
    assert "region = south" in lakepact("evidence", "report", "verify", "may.json").stdout


def test_its_clock_stands_still():
    freeze("SELECT max(now()) FROM t", "out", "--as-of", "2026-06-15T12:00:00.5Z")
    assert report("verify", "may.json")[1]["value"] == "2026-06-15 12:00:00+00"


@pytest.mark.parametrize("name", ["data.parquet", "manifest.json"])
def test_one_changed_byte_of_an_input_fails(gate, name):
    freeze()
    path = gate.latest / name
    path.chmod(0o644)
    original = path.read_bytes()
    for position in [*range(0, len(original), len(original) // 7), len(original) - 1]:
        path.write_bytes(original[:position] + bytes([original[position] ^ 1]) + original[position + 1 :])
        code, printed = report("verify", "may.json")
        assert (code, printed["value"]) == (1, None)
        assert name in printed["findings"][0]["message"]
    path.write_bytes(original)
    assert report("verify", "may.json")[0] == 0


def test_a_file_that_is_added_to_an_input_fails(gate):
    freeze()
    (gate.latest / "more.parquet").touch()
    assert report("verify", "may.json")[0] == 1
    assert freeze(out="again.json")[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("678.30", "678.31", "the metric now gives 123456789012345678.30"),
        ("sum(amount)", "max(amount)", "the value is not reproduced"),
        ('"observed": 0', '"observed": 1', "differ in clauses"),
        ('"state": "pass"', '"state": "fine"', "may.json is damaged: at $.inputs[0]"),
    ],
)
def test_an_edited_report_fails(old, new, cause):
    freeze()
    Path("may.json").write_text(Path("may.json").read_text().replace(old, new))
    code, printed = report("verify", "may.json")
    assert code == 1
    assert cause in printed["findings"][0]["message"]


def test_the_digest_finds_any_change_to_the_report():
    digest = freeze()[1]["digest"]
    Path("may.json").write_text(Path("may.json").read_text() + " ")
    assert [report("verify", "may.json", *flags)[0] for flags in ([], ["--digest", digest], ["--digest", ""])] == [
        0,
        1,
        2,
    ]


def test_inputs_move_with_the_report_or_are_named():
    freeze(out="reports/may.json")
    Path("archive").mkdir()
    shutil.move("reports", "archive")
    assert report("verify", "archive/reports/may.json")[0] == 3
    assert report("verify", "archive/reports/may.json", "t=out")[0] == 0
    shutil.move("out", "archive")
    assert report("verify", "archive/reports/may.json")[0] == 0


def test_a_sensitive_column_may_be_counted():
    assert freeze("SELECT count(DISTINCT email) FROM t WHERE extra <> ''")[1]["value"] == "1"


@pytest.mark.parametrize(
    ("metric", "inputs", "cause"),
    [
        ("SELECT max(email) FROM t", ["out"], "sensitive or undeclared"),
        ("SELECT max(extra) FROM t", ["out"], "sensitive or undeclared"),
        ("SELECT * FROM t", ["out"], "sensitive or undeclared"),
        ("SELECT count(*) FROM t WHERE email::INT > 0", ["out"], "Conversion Error"),
        ("SELECT sum(amounts) FROM t", ["out"], '"amounts" not found'),
        ("SELECT count(*) FROM 'delivery.csv'", ["out"], "not its input (t)"),
        ("SELECT sum(random()) FROM t", ["out"], "another answer each time"),
        ("SELECT unnest(range(10001)) FROM t", ["out"], "more than 10,000 rows"),
        ("", ["out"], "one statement"),
        (TOTAL, ["out", "other=out"], "does not read other"),
        (TOTAL, ["out", "out"], "two inputs are called t"),
        (TOTAL, ["."], "there is no release"),
        (TOTAL, ["t=s3://bucket/out"], "cannot be an address"),
    ],
)
def test_what_cannot_be_frozen_is_refused(metric, inputs, cause):
    code, printed = freeze(metric, *inputs)
    assert (code, Path("may.json").exists()) == (2, False)
    assert cause in printed["diagnostics"][0]["message"]


def test_a_report_replaces_nothing_and_changes_no_release(gate):
    freeze()
    assert [freeze("SELECT count(*) FROM t", out=out)[0] for out in ("may.json", gate.latest / "a/b.json", "out")] == [
        2
    ] * 3
    assert report("verify", "may.json")[1]["value"] == "123456789012345678.30"


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1, "inputs": [1]}', "\xff"])
def test_what_is_no_report_is_refused(text):
    Path("may.json").write_text(text, encoding="latin-1")
    assert report("verify", "may.json")[0] == 2


def test_the_manual_runs(gate):
    (metric,), (commands,) = blocks("reports", "sql"), blocks("reports", "sh")
    Path("volume.sql").write_text(metric)
    columns = [{"name": "period", "logicalType": "date"}, {"name": "volume_bbl", "logicalType": "number"}]
    Path("contract.yaml").write_text(contract_text(schema=[{"name": "production", "properties": columns}]))
    gate.out = Path("released")
    gate.deliver("period,volume_bbl\n2026-04-01,1\n2026-05-01,4000.5\n")
    for command in commands.splitlines():
        assert "barrels = 4000.5" in lakepact(*shlex.split(command)[1:]).stdout
