"""`lakepact export --to dbt`. Real dbt has run what it writes for recorded/exported.odcs.yaml."""

import json
import re
from pathlib import Path

import yaml

from lakepact.results.verdicts import WORST_FIRST
from tests.importing.recorded.cases import HERE, write_data
from tests.support.commands import lakepact

CONTRACT = HERE / "exported.odcs.yaml"


def test_it_writes_what_dbt_ran():
    assert lakepact("export", CONTRACT, "--to", "dbt").stdout == (HERE / "exported.dbt.yaml").read_text()


def test_each_clause_got_the_same_verdict_from_dbt_or_is_named_as_left_out():
    of_dbt, text = json.loads((HERE / "exported.json").read_text()), (HERE / "exported.dbt.yaml").read_text()
    left_out = {name for ids in re.findall(r"# No test for (.*?): ", text) for name in ids.split(", ")}
    report = lakepact("check", CONTRACT, write_data(Path("data")), "--format", "json").json
    ours, theirs = {}, {}
    for clause in report["clauses"]:
        name = re.sub(r"\W+", "_", clause["id"])
        if (
            clause["state"] != "metadata"
            and clause["id"] not in left_out
            and not re.fullmatch(r"\w+:present", clause["id"])
        ):
            ours[clause["id"]] = clause["state"]
            states = [state for test, state in of_dbt.items() if test.partition("__")[0] == name]
            theirs[clause["id"]] = min(states, key=WORST_FIRST.index, default=None)
    assert theirs == ours
    assert {name for name in left_out if not name.endswith((":present", ":type", ":columns"))} == {
        "shops:jinja",
        "sales:prose",
    }


def test_a_reserved_word_is_quoted_and_each_engines_functions_stay_its_own():
    conditions = ["DATE_DIFF('DAY', a, b) < 3", "DAYOFWEEK(a) < 6", "DAY_OF_WEEK(a) < 6", "DATE_ADD('DAY', 1, a) < b"]
    rules = [
        {"type": "custom", "engine": "lakepact", "implementation": {"predicate": text, "nulls": "pass"}}
        for text in ["datediff('day', a, b) < 3", *conditions[1:]]
    ]
    table = {"name": "t", "properties": [{"name": "order", "required": True}], "quality": rules}
    contract = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "c", "version": "1.0.0", "schema": [table]}
    Path("c.json").write_text(json.dumps(contract))
    (model,) = lakepact("export", "c.json", "--to", "dbt", "--format", "json").json["models"]
    assert (model["columns"][0]["name"], model["columns"][0]["quote"]) == ("order", True)
    tests = filter(None, (test.get("dbt_utils.expression_is_true") for test in model["data_tests"]))
    assert [test["arguments"]["expression"] for test in tests] == conditions


def test_json_holds_the_same_and_a_stacks_contract_is_refused():
    as_json = lakepact("export", CONTRACT, "--to", "dbt", "--format", "json").json
    assert as_json == yaml.safe_load((HERE / "exported.dbt.yaml").read_text())
    assert lakepact("export", "orders", "--to", "dbt").exit_code == 2
