"""Tests in dbt's and Soda's own words, the tables that they run on, and the verdicts that the real tools gave.

A line of dbt.txt or soda.txt is `verdicts | table | test`, with a letter for each verdict. record.py fills those in.
"""

import json
from pathlib import Path
from typing import NamedTuple

import duckdb
import yaml

HERE = Path(__file__).parent
TABLES = {
    "shops": """
        SELECT * FROM (VALUES
            (1, 'Oslo', 'north', true), (2, 'oslo', 'north', false), (3, 'O''Hare', NULL, true),
            (5, NULL, 'south', NULL), (6, '', 'south', true), (7, ' ', 'south', true)
        ) t(id, city, zone, is_open)""",
    "sales": """
        SELECT id, shop, boss, code, total::DECIMAL(6, 2) AS total, rate::DOUBLE AS rate, low, high, day::DATE AS day,
            day::TIMESTAMP + INTERVAL 6 HOUR AS seen, note AS "Side Note"
        FROM (VALUES
            (1, 1,    NULL, 'A-1',  10,   0.5,  1,    3,    '2024-01-01', '12%'),
            (2, 1,    1,    'A-1',  0,    0.25, 3,    5,    '2024-01-02', '7.5 %'),
            (3, 2,    1,    'A-1',  -5.5, NULL, 5,    5,    '2024-01-03', 'a@b.example'),
            (3, 9,    3,    'b-22', NULL, 1.5,  4,    9,    '2024-01-05', 'x@example.org'),
            (5, 9,    8,    'b-22', 100,  0.1,  NULL, 2,    '2024-01-06', NULL),
            (6, NULL, 6,    NULL,   20,   0.1,  9,    8,    NULL,         '-3'),
            (8, 4,    2,    NULL,   20,   0.75, NULL, NULL, '2024-01-06', '31/01/2024'),
            (9, NULL, 1,    'yes',  7.25, 0.3,  NULL, NULL, '2024-01-07', 'N/A')
        ) t(id, shop, boss, code, total, rate, low, high, day, note)""",
    "nothing": "SELECT 1 AS id, 'a' AS code, 1.5 AS total, DATE '2024-01-01' AS day WHERE false",
}
PROJECT = "{name: recorded, profile: recorded, models: {+materialized: table}, vars: {'dbt_date:time_zone': UTC}}"
# Each dbt test runs in these ways. The second and the third show how many failures it counts.
DBT_CONFIGS = [{}, {"warn_if": ">1", "error_if": ">2"}, {"where": "id > 2", "error_if": ">=2"}]


class Case(NamedTuple):
    verdicts: str
    table: str
    test: str


def cases(tool):
    lines = (HERE / f"{tool}.txt").read_text(encoding="utf-8").splitlines()
    return [Case(*(part.strip() for part in line.split("|", 2))) for line in lines]


def write_data(folder):
    folder.mkdir()
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for name, query in TABLES.items():
            database.sql(query).write_parquet(str(folder / f"{name}.parquet"))
    return folder


def write_dbt_project(folder):
    """The names of each case's tests."""
    models = {name: {"name": name, "data_tests": []} for name in TABLES}
    names = []
    for number, case in enumerate(cases("dbt")):
        ((kind, arguments),) = yaml.safe_load(case.test).items()
        kind = kind.replace("utils.", "dbt_utils.").replace("expect.", "dbt_expectations.expect_")
        own = arguments.pop("config", None)
        configs = [own] if own is not None else DBT_CONFIGS
        names.append([f"case_{number}_{way}" for way in range(len(configs))])
        for name, config in zip(names[-1], configs, strict=True):
            models[case.table]["data_tests"].append({kind: {"name": name, "arguments": arguments, "config": config}})
    write_models(folder, json.dumps({"models": [*models.values()]}, indent=1))
    return names


def write_models(folder, properties):
    (folder / "models").mkdir(parents=True)
    (folder / "dbt_project.yml").write_text(PROJECT)
    (folder / "models/schema.yml").write_text(properties, encoding="utf-8")
    for name, query in TABLES.items():
        (folder / f"models/{name}.sql").write_text(query)


def write_soda_checks(path):
    document = {"variables": {"LEAST": "8"}, "filter sales [late]": {"where": "id > 2"}}
    document["filter sales [paid]"] = {"where": "total < 20"}
    document["configurations for shops"] = {"missing values for city": [" "], "valid min for id": 2}
    names = []
    for number, case in enumerate(cases("soda")):
        written = yaml.safe_load(case.test)
        ((line, options),) = written.items() if isinstance(written, dict) else [(written, {})]
        names.append([f"case_{number}"])
        document.setdefault(f"checks for {case.table}", []).append({line: options | {"name": names[-1][0]}})
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    return names
