"""`lakepact init --out` drafts every table, finds how they hang together, and does not fail on later data."""

import csv
import shutil
from pathlib import Path

import duckdb
import pytest
import yaml

from tests.profiling.test_init import flattened
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF
from tests.support.engines import write_parquet
from tests.support.flights import data_folder

SHOP = {
    "customers": "SELECT range::DECIMAL(38, 0) AS id, nullif(range // 2, 0) AS parent_id FROM range(30)",
    "countries": "SELECT unnest(['NO', 'SE', 'DK', 'FI']) AS iso, 'north' AS region",
    "orders": """SELECT range AS order_id, range % 30 AS billing_customer_id, range % 20 AS offer,
        ['NO', 'SE', 'DK'][range % 3 + 1] AS ships, DATE '2026-06-14' + (range % 40)::INT AS due,
        TIMESTAMP '2026-06-14 10:00' - INTERVAL (range % 40) DAY AS created FROM range(200)""",
    "order_lines": "SELECT range // 2 AS order_id, range % 2 AS line, range * 3 AS amount FROM range(20)",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(**tables):
    for name, query in tables.items():
        write_parquet(Path("lake", f"{name}.parquet"), query)


def init(*arguments, source="lake"):
    return lakepact("init", source, "--out", "contracts", "--as-of", AS_OF, *arguments)


def text_of(name):
    return Path(f"contracts/{name}.odcs.yaml").read_text("utf-8")


def table_of(name):
    return yaml.safe_load(text_of(name))["schema"][0]


def key_of(name):
    return [prop["name"] for prop in table_of(name)["properties"] if prop.get("primaryKey")]


def links_of(name):
    properties = table_of(name)["properties"]
    return {prop["name"]: prop["relationships"][0]["to"] for prop in properties if "relationships" in prop}


def settings_of(name):
    return {entry["property"].removeprefix("lakepact."): entry["value"] for entry in table_of(name)["customProperties"]}


def unhappy(name, *arguments):
    report = lakepact("check", f"contracts/{name}.odcs.yaml", *arguments, "--as-of", AS_OF, "--format", "json").json
    states = {clause["id"]: clause["state"] for clause in report["clauses"] if not clause["id"].endswith(":watch")}
    return {key: state for key, state in states.items() if state not in ("pass", "metadata")}


def assert_shop():
    assert {name: key_of(name) for name in SHOP} == {
        "customers": ["id"],
        "countries": ["iso"],
        "orders": ["order_id"],
        "order_lines": ["order_id", "line"],
    }
    assert links_of("orders") == {
        "billing_customer_id": "customers.odcs.yaml#schema/customers/properties/id",
        "ships": "countries.odcs.yaml#schema/countries/properties/iso",
    }
    assert links_of("customers") == {"parent_id": "schema/customers/properties/id"}
    assert links_of("order_lines") == {"order_id": "orders.odcs.yaml#schema/orders/properties/order_id"}
    assert settings_of("orders") == {"valueSeverity": "warn", "period": "created", "watch": True}
    (latency,) = yaml.safe_load(text_of("orders"))["slaProperties"]
    assert (latency["element"], latency["value"], latency["unit"]) == ("orders.created", 2, "d")


def test_a_folder_is_drafted_ready_to_commit():
    save(**SHOP)
    done = init("--team", "sales")
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, "Drafted 4 contracts in contracts.")
    Path("moved").mkdir()
    for name in ("lake", "contracts"):
        shutil.move(name, "moved")
    Path("contracts").symlink_to("moved/contracts")
    assert_shop()
    assert unhappy("orders") == {}
    assert yaml.safe_load(text_of("orders"))["team"] == {"name": "sales"}
    assert len(text_of("order_lines").splitlines()) < 30
    assert lakepact("lint", *Path("contracts").iterdir(), "--strict").exit_code == 0


def test_a_glue_database_gets_the_same_drafts_and_its_cost_first(on_trino):
    for name, query in SHOP.items():
        on_trino.load(name, query)
    explained = init("--explain", source=on_trino.database)
    assert "On Athena, 4 tables of" in explained.stdout
    assert not Path("contracts").exists()
    done = init("--staging-dir", "s3://results/", source=on_trino.database)
    assert done.exit_code == 0, done.output
    assert done.output.index("The budget is $5.00") < done.output.index("Athena scanned")
    assert_shop()
    assert yaml.safe_load(text_of("orders"))["servers"][0]["regionName"] == "us-east-1"
    assert unhappy("order_lines") == {}


def test_tables_past_the_budget_are_drafted_from_the_catalog(on_trino):
    on_trino.load("large", "SELECT range AS id, md5(range::TEXT) AS note FROM range(999)")
    on_trino.load("small", "SELECT range AS id FROM range(9)")
    done = init("--staging-dir", "s3://results/", "--budget", "0.00027", source=on_trino.database)
    assert (done.exit_code, key_of("small"), key_of("large")) == (3, ["id"], [])
    assert "of the --budget of $0.00027 is left" in done.output
    assert "from the catalog alone" in text_of("large")


def test_a_guess_warns_and_a_fact_fails():
    Path("lake").mkdir()
    Path("lake/text.csv").write_text("id,n,status\n" + "".join(f"{n},1,{'ab'[n % 2]}\n" for n in range(40)))
    save(typed="SELECT range AS id, 1 AS n, 2 AS gone FROM range(9)")
    init()
    Path("later.csv").write_text("id,n,status\n1,1.5,c\n1,,a\n")
    assert unhappy("text", "later.csv") == dict.fromkeys(
        ["text:primaryKey", "text.n:type", "text.n:required", "text.status:enum"], "warn"
    )
    found = unhappy("typed", write_parquet(Path("later.parquet"), "SELECT 1::BIGINT AS id, 'x' AS n"))
    assert (found["typed.n:type"], found["typed.gone:present"]) == ("fail", "fail")

    strict = "name: status, customProperties: [{property: lakepact.severity, value: fail}]"
    Path("contracts/text.odcs.yaml").write_text(text_of("text").replace("name: status", strict))
    assert unhappy("text", "later.csv")["text.status:enum"] == "fail"


KEYS = {
    "snapshots": (
        "SELECT DATE '2026-01-01' + (i // 21000)::INT AS day, i % 21000 AS id FROM range(42000) r(i)",
        "day id",
    ),
    "readings": (
        "SELECT 's' || i % 20 AS station, i // 20 AS tick, i % 7 AS kind FROM range(400) r(i)",
        "station tick",
    ),
    "rates": ("SELECT DATE '2026-01-01' + i::INT AS day, i / 7 AS euro FROM range(30) r(i)", "day"),
    "products": ("SELECT 'a mug ' || i AS title, 'P' || i AS sku FROM range(120) r(i)", "sku"),
    "by_chance": ("SELECT i % 50 AS a, (hash(i) % 1000003)::BIGINT AS b FROM range(100) r(i)", ""),
    "twice": ("SELECT i // 2 % 20 AS a, i // 40 AS b FROM range(800) r(i)", ""),
    "dirty": ("SELECT greatest(i, 1) AS id, i % 2 AS flag FROM range(500) r(i)", ""),
}


def test_keys_are_found_in_the_data_and_accidents_are_not():
    save(**{name: query for name, (query, _) in KEYS.items()})
    init()
    assert {name: " ".join(key_of(name)) for name in KEYS} == {name: key for name, (_, key) in KEYS.items()}
    assert "# id would be the primary key, but for a repeated value in 1 row." in text_of("dirty")


def test_a_key_is_tested_past_the_first_rows_on_athena(on_trino):
    on_trino.load("snapshots", KEYS["snapshots"][0].replace("AS id", "AS serial"))
    init("--staging-dir", "s3://results/", source=on_trino.database)
    assert key_of("snapshots") == ["day", "serial"]


def test_a_relationship_that_some_rows_break_is_a_comment_and_a_composite_one_is_found():
    save(
        shops="SELECT range AS shop_id FROM range(9)",
        stock="SELECT range // 3 AS shop_id, range % 3 AS shelf_no FROM range(30)",
        counts="SELECT range AS id, range % 9 AS shop_id, range % 2 AS shelf_no FROM range(30)",
    )
    init()
    assert "# shop_id may refer to shops.shop_id, but 3 of its 30 rows have no match there." in text_of("stock")
    assert links_of("stock") == {}
    assert table_of("counts")["relationships"][0]["from"][1] == "schema/counts/properties/shelf_no"
    assert unhappy("counts") == {}


def test_a_year_does_not_refer_to_a_table_that_happens_to_have_a_row_for_each():
    save(prices="SELECT 1990 + range AS year FROM range(30)", birds="SELECT 2007 + range % 3 AS year FROM range(30)")
    init()
    assert (key_of("prices"), links_of("birds")) == (["year"], {})


def test_drafts_find_their_tables_in_another_folder_though_their_names_are_tidied():
    Path("lake").mkdir()
    for name in ("Order Lines (all).csv", "sales.2024.csv", "sales.2025.csv"):
        Path("lake", name).write_text("x\n1\n")
    init()
    Path("lake").rename("later")
    reports = lakepact("check", "contracts", "later", "--format", "json").json
    assert {report["contract"]["id"]: report["state"] for report in reports} == dict.fromkeys(
        ["Order_Lines_all", "sales_2024_csv", "sales_2025_csv"], "pass"
    )


def test_names_that_are_run_together_or_prefixed():
    save(
        mediatypes="SELECT 'x' || range % 2 AS label, range AS mediatypeid FROM range(5)",
        customer="SELECT range AS c_custkey FROM range(5)",
        sales="SELECT range % 5 AS s_custkey, range % 4 AS mediatypeid, range AS paid FROM range(9)",
    )
    init()
    assert (key_of("mediatypes"), key_of("customer")) == (["mediatypeid"], ["c_custkey"])
    assert [*links_of("sales")] == ["s_custkey", "mediatypeid"]


def test_the_period_has_the_grain_of_the_data_and_an_old_table_warns_of_its_age():
    def dated(last, step):
        return f"SELECT (DATE '{last}' - INTERVAL ({step}) DAY)::DATE AS booked FROM range(24) r(i)"

    save(
        weekly=dated("2026-06-08", "7 * i"),
        monthly=dated("2026-05-15", "30 * i"),
        old=dated("2020-01-01", "i"),
        scattered=dated("2026-06-01", "i * i * 9"),
        ahead=dated("2026-06-30", "i"),
    )
    write_parquet(Path("lake/parted/dt=2026-06-14/a.parquet"), "SELECT DATE '2026-06-01' AS created")
    init()
    found = {file.name.partition(".")[0] for file in Path("contracts").iterdir()}
    periods = {name: (settings_of(name).get("period"), settings_of(name).get("grain")) for name in found}
    assert periods == {
        "weekly": ("booked", "week"),
        "monthly": ("booked", "month"),
        "old": ("booked", None),
        "scattered": (None, None),
        "ahead": (None, None),
        "parted": ("dt", None),
    }
    assert {name for name in found if "slaProperties" in yaml.safe_load(text_of(name))} == {"weekly", "monthly", "old"}
    assert unhappy("weekly") == unhappy("monthly") == {}
    assert ([*unhappy("old").values()], "# The table has no recent rows." in text_of("old")) == (["warn"], True)


def test_values_decide_what_is_an_enum_and_what_is_a_name():
    people = ["Ada Lovelace", "José Núñez", "Okafor, Mr. Chidi", "Tuva Brekke"]
    columns = {
        "who": [f"{people[n % 4]} {chr(65 + n // 26)}{chr(97 + n % 26)}" for n in range(120)],
        "name": [f"Zed Q{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(120)],
        "seen_with": ["Alice", "Bob"] * 60,
        "colour": ["red", "green", "dark blue"] * 40,
        "status": ["new", "paid"] * 59 + ["new", "lost"],
        "batch": ["b1", "b2"] * 60,
    }
    Path("lake").mkdir()
    with Path("lake/roster.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    init()
    found = flattened(table_of("roster"))
    assert [name for name, prop in found.items() if "classification" in prop] == ["who", "name", "seen_with"]
    assert [name for name, prop in found.items() if "enum" in prop] == ["colour"]
    assert key_of("roster") == []


def test_what_is_a_table_and_one_that_cannot_be_read():
    files = "a.csv A.tsv README.md .hidden.csv b/jan.csv b/feb.csv db/b/x=1/p.csv db/c/2026/01/p.csv größe.csv"
    for name in files.split():
        Path("lake", name).parent.mkdir(parents=True, exist_ok=True)
        Path("lake", name).write_text("n\n1\n")
    Path("lake/0broken.parquet").write_text("no")
    done = init()
    drafted = {file.name.removesuffix(".odcs.yaml") for file in Path("contracts").iterdir()}
    assert drafted == {"a_csv", "A_tsv", "b", "db_b", "c", "größe"}
    assert done.exit_code == 3
    assert "0broken: lake/0broken.parquet is not what its name says" in done.output
    assert lakepact("check", "contracts").exit_code == 0


def test_a_duckdb_file_and_names_that_a_reference_cannot_hold():
    with duckdb.connect("shop.duckdb") as database:
        database.execute("""CREATE TABLE "All Orders" AS SELECT range AS "Order ID" FROM range(9); CREATE SCHEMA raw;
            CREATE VIEW raw.lines AS SELECT range AS id, range // 2 AS "Order ID" FROM range(9)""")
    assert init(source="shop.duckdb").exit_code == 0
    assert links_of("lines") == {"Order ID": "all_orders.odcs.yaml#schema/all_orders/properties/Order_ID"}
    assert "database: ../shop.duckdb" in text_of("lines")
    assert unhappy("lines") == {}


def test_an_s3_prefix_is_a_folder(lake):
    lake.put("raw/shops.csv", "id\n1\n2\n")
    lake.put("raw/sales/day=2026-06-14/a.csv", "shop_id\n1\n1\n")
    assert init(source=f"s3://{lake.name}/raw").exit_code == 0
    assert links_of("sales") == {"shop_id": "shops.odcs.yaml#schema/shops/properties/id"}


def test_an_existing_contract_is_kept_and_referred_to():
    save(customers=SHOP["customers"])
    init()
    Path("contracts/customers.odcs.yaml").write_text(edited := text_of("customers") + "# mine\n")
    save(orders=SHOP["orders"])
    assert "kept 1 existing file, which --force would replace" in init().stdout
    assert (text_of("customers"), [*links_of("orders")]) == (edited, ["billing_customer_id"])
    init("--force")
    assert "# mine" not in text_of("customers")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("lake --out lake/t.parquet", "--out needs a folder"),
        ("lake --out c --budget lots", "--budget must be a number of dollars"),
        ("lake --out c --name t", "--name does not go with --out"),
        ("lake --force", "--force needs --out"),
        ("empty --out c", "empty holds no table"),
        ("lakes --out c", "there is no folder or Glue database lakes; did you mean 'lake'?"),
        ("./lakes --out c", "there is no file or folder"),
    ],
)
def test_a_mistaken_call_is_refused(cloud, arguments, says):
    save(t="SELECT 1 AS n")
    Path("empty").mkdir()
    done = lakepact("init", *arguments.split())
    assert (done.exit_code, says in done.output, Path("c").exists()) == (2, True, False), done.output


@pytest.mark.slow
def test_drafts_from_half_a_year_of_flights_do_not_fail_on_the_whole_year(flights):
    year = flights / "lake" / "nyc"
    Path("lake").mkdir()
    for file in [*year.glob("*/*.csv"), data_folder() / "airlines.csv"]:
        header, *lines = file.read_text().splitlines(keepends=True)
        at = header.split(",").index("month") if "month" in header else None
        Path("lake", file.name).write_text(
            "".join([header, *(n for n in lines if not at or int(n.split(",")[at]) < 7)])
        )
    assert init().exit_code == 0
    assert links_of("flights")["carrier"] == "airlines.odcs.yaml#schema/airlines/properties/carrier"
    assert (key_of("flights"), key_of("weather")) == (["carrier", "flight", "time_hour"], ["origin", "time_hour"])
    for file in year.glob("*/*.csv"):
        shutil.copyfile(file, Path("lake", file.name))
    assert lakepact("check", "contracts").exit_code == 0
