"""Whatever order events come in, the registry and the schedules end as the bucket's history, replayed, would have them.

LAKEPACT_EXAMPLES sets how many stories are drawn, and LAKEPACT_SEED the seed of the first.
"""

import itertools
import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from lakepact.stack.keys import ContractKey
from tests.support.contracts import contract_text, settings
from tests.support.memory_stack import MemoryStack

FIRST_SEED = int(os.environ.get("LAKEPACT_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("LAKEPACT_EXAMPLES", 6)))
FILES = ["contracts/sales/a.yaml", "contracts/sales/b.yaml", "contracts/web/a.yaml"]
IDS = ["one", "two"]


class InOrder:
    """The rules, applied to each upload as it happens. A content is its schedule's minute and its version."""

    def __init__(self):
        self.owners, self.stored, self.current, self.files = {}, {}, {}, {}

    def upload(self, file, contract_id, version, minute, *, replace):
        team = file.split("/")[1]
        is_other_content = self.stored.get((contract_id, version), minute) != minute
        if self.owners.get(contract_id, team) != team or (is_other_content and not replace):
            return False
        self.owners[contract_id], self.stored[contract_id, version] = team, minute
        self.current[contract_id] = (version, minute)
        self.files.pop(file, None)
        self.files[file] = (contract_id, version, minute)
        self._drop_what_no_file_holds()
        return True

    def delete(self, file):
        self.files.pop(file, None)
        self._drop_what_no_file_holds()

    def _drop_what_no_file_holds(self):
        self.current = {key: content for key, content in self.current.items() if (key, *content) in self.files.values()}
        for contract_id, version, minute in reversed(self.files.values()):
            if contract_id not in self.current:
                self.current[contract_id], self.stored[contract_id, version] = (version, minute), minute


@pytest.fixture
def stack():
    """A second passes between uploads, since within one S3 orders only the uploads of a single key."""
    start, seconds = datetime(2026, 1, 1, tzinfo=UTC), itertools.count()
    return MemoryStack(upload_time=lambda: start + timedelta(seconds=next(seconds)))


@pytest.mark.parametrize("seed", SEEDS)
def test_events_may_repeat_and_come_in_any_order(stack, seed):
    draw, wanted, events, verdicts = random.Random(seed), InOrder(), [], {}

    def deliver(event):
        stack.hand_to("Ingest", event)
        stack.functions["IngestFunction"].poll()
        events.extend(stack.intercept("Ingest"))  # what it asks of itself may come late too

    for _ in range(10):
        file, kind = draw.choice(FILES), draw.choices(["upload", "delete", "garbage"], [7, 2, 1])[0]
        if kind == "upload":
            contract_id, version, minute = draw.choice(IDS), draw.choice(["1.0.0", "2.0.0"]), draw.randrange(2)
            schedule = settings(schedule=f"{minute} {version[0]} {IDS.index(contract_id) + 1} * *")
            text = contract_text("[{name: id}]", id=contract_id, version=version, customProperties=schedule)
            stack.upload(file, text.encode(), replace=(replace := draw.random() < 0.4))
            verdicts[file, stack.stores.inbox.history(file)[-1].id] = wanted.upload(
                file, contract_id, version, minute, replace=replace
            )
        elif kind == "delete":
            stack.delete(file)
            wanted.delete(file)
        else:
            stack.upload(file, b"schema: [")
        events.extend(stack.intercept("Ingest"))
        if draw.random() < 0.5:
            deliver(draw.choice(events) if draw.random() < 0.3 else events.pop(draw.randrange(len(events))))
    while events:
        deliver(events.pop(draw.randrange(len(events))))

    registered = {
        (team, contract_id): upload.version
        for team in ("sales", "web")
        for contract_id in IDS
        if (upload := stack.stores.registry.current(ContractKey(team, contract_id)))
    }
    assert registered == {(wanted.owners[key], key): version for key, (version, _) in wanted.current.items()}
    assert stack.expressions() == sorted(
        f"cron({minute} {version[0]} {IDS.index(key) + 1} * ? *)" for key, (version, minute) in wanted.current.items()
    )
    receipts = {
        verdict: stack.stores.results.read_json(f"receipts/{verdict[0]}/{verdict[1]}.json") for verdict in verdicts
    }
    assert {upload: receipt["accepted"] for upload, receipt in receipts.items()} == verdicts
