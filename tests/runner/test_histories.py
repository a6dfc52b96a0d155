"""Whatever happens to a table, its parent, its contract and the clock, an incremental run equals a full one.

By default one seeded history takes every kind of step. LAKEPACT_HISTORIES=20 runs that many: longer, and shuffled.
"""

import os
import random
import re
from datetime import UTC, date, datetime, timedelta

import pytest
from msgspec import structs

from tests.support.contracts import contract_text, settings

HISTORIES = int(os.environ.get("LAKEPACT_HISTORIES", "0"))
FIRST_DAY = date(2026, 6, 1)
COLUMNS = "id, code, customer, amount, seen"


class HiveTables:
    def __init__(self, lake, _):
        self.lake, self.folders = lake, {}
        lake.table("id bigint, code string, customer bigint, amount decimal(8,2), seen timestamp", "dt date")
        storage = {**lake.storage, "Columns": [{"Name": "id", "Type": "bigint"}], "Location": lake.uri("parents")}
        table = {"Name": "parents", "TableType": "EXTERNAL_TABLE", "StorageDescriptor": storage, "Parameters": {}}
        lake.glue.create_table(DatabaseName=lake.name, TableInput=table)

    def _where(self, day):
        values = [str(day or "__HIVE_DEFAULT_PARTITION__")]
        return {"DatabaseName": self.lake.name, "TableName": "t", "PartitionValues": values}

    def _write(self, key, rows):
        self.lake.put_parquet(key, f"FROM (VALUES {', '.join(f'({row})' for row in rows)}) t({COLUMNS})")

    def append(self, day, rows, name):
        if day not in self.folders:
            self.folders[day] = f"t/{name}"
            self.lake.partition(self.folders[day], *self._where(day)["PartitionValues"])
        self._write(f"{self.folders[day]}/{name}.parquet", rows)

    def _keys(self, day):
        listed = self.lake.s3.list_objects_v2(Bucket=self.lake.name, Prefix=f"{self.folders[day]}/")
        return [file["Key"] for file in listed.get("Contents", ())]

    def rewrite(self, day, rows, name):
        self._write(next(iter(self._keys(day)), f"{self.folders[day]}/{name}.parquet"), rows)

    def move(self, day, rows, name):
        self.drop(day)
        self.folders[day] = f"elsewhere/{name}"
        self.lake.partition(self.folders[day], *self._where(day)["PartitionValues"])
        self._write(f"{self.folders[day]}/{name}.parquet", rows)

    def delete_rows(self, day, _):
        for key in self._keys(day)[-1:]:
            self.lake.s3.delete_object(Bucket=self.lake.name, Key=key)

    def drop(self, day):
        self.lake.glue.delete_partition(**self._where(day))
        del self.folders[day]

    def set_parents(self, ids):
        self.lake.put_parquet("parents/0.parquet", f"SELECT unnest({ids})::BIGINT AS id")


class IcebergTables:
    def __init__(self, lake, draw):
        self.lake, self.name = lake, f"iceberg.{lake.name}.t"
        columns = "id bigint, code varchar, customer bigint, amount decimal(8,2), seen timestamp(6), dt date"
        partitioning = draw.choice(["'day(seen)'", "'dt'", "'dt', 'bucket(id, 2)'", "'month(dt)', 'hour(seen)'"])
        lake.execute(f"CREATE TABLE {self.name} ({columns}) WITH (partitioning = ARRAY[{partitioning}])")
        lake.execute(f"CREATE TABLE iceberg.{lake.name}.parents (id bigint)")

    def _is(self, day):
        return f"dt = DATE '{day}'" if day else "dt IS NULL"

    def append(self, day, rows, _):
        dt = f"DATE '{day}'" if day else "NULL"
        self.lake.execute(f"INSERT INTO {self.name} VALUES {', '.join(f'({row}, {dt})' for row in rows)}")

    def rewrite(self, day, _, name):
        self.lake.execute(
            f"UPDATE {self.name} SET amount = -amount, code = '{name}' WHERE {self._is(day)} AND id % 2 = 0"
        )

    def move(self, *_):
        self.lake.execute(f"ALTER TABLE {self.name} EXECUTE optimize")

    def delete_rows(self, day, remainder):
        """Leaves a delete file."""
        self.lake.execute(f"DELETE FROM {self.name} WHERE {self._is(day)} AND id % 2 = {remainder}")

    def drop(self, day):
        self.lake.execute(f"DELETE FROM {self.name} WHERE {self._is(day)}")

    def set_parents(self, ids):
        self.lake.execute(f"""
            MERGE INTO iceberg.{self.lake.name}.parents p
            USING (SELECT * FROM UNNEST(sequence(0, 5)) u(id)) n ON p.id = n.id
            WHEN MATCHED AND NOT contains(ARRAY{ids}, n.id) THEN DELETE
            WHEN NOT MATCHED AND contains(ARRAY{ids}, n.id) THEN INSERT VALUES (n.id)
        """)


class History:
    def __init__(self, lake, kind, seed):
        self.lake, self.draw = lake, random.Random(seed)
        self.tables, self.days, self.last_id = kind(lake, self.draw), [], 0
        self.as_of = datetime(2026, 6, 2, 6, tzinfo=UTC)
        self.maximum, self.slice, self.rule = 90, None, "SELECT avg(amount) FROM {object} WHERE code <> 'c1'"
        self.edit_parent()
        for _ in range(3):
            self.append()

    def _rows(self, day, first_id=None):
        def maybe(value, of):
            return f"CAST({'NULL' if self.draw.random() < 0.15 else value} AS {of})"

        ids = [first_id or self.last_id + 1, *range(self.last_id + 2, self.last_id + self.draw.randint(3, 5))]
        self.last_id = ids[-1]
        seen = f"'{day or FIRST_DAY} {{:02}}:00:00'"
        rows = [
            [
                f"CAST({row_id} AS bigint)",
                maybe(f"'c{self.draw.randrange(40)}'", "varchar"),
                maybe(self.draw.randrange(6), "bigint"),
                maybe(self.draw.randrange(-500, 10_000) / 100, "decimal(8,2)"),
                maybe(seen.format(self.draw.choice([3, 12, 23])), "timestamp"),
            ]
            for row_id in ids
        ]
        return [", ".join(row) for row in rows], f"f{self.last_id}"

    def append(self, first_id=None):
        self.days.append(
            FIRST_DAY + timedelta(days=1 + max(((day - FIRST_DAY).days for day in self.days if day), default=-1))
        )
        self.tables.append(self.days[-1], *self._rows(self.days[-1], first_id))

    def repeat_a_key(self):
        self.append(first_id=self.draw.randint(1, self.last_id))

    def arrive_late(self):
        day = self.draw.choice([*self.days, None])
        self.days += [] if day in self.days else [day]
        self.tables.append(day, *self._rows(day))

    def rewrite(self):
        self.tables.rewrite(day := self.draw.choice(self.days), *self._rows(day))

    def move_or_compact(self):
        self.tables.move(day := self.draw.choice(self.days), *self._rows(day))

    def delete_rows(self):
        self.tables.delete_rows(self.draw.choice(self.days), self.draw.randrange(2))

    def drop(self):
        if len(self.days) > 1:
            self.tables.drop(self.days.pop(self.draw.randrange(len(self.days))))

    def edit_parent(self):
        self.tables.set_parents(sorted(self.draw.sample(range(6), 4)))

    def move_the_clock(self):
        self.as_of += timedelta(hours=self.draw.choice([-20, 7, 30]))

    def edit_contract(self):
        self.maximum = self.draw.randrange(50, 100)
        self.slice = self.draw.choice([None, None, "dt >= current_date - INTERVAL '1' DAY", "customer <> 2"])
        values = ["100.0 * count_if(amount < 0) / count(*)", "max(amount) - min(amount)", "count(DISTINCT customer)"]
        self.rule = f"SELECT {self.draw.choice(values)} FROM {{object}}"

    STEPS = (append, repeat_a_key, rewrite, delete_rows, move_the_clock)
    STEPS += (arrive_late, drop, move_or_compact, edit_parent, edit_contract)

    @property
    def contract(self):
        mean = {"type": "expect_column_mean_to_be_between", "kwargs": {"column": "amount", "max_value": 45}}
        each_day = {"predicate": "amount < 50", "where": "customer < 2", "groupBy": "dt"}
        properties = [
            {"name": "id", "logicalType": "integer", "primaryKey": True},
            {"name": "code", "logicalType": "string", "required": True, "unique": True},
            {"name": "customer", "logicalType": "integer", "relationships": [{"to": "parents.id"}]},
            {"name": "amount", "logicalType": "number", "logicalTypeOptions": {"minimum": 0, "maximum": self.maximum}},
            {"name": "seen", "logicalType": "timestamp"},
            {"name": "dt", "logicalType": "date"},
        ]
        quality = [
            {"id": "rule", "type": "sql", "query": self.rule, "mustBeLessThan": 40},
            {"id": "past", "type": "sql", "query": "SELECT count(*) FROM t WHERE seen > now()", "mustBe": 0},
            {"id": "mean", "type": "custom", "engine": "greatExpectations", "implementation": mean},
            {"id": "daily", "metric": "duplicateValues", "arguments": {"properties": ["dt", "customer"]}, "mustBe": 0},
            {"id": "each", "type": "custom", "engine": "lakepact", "implementation": each_day},
        ]
        custom = settings(where=self.slice) if self.slice else []
        orders = {"name": "t", "properties": properties, "quality": quality, "customProperties": custom}
        parents = {"name": "parents", "properties": [{"name": "id", "logicalType": "integer"}]}
        fresh = {"id": "fresh", "property": "latency", "value": 12, "unit": "h", "element": "t.seen"}
        return contract_text(schema=[orders, parents], servers=[self.lake.server], slaProperties=[fresh])


@pytest.mark.parametrize("seed", range(HISTORIES or 1))
@pytest.mark.parametrize("kind", [HiveTables, IcebergTables])
def test_an_incremental_run_equals_a_full_one(lake, kind, seed):
    history = History(lake, kind, seed)
    steps = [*History.STEPS] * (2 if HISTORIES else 1)
    if HISTORIES:
        history.draw.shuffle(steps)
    lake.run(history.contract, history.as_of)
    saved = 0
    while steps:
        taken = [steps.pop(0) for _ in range(min(len(steps), history.draw.randint(1, 2) if HISTORIES else 5))]
        for step in taken:
            step(history)
        incremental = lake.run(history.contract, history.as_of)
        full = lake.run(history.contract, history.as_of, remembering=False)
        assert {key: structs.replace(result, reused_from=None) for key, result in incremental.items()} == full, taken
        assert "unverified" not in {result.state for result in full.values()}
        saved += any(
            re.search(r'"(dt|seen)" (IN \(DATE|>= (DATE|TIMESTAMP)) ', query) for query in incremental.run.queries
        )
    assert saved, "no query chose partitions, so nothing was shown"
    assert [run.queries for run in lake.run(history.contract, history.as_of).report.runs] == [[], []]
