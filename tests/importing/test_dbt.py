"""`lakepact import dbt`: what it reads besides a test's own arguments."""

import json
from pathlib import Path

import duckdb
import pytest
import yaml

from tests.importing.conftest import imported, verdicts, write
from tests.importing.shop import FILES
from tests.support.commands import lakepact

PROJECT = {"p/dbt_project.yml": "name: p"}
TABLES = {
    "orders": "SELECT unnest([1, 99]) id, 1 line, unnest([2, 1]) person, 'NO' country, 0::DECIMAL(4, 1) amount",
    "people_v1": "SELECT 1 id, 'NO' country",
    "people_v2": """SELECT unnest([1, 2]) id, 'NO' country, NULL::TEXT "E-Mail" """,
    "countries": "SELECT 'NO' code",
    "orders_raw": "SELECT 2 id, TIMESTAMP '2026-01-01 10:00' loaded",
    "still": "SELECT 1 id",
    "patient": "SELECT unnest([1, 2]) id, unnest([TIMESTAMP '2025-01-01', TIMESTAMP '2026-01-01 12:00']) loaded",
    "texts": "SELECT '2025-12-31 11:59' loaded",
}


def contract(name):
    return yaml.safe_load(Path(f"out/{name}.odcs.yaml").read_text(encoding="utf-8"))


def model_with(tests):
    write(PROJECT | {"p/models/m.yml": f"models:\n  - name: m\n    columns:\n      - name: a\n        tests: {tests}"})
    return imported("dbt", "p")


def test_a_whole_project_is_checked_as_dbt_would():
    write(FILES | {"data/.keep": ""})
    for name, query in TABLES.items():
        duckdb.sql(query).write_parquet(f"data/{name}.parquet")
    record = imported("dbt", "shop")
    assert [contract["id"].removeprefix("shop.") for contract in record["contracts"]] == [
        *(
            "orders",
            "people_v1",
            "people_v2",
            "raw.orders",
            "raw.still",
            "raw.patient",
            "raw.texts",
            "countries",
            "plain",
        )
    ]
    found = verdicts(record["tests"], "data", "--as-of", "2026-01-01T12:00")
    assert {name: state for name, (state, _) in found.items() if state != "not carried"} == {
        "not_null_orders_id": "pass",
        "primary_key_orders_id_line": "pass",
        "positive": "fail",
        "foreign_key_orders_person_country": "fail",
        "relationships_orders_person__id__ref_people_": "pass",
        "relationships_orders_country__code__ref_countries_": "pass",
        "no_future": "warn",
        "unique_people_v1_id": "pass",
        "unique_people_v2_id": "pass",
        "not_null_people_v2__E_Mail_": "fail",
        "source_relationships_raw_orders_id__id__source_raw_still_": "warn",
        "source_freshness_raw_orders": "warn",
        "source_freshness_raw_patient": "warn",
        "source_freshness_raw_texts": "fail",
    }
    assert {name: why[:31] for name, (state, why) in found.items() if state == "not carried"} == {
        "even_orders_id": "even is a macro of this project",
        "unique_orders_line": "it is disabled in dbt",
        "computed": "its `values` is computed by Jin",
        "looped": "its SQL holds Jinja other than ",
        "unique_retired_id": "retired is disabled in dbt",
    }
    ledger = lakepact("lint", "out/orders.odcs.yaml", "--format", "json").json["clauses"]
    unenforced = {clause["id"] for clause in ledger if clause["state"] == "not_enforced"}
    assert unenforced == {"orders:even", "orders:unique-2", "orders:computed", "orders:looped"}


def test_the_folder_that_it_writes_can_be_linted_whole():
    model_with("[unique]")
    write({"out/notes.yaml": "not: a contract"})
    done = lakepact("lint", "out", "--format", "json")
    assert (done.exit_code, [report["accepted"] for report in done.json]) == (0, [True])
    done = lakepact("lint", "p")
    assert (done.exit_code, "p holds no contract" in done.output) == (2, True)


def test_a_contract_says_what_the_project_does_in_standard_words():
    write(FILES)
    imported("dbt", "shop", "--database", "lake")
    orders, people, raw = map(contract, ("orders", "people_v2", "raw.orders"))
    assert (orders["description"], orders["tags"]) == ({"purpose": "One row for each order."}, ["daily", "mart"])
    assert orders["team"] == {
        "name": "finance",
        "members": [{"username": "finance@example.com", "name": "Finance", "role": "owner"}],
    }
    assert people["team"]["members"] == [{"username": "crm@example.com", "role": "owner"}]
    assert [
        (contract["servers"][0]["schema"], contract["schema"][0]["physicalName"]) for contract in (orders, raw)
    ] == [
        ("lake", "fct_orders"),
        ("landing", "orders_raw"),
    ]
    assert orders["schema"][0]["properties"][4] == {
        "name": "amount",
        "logicalType": "number",
        "physicalType": "decimal(4,1)",
    }
    assert (
        orders["schema"][0]["properties"][2]["relationships"][0]["to"]
        == "people_v2.odcs.yaml#/schema/people_v2/properties/id"
    )
    key, _, email = people["schema"][0]["properties"]
    assert (key["unique"], email["required"], email["classification"]) == (True, True, "pii")
    assert [(level["property"], level["value"]) for level in raw["slaProperties"]] == [
        ("latency", 24),
        ("latency", 1.5),
    ]


def test_a_manifest_gives_its_tables_and_its_rendered_configs():
    def test(name, kwargs, **more):
        return {"resource_type": "test", "name": name, "test_metadata": {"name": "not_null", "kwargs": kwargs}} | more

    model = {
        "resource_type": "model",
        "name": "m",
        "alias": "mm",
        "schema": "lake",
        "columns": {"a": {"data_type": "date"}},
    }
    source = {
        "resource_type": "source",
        "name": "m",
        "source_name": "raw",
        "schema": "landing",
        "loaded_at_field": "at",
    }
    source["freshness"] = {"warn_after": {"count": None, "period": None}, "error_after": {"count": 2, "period": "day"}}
    on_source = {"column_name": "b", "model": "{{ get_where_subquery(source('raw', 'm')) }}"}
    manifest = {
        "metadata": {"dbt_schema_version": "manifest/v12.json", "project_name": "p", "adapter_type": "athena"},
        "nodes": {
            "model.p.m": model,
            "test.p.one": test(
                "one", {"column_name": "a"}, attached_node="model.p.m", config={"where": "a > '2026-01-01'"}
            ),
            "test.p.two": test("two", on_source, config={"severity": "ERROR", "error_if": "!= 0"}),
        },
        "sources": {"source.p.raw.m": source},
        "disabled": {"test.p.off": [test("off", {"column_name": "a"}, attached_node="model.p.m")]},
    }
    write({"target/manifest.json": json.dumps(manifest)})
    assert {test["name"]: test["clauses"] for test in imported("dbt", "target/manifest.json")["tests"]} == {
        "one": ["m.a:one"],
        "off": [],
        "source_freshness_raw_m": ["sla:freshness"],
        "two": ["m.b:required"],
    }
    assert contract("m")["servers"] == [{"server": "athena", "type": "athena", "schema": "lake"}]
    assert contract("m")["schema"][0]["properties"][0]["quality"][0]["arguments"] == {"where": "a > '2026-01-01'"}


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("{not_null: {config: {where: \"a > {{ env_var('HOME') }}\"}}}", "its `where` is computed by Jinja"),
        ("{not_null: {severity: \"{{ var('level') }}\"}}", "its `severity` is computed by Jinja"),
        ("{accepted_values: {values: \"var('all')\"}}", "its `values` is computed by Jinja"),
        ("{not_null: {where: 'a >'}}", "the SQL does not parse"),
        ("{not_null: {where: \"a in (select a from read_csv('m.csv'))\"}}", "reaches outside"),
        ("{not_null: {error_if: '> many'}}", "'many' is not a number"),
        ("{not_null: {severity: loud}}", "neither error nor warn"),
        ("{accepted_values: {values: a}}", "values must be a list"),
        ("{accepted_values: {values: [a], qoute: false}}", "did you mean 'quote'"),
        ("{relationships: {to: ref('other'), field: id}}", "no enabled model other"),
        ("{relationships: {field: id}}", "must be a ref() or a source()"),
        ("not_nul", "did you mean 'not_null'"),
        ("elementary.volume_anomalies", "no translation for elementary.volume_anomalies"),
    ],
)
def test_a_test_that_cannot_be_carried_has_its_place_and_its_reason_and_stays_in_the_contract(test, reason):
    (found,) = model_with(f"[{test}]")["tests"]
    assert (found["clauses"], found["contract"], found["file"], found["line"]) == ([], "p.m", "p/models/m.yml", 5)
    assert reason in found["reason"]
    ledger = lakepact("lint", "out/m.odcs.yaml", "--format", "json").json["clauses"]
    assert [clause["reason"] for clause in ledger if clause["state"] in ("not_enforced", "unverified")] == [
        found["reason"]
    ]


@pytest.mark.parametrize(("flags", "least"), [((), 2), (("--var", "least=7"), 7)])
def test_variables_are_looked_up(flags, least):
    tests = """
        - accepted_values: {values: "{{ var('kinds') }}"}
        - not_null: {config: {where: "b > {{ var('least') }} and c < {{ var('most', 1.5) }}"}}
        - unique: {config: {enabled: "{{ var('is_keyed', true) | as_bool }}"}}
        - unique: {config: {where: "b = {{ var('absent', env_var('HOME')) }}"}}"""
    write({"p/dbt_project.yml": "name: p\nvars: {kinds: [x, y], least: 1, is_keyed: false, p: {least: 2}}"})
    write({"p/models/m.yml": f"models:\n- name: m\n  columns:\n    - name: a\n      tests:{tests}"})
    write({"p/models/m.sql": "{{ config(alias=var('table', 'stored')) }} select 1"})
    reasons = [test["reason"] for test in imported("dbt", "p", *flags)["tests"]]
    assert reasons == [None, None, "it is disabled in dbt", "its `where` is computed by Jinja, which is never run"]
    (table,) = contract("m")["schema"]
    (column,) = table["properties"]
    assert (table["physicalName"], column["enum"]) == ("stored", [{"value": "x"}, {"value": "y"}])
    assert column["quality"][0]["arguments"] == {"where": f"b > {least} and c < 1.5"}


def test_two_tests_of_one_keyword_keep_their_own_values():
    tests = model_with("[{accepted_values: {values: [x]}}, {accepted_values: {values: [x, y]}}, not_null, not_null]")[
        "tests"
    ]
    assert [test["clauses"] for test in tests] == [
        ["m.a:enum"],
        ["m.a:accepted_values"],
        ["m.a:required"],
        ["m.a:required"],
    ]


def test_a_repeated_key_counts_as_in_dbt_and_is_told():
    record = model_with("[unique]\n        tests: [not_null]")
    assert [test["kind"] for test in record["tests"]] == ["not_null"]
    assert [(note["line"], "given twice" in note["message"]) for note in record["warnings"]] == [(6, True)]


def test_no_name_leads_out_of_the_folder_or_onto_another():
    write(PROJECT | {"p/models/m.yml": "models: [{name: ../../up}, {name: Up}, {name: up}, {name: 'a#b'}]"})
    files = [contract["file"] for contract in imported("dbt", "p")["contracts"]]
    assert files == [f"out/{name}.odcs.yaml" for name in ("_._up", "up", "up-2", "a_b")]


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("p/models/m.yml", "models:\n  - name: m\n   columns: []", "p/models/m.yml:3: error: not valid YAML"),
        ("p/models/m.yml", "models:\n  name: m", "p/models/m.yml:1: error: `models` must be a list"),
        (
            "p/models/m.yml",
            "models:\n  - description: x",
            "p/models/m.yml:2: error: each entry of `models` needs a `name`",
        ),
        ("p/models/m.yml", "model:\n  - name: m", "p/models/m.yml:1: error: dbt does not read `model`"),
        ("p/models/m.yml", "models:\n- name: m\n  test: [x]", "p/models/m.yml:3: error: dbt does not read `test`"),
        (
            "p/models/m.yml",
            "models:\n- name: m\n  tests:\n  - x:\n    y: 1",
            "p/models/m.yml:4: error: a test is a map",
        ),
        ("p/models/m.yml", "models:\n- name: m\n  config: 3", "p/models/m.yml:3: error: `config` must be a map"),
        ("p/models/m.yml", "- m", "p/models/m.yml:1: error: dbt's YAML must be a map"),
        ("p/dbt_project.yml", "version: 1", "p/dbt_project.yml:1: error: a dbt project needs a `name`"),
        ("p/notes.txt", "", "p has no enabled models"),
        ("m.json", '{\n"nodes": {', "m.json:2: error: not valid JSON"),
        ("m.json", "[]", "m.json:1: error: this is not dbt's manifest"),
        ("m.json", '{"metadata": {"dbt_schema_version": "manifest"}, "nodes": {"x": 1}}', "x has no name"),
    ],
)
def test_bad_input_gets_its_file_its_line_and_its_cause(name, text, error):
    write(PROJECT | {name: text})
    done = lakepact("import", "dbt", Path(name).parts[0], "--out", "out")
    assert (done.exit_code, error in done.output, Path("out").exists()) == (2, True, False), done.output


@pytest.mark.parametrize(("zone", "state"), [("UTC", "fail"), ("America/Los_Angeles", "pass")])
def test_time_is_taken_as_dbt_takes_it(zone, state):
    recent = "{dbt_expectations.expect_row_values_to_have_recent_data: {datepart: hour, interval: 2}}"
    table = f"{{name: t, loaded_at_field: a, columns: [{{name: a, tests: [{recent}]}}]}}"
    source = f"{{name: s, freshness: {{error_after: {{count: 1, period: hour}}}}, tables: [{table}]}}"
    write({"p/dbt_project.yml": f"name: p\nvars: {{'dbt_date:time_zone': {zone}}}", "data/.keep": ""})
    write({"p/models/s.yml": f"sources: [{source}]"})
    duckdb.sql("SELECT unnest([TIMESTAMP '2026-01-01 03:00', TIMESTAMP '2099-01-01']) a").write_parquet(
        "data/t.parquet"
    )
    found = verdicts(imported("dbt", "p")["tests"], "data", "--as-of", "2026-01-01T12:00")
    assert [state for state, _ in found.values()] == ["pass", state], found  # only freshness counts the future
