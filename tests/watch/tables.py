"""Tables of sales with seeded noise, and what the watch says of them."""

from datetime import date, timedelta

from lakepact.api import as_of_time
from lakepact.records import to_json
from lakepact.runner.backtest import backtest
from lakepact.runner.context import RunContext
from lakepact.runner.data_arguments import assign_data
from lakepact.sources.source import Sources
from tests.support.contracts import compiled, contract_text, settings
from tests.support.engines import write_parquet

START = date(2026, 1, 5)  # a Monday
SALE = [
    {"name": "day", "logicalType": "date"},
    {"name": "id", "logicalType": "string"},
    {"name": "shop", "logicalType": "string"},
    {"name": "note", "logicalType": "string"},
    {"name": "amount", "logicalType": "number"},
    {"name": "items", "logicalType": "integer"},
    {"name": "paid", "logicalType": "boolean"},
]


def day(number):
    return (START + timedelta(number)).isoformat()


def chance(*keys):
    """From 0 to 1."""
    return f"(hash(concat_ws('/', {', '.join(map(str, keys))})) % 100000 / 100000)"


def sales(periods=60, rows="CASE WHEN isodow(day) > 5 THEN 150 ELSE 400 END", start=f"DATE '{START}' + d::INT", seed=0):
    """`rows` may use the period's number `d` and its `day`, and gets 10% of noise. `n` numbers a period's rows."""
    return f"""
        SELECT day, d, n, md5(concat(d, '-', n))[:10] AS id,
               ['oslo', 'oslo', 'bergen', 'molde', 'narvik'][1 + floor(5 * {chance("d, n, 1", seed)})::INT] AS shop,
               CASE WHEN {chance("d, n, 2", seed)} < 0.9 THEN 'Order ' || (hash(d, n) % 9000 + 1000) END AS note,
               round(exp(2 + 2 * {chance("d, n, 3", seed)}), 2) AS amount,
               1 + floor(4 * {chance("d, n, 4", seed)} ** 2)::INT AS items,
               {chance("d, n, 5", seed)} < 0.8 AS paid
        FROM (SELECT *, unnest(range(round(({rows}) * (0.9 + 0.2 * {chance("d", seed)}))::INT)) AS n
              FROM (SELECT d, {start} AS day FROM range({periods}) r(d)))"""


def changed(table, when, **columns):
    replaced = ", ".join(f"CASE WHEN {when} THEN {value} ELSE {name} END AS {name}" for name, value in columns.items())
    return f"SELECT * REPLACE ({replaced}) FROM ({table})"


def declared(table, but=()):
    return f"SELECT * EXCLUDE ({', '.join(['d', 'n', *but])}) FROM ({table})"


def watching(watch=True, properties=SALE, **values):
    """The object. A setting of None is left out."""
    values = {name: value for name, value in {"period": "day", "watch": watch, **values}.items() if value is not None}
    return {"properties": properties, "customProperties": settings(**values)}


def backtested(folder, table, schema_object=None, as_of=None):
    """Each flagged period's findings, as JSON."""
    contract = compiled(contract_text(schema_object or watching()))
    targets = assign_data(contract, [(None, str(write_parquet(folder / "t.parquet", declared(table))))])
    with Sources() as sources:
        record = backtest(contract, RunContext(sources, as_of_time(as_of or "2100-01-01"), bool(as_of), targets))
    assert record.objects[0].judged
    return {period.period: to_json(period.findings) for period in record.periods if period.findings}


def kinds(found):
    return {period: [(finding["column"], finding["metric"]) for finding in own] for period, own in found.items()}
