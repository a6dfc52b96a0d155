"""The data; its contract, in ODCS and for Soda; and the floor, which is one query that measures all the same."""

from pathlib import Path
from typing import Any

import yaml

from lakepact.engines.duckdb.connection import connect
from lakepact.formats import Json

STATUSES = ["new", "paid", "shipped", "returned"]
PATTERNS = {"order_no": "^O[0-9]{9}$", "email": "^[^@ ]+@[^@ ]+$"}
RANGES = {
    "order_id": (1, None),
    "customer_id": (1, 10**6),
    "quantity": (1, 100),
    "amount": (0, 10**5),
    "discount": (0, 1),
}
LENGTHS = {"email": (None, 80), "country": (2, 2)}
RULES = {"returns_keep_amount": "status = 'returned' AND amount < 0", "discount_below_amount": "discount > amount + 1"}
OPTIONAL = ("email", "discount", "note")

# By name: the logical type, and the value in row i. The ranges of order_no overlap between days.
COLUMNS = {
    "order_id": ("integer", "i + 1"),
    "order_no": ("string", "'O' || lpad(((13 + 7919 * i) % 999999937)::VARCHAR, 9, '0')"),
    "customer_id": ("integer", "(hash(i, 1) % 1000000 + 1)::BIGINT"),
    "email": ("string", "if(i % 50 = 0, NULL, 'user' || hash(i, 1) % 1000000 || '@example.com')"),
    "status": ("string", f"{STATUSES}[(hash(i, 2) % 4)::INT + 1]"),
    "country": ("string", "string_split('DE US NO JP BR', ' ')[(hash(i, 3) % 5)::INT + 1]"),
    "quantity": ("integer", "(hash(i, 4) % 100 + 1)::INT"),
    "amount": ("number", "(hash(i, 5) % 100000 / 100)::DECIMAL(12, 2)"),
    "discount": ("number", "hash(i, 6) % 100 / 100"),
    "note": ("string", "if(i % 10 = 0, 'N/A', 'note ' || hash(i, 7) % 5000)"),
    "ordered_at": ("timestamp", "TIMESTAMP '2026-01-01' + to_seconds(86400 * i // daily)"),
    "day": ("date", "ordered_at::DATE"),
}
SPOILED = {"customer_id": "0", "email": "'nobody'", "status": "'lost'", "country": "'DEU'", "quantity": "0"}


def write_orders(path: Path, rows: int, *, days: int = 100, spoiled: bool = False, by_day: bool = False) -> Path:
    """As Parquet or CSV, by the suffix. If spoiled, one value in a thousand is bad, in five columns."""
    values = {name: value for name, (_, value) in COLUMNS.items()}
    for at, (name, bad) in enumerate(SPOILED.items() if spoiled else ()):
        values[name] = f"if(i % 1000 = {at + 1}, {bad}, {values[name]})"
    selected = ", ".join(f"{value} AS {name}" for name, value in values.items())
    source = f"(SELECT i, {rows // days} AS daily FROM range({rows}) r(i))"
    options = "(FORMAT parquet, PARTITION_BY (day))" if by_day else ""
    with connect() as connection:
        connection.execute(f"COPY (SELECT {selected} FROM {source}) TO $path {options}", {"path": str(path)})
    return path


def with_bad_line(source: Path, path: Path) -> Path:
    text = source.read_bytes()
    middle = text.index(b"\n", len(text) // 2)
    path.write_bytes(text[:middle] + b"\ntoo,short" + text[middle:])
    return path


def with_breaks(source: Path, path: Path) -> Path:
    path.write_bytes(source.read_bytes().replace(b",N/A,", b',"not\nknown",'))
    return path


def _set(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def contract(server: Json, table: str = "orders", *, unique_number: bool = True, copies: int = 1) -> Json:
    """With `copies`, each column and rule comes that many times; see `widened`."""
    quality = {
        "email": {"id": "mostly_known", "metric": "nullValues", "unit": "percent", "mustBeLessThan": 5},
        "status": {"id": "known", "metric": "invalidValues", "arguments": {"validValues": STATUSES}, "mustBe": 0},
        "note": {"id": "filled", "metric": "missingValues", "unit": "percent", "mustBeLessThan": 30}
        | {"arguments": {"missingValues": [None, "", "N/A"]}},
    }
    properties, rules = [], [{"id": "has_rows", "metric": "rowCount", "mustBeGreaterThan": 1000}]
    for suffix in _suffixes(copies):
        for name, (logical, _) in COLUMNS.items():
            (least, most), (shortest, longest) = RANGES.get(name, (None, None)), LENGTHS.get(name, (None, None))
            options = _set(
                minimum=least, maximum=most, minLength=shortest, maxLength=longest, pattern=PATTERNS.get(name)
            )
            is_key = name == "order_id" and not suffix
            properties.append(
                _set(
                    name=name + suffix,
                    logicalType=logical,
                    physicalType="bigint" if name.endswith("_id") else None,
                    required=name not in OPTIONAL,
                    primaryKey=is_key,
                    unique=(name == "order_no" and unique_number) or (name == "order_id" and not is_key),
                    classification="pii" if name == "email" else None,
                    logicalTypeOptions=options or None,
                    quality=[quality[name]] if name in quality else None,
                )
            )
        for name, breach in RULES.items():
            words = (word + suffix * (word in COLUMNS) for word in breach.split())
            query = f"SELECT count(*) FROM {{object}} WHERE {' '.join(words)}"
            rules.append({"id": name + suffix, "type": "sql", "query": query, "mustBe": 0})
        mean = f"SELECT avg(amount{suffix}) FROM {{object}}"
        rules.append({"id": f"mean_amount{suffix}", "type": "sql", "query": mean, "mustBeBetween": [100, 900]})
    fresh = {"id": "fresh", "property": "freshness", "value": 36500, "unit": "d", "element": f"{table}.ordered_at"}
    return {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": "orders",
        "version": "1.0.0",
        "status": "active",
        "servers": [{"server": "benchmark", **server}],
        "schema": [{"name": table, "properties": properties, "quality": rules}],
        "slaProperties": [fresh],
    }


def with_period(plain: Json) -> Json:
    return plain | {
        "id": f"{plain['id']}-by-day",
        "customProperties": [{"property": "lakepact.period", "value": "day"}],
    }


def _suffixes(copies: int) -> list[str]:
    return ["", *(f"_{copy}" for copy in range(1, copies))]


def widened(source: Path, path: Path, copies: int) -> Path:
    """Equal checks of one column would be computed once, so ten times the clauses need ten times the columns."""
    selected = ", ".join(f"{name} AS {name}{suffix}" for suffix in _suffixes(copies) for name in COLUMNS)
    with connect() as connection:
        connection.read_parquet(str(source)).select(selected).write_parquet(str(path))
    return path


def soda_contract(dataset: str) -> Json:
    def checks_of(name: str) -> list[Json]:
        (least, most), (shortest, longest) = RANGES.get(name, (None, None)), LENGTHS.get(name, (None, None))
        valid = _set(valid_min=least, valid_max=most, valid_min_length=shortest, valid_max_length=longest)
        valid |= {"valid_format": {"name": name, "regex": PATTERNS[name]}} if name in PATTERNS else {}
        valid |= {"valid_values": STATUSES} if name == "status" else {}
        missing: dict[str, Json] = {
            "email": {"threshold": {"metric": "percent", "must_be_less_than": 5}},
            "note": {"missing_values": ["", "N/A"], "threshold": {"metric": "percent", "must_be_less_than": 30}},
        }
        mean = {"function": "avg", "threshold": {"must_be_between": {"greater_than": 100, "less_than": 900}}}
        return [
            *([{"missing": missing.get(name)}] if name != "discount" else []),
            *([{"invalid": valid}] if valid else []),
            *([{"duplicate": None}] if name in ("order_id", "order_no") else []),
            *([{"aggregate": mean}] if name == "amount" else []),
        ]

    return {
        "dataset": dataset,
        "columns": [{"name": name, "checks": checks_of(name)} for name in COLUMNS],
        "checks": [
            {"schema": None},
            {"row_count": {"threshold": {"must_be_greater_than": 1000}}},
            {"freshness": {"column": "ordered_at", "threshold": {"unit": "day", "must_be_less_than": 36500}}},
            *({"failed_rows": {"qualifier": name, "expression": breach}} for name, breach in RULES.items()),
        ],
    }


def floor(relation: str, matches: str = "regexp_matches") -> str:
    thresholds = [*RANGES.items(), *((f"length({name})", ends) for name, ends in LENGTHS.items())]
    breaches = [
        *(
            f"{value} {sign} {end}"
            for value, ends in thresholds
            for sign, end in zip("<>", ends, strict=True)
            if end is not None
        ),
        *(f"NOT {matches}({name}, '{pattern}')" for name, pattern in PATTERNS.items()),
        f"status NOT IN {tuple(STATUSES)}",
        "note IS NULL OR note IN ('', 'N/A')",
        *RULES.values(),
    ]
    counts = [
        "*",
        *(name for name in COLUMNS if name not in ("discount", "note")),
        "DISTINCT order_id",
        "DISTINCT order_no",
    ]
    aggregates = [*(f"count({count})" for count in counts), *(f"count_if({breach})" for breach in breaches)]
    return f"SELECT max(ordered_at), avg(amount), {', '.join(aggregates)} FROM {relation}"


def write_yaml(path: Path, document: Json) -> Path:
    path.write_text(yaml.safe_dump(document, sort_keys=False), encoding="utf-8")
    return path
