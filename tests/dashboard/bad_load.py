"""A table of card payments whose newest day is spoiled, under two teams' contracts. It has every kind of result."""

from datetime import UTC, datetime, timedelta

from lakepact.monitoring.incident_records import ReachedProduct, Response
from tests.dashboard.sites import ago
from tests.support.contracts import HEADER, settings
from tests.support.engines import write_parquet

YESTERDAY = (datetime.now(UTC) - timedelta(days=1)).date()
# Yesterday one app sent cents for euros and no currency. It lost some currencies on two earlier days too.
PAYMENTS = f"""
WITH days AS (SELECT age, DATE '{YESTERDAY}' - age::INT AS day FROM range(70) AS t(age)),
rows AS (
    SELECT age, day, n, ['web', 'ios', 'android', 'web'][1 + n % 4] AS app FROM days, range(1300) AS t(n)
    WHERE n < if(isodow(day) > 5, 700, 1100) + hash(day) % 60 AND (age <> 20 OR n < 400)
)
SELECT day, (100 - age) * 10000 + n AS payment_id, app,
       (5 + hash(n, age) % 9000 / 100) * if(age = 0 AND app = 'ios', 100, 1) AS amount,
       if(app = 'ios' AND (age = 0 OR age IN (9, 33) AND n < 40 + age), NULL, 'EUR') AS currency,
       if(age = 50 AND n < 12, NULL, 'm' || hash(n, day) % 500) AS merchant
FROM rows ORDER BY day, n
"""
DAY, KEY = {"name": "day", "logicalType": "date"}, {"name": "payment_id", "logicalType": "integer", "primaryKey": True}
APP, CURRENCY = {"name": "app", "logicalType": "string"}, {"name": "currency", "logicalType": "string"}
DAILY = {
    "id": "known_each_day",
    "metric": "nullValues",
    "unit": "percent",
    "mustBeLessThan": 1,
    "arguments": {"groupBy": ["day", "app"]},
}
KNOWN = {
    "until": "2099-01-01",
    "reason": "Lost in the migration",
    "key": ["payment_id"],
    "offenders": [{"keys": [str(500_000 + n) for n in range(12)]}],
}


def add_bad_load(site, scratch):
    data = {"payments": write_parquet(scratch / "billing/payments.parquet", PAYMENTS)}
    amount = {"name": "amount", "logicalType": "number", "logicalTypeOptions": {"maximum": 1000}}
    merchant = {"name": "merchant", "logicalType": "string", "required": True}
    columns = [DAY, KEY, APP, amount, CURRENCY | {"required": True}, merchant]
    clauses = {"payments.merchant:required": {"accepted": KNOWN}}
    payments = site.compile(
        _contract("payments", "Card payments", "Billing", columns, watch=True),
        {"kind": "Suite", "id": "known", "contract": "payments", "clauses": clauses},
    )
    ack = Response(
        action="ack",
        target="",
        by="oncall@example.com",
        at=ago(minutes=2),
        reason="The iOS release sends cents. Rolling it back",
        until=None,
        expected=False,
        upload="responses/billing/1.json",
    )
    reached = [ReachedProduct(id="revenue-reporting", name="Revenue reporting", team="finance")]
    site.add(payments, "billing", data, days=30, incident={"responses": [ack], "products": reached})
    settlement = _contract(
        "settlement", "Settlement", "Treasury", [DAY, APP, CURRENCY | {"quality": [DAILY]}], extraColumns="allow"
    )
    site.add(site.compile(settlement), "treasury", data, days=30)


def _contract(contract_id, name, owner, columns, **more):
    schema = [{"name": "payments", "customProperties": settings(period="day", **more), "properties": columns}]
    team = {"members": [{"username": owner, "role": "owner"}]}
    return HEADER | {"id": contract_id, "name": name, "team": team, "schema": schema}
