"""Every implementation of a port keeps the same promises, so a test of one speaks for the others."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import boto3
import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError

from lakepact.formats import hash_of
from lakepact.stack.messages import Reminder, RunRequest, decoded
from lakepact.stack.ports import ScheduledRun
from lakepact.storage.folder import FolderBucket
from tests.support.faults import in_small_pages
from tests.support.memory_stack import MemoryStack
from tests.support.stacks import MotoStack

AWS = pytest.param("aws", marks=pytest.mark.slow)
RUN = RunRequest("sales", "case", "t", "2026-01-01T00:00:00Z")


@pytest.fixture(scope="module")
def deployed(cloud):
    return MotoStack(cloud)


def intercept(monkeypatch, around):
    real = BaseClient._make_api_call

    def call(client, operation, parameters):
        return around(operation, parameters, partial(real, client, operation))

    monkeypatch.setattr(BaseClient, "_make_api_call", call)


def stack_on(request):
    """AWS gives its lists in pages of one."""
    if request.param == "memory":
        return MemoryStack()
    stack = request.getfixturevalue("deployed")
    intercept(request.getfixturevalue("monkeypatch"), partial(in_small_pages, None))
    return stack


@pytest.fixture(params=["memory", AWS])
def ports(request):
    return stack_on(request)


@pytest.fixture(params=["memory", "folder", AWS])
def bucket(request, tmp_path):
    return FolderBucket(tmp_path / "new") if request.param == "folder" else stack_on(request).stores.results


@pytest.fixture
def key():
    return uuid.uuid4().hex


def test_a_bucket_returns_what_was_written_and_lists_it_in_order(bucket, key):
    assert (bucket.read(f"{key}/a"), bucket.has(f"{key}/a"), list(bucket.keys(f"{key}/"))) == (None, False, [])
    for name in ("b/ü 1", "a", "ab", "b.json"):
        bucket.write(f"{key}/{name}", b"")
    bucket.write_json(f"{key}/b.json", {"text": "é\ud800", "large": 10**30})
    assert (bucket.read(f"{key}/a"), bucket.has(f"{key}/a"), bucket.has(f"{key}/b")) == (b"", True, False)
    assert bucket.read_json(f"{key}/b.json") == {"text": "é\ud800", "large": 10**30}
    assert list(bucket.keys(f"{key}/")) == [f"{key}/{name}" for name in ("a", "ab", "b.json", "b/ü 1")]
    assert list(bucket.keys(f"{key}/a")) == [f"{key}/a", f"{key}/ab"]
    assert list(bucket.keys(f"{key}/", after="ab")) == [f"{key}/b.json", f"{key}/b/ü 1"]


def test_an_update_that_is_overtaken_starts_again_from_the_newer_file(bucket, key):
    others, seen = [{"n": 10}, {"n": 20}], []

    def add_one(current):
        seen.append(current)
        if others:
            bucket.write_json(key, others.pop(0))
        return {"n": (current or {"n": 0})["n"] + 1}

    assert (bucket.update_json(key, add_one), bucket.read_json(key)) == ({"n": 21}, {"n": 21})
    assert seen == [None, {"n": 10}, {"n": 20}]
    assert (bucket.update_json(key, lambda _: None), bucket.read_json(key)) == (None, {"n": 21})


def test_an_update_that_always_loses_gives_up(bucket, key, monkeypatch):
    monkeypatch.setattr("lakepact.storage.bucket.MAX_RACES", 2)
    with pytest.raises(TimeoutError, match="changed during each of 2 attempts"):
        bucket.update(key, lambda _: bucket.write(key, uuid.uuid4().bytes) or b"mine")


def test_the_first_writer_wins(bucket, key, tmp_path):
    for content in (b"first", b"second"):
        (tmp_path / "file").write_bytes(content)
        assert (bucket.write_file_once(key, tmp_path / "file"), bucket.read(key)) == (hash_of(b"first"), b"first")
        assert bucket.write_json_once(f"{key}.json", {"by": content.decode()}) == {"by": "first"}


def test_writers_that_share_a_folder_lose_no_update_and_none_can_leave_it(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: FolderBucket(tmp_path).update("n", lambda count: (count or b"") + b"."), range(15)))
    assert (FolderBucket(tmp_path).read("n"), list(FolderBucket(tmp_path).keys(""))) == (b"." * 15, ["n"])
    with pytest.raises(ValueError, match="leads out of"):
        FolderBucket(tmp_path / "inner").write("../n", b"")


def test_a_versioned_bucket_keeps_every_upload_and_deletion_in_order(ports, key):
    inbox = ports.stores.inbox
    ids = [inbox.upload(key, body, {"replace": "true"}) for body in (b"one", b"two", b"three")]
    other = inbox.upload(f"{key}.bak", b"", {})
    ports.delete(key)
    *uploads, deletion = inbox.history(key)
    assert ([upload.id for upload in uploads], deletion.is_deletion, inbox.read(key)) == (ids, True, None)
    assert inbox.read_version(uploads[2], 4) == (b"thre", {"replace": "true"})
    assert inbox.open_version(uploads[2]).size == 5
    assert {version.id for version in inbox.versions(key)} == {*ids, other, deletion.id}
    assert inbox.upload(key, b"four", {}) == inbox.history(key)[-1].id


def test_a_table_returns_plain_values_in_the_order_of_their_keys(ports, key):
    table, values = ports.stores.table, {"n": 7, "body": b"\0", "none": None, "yes": True, "list": [{"n": 1}]}
    for sk in ("a#2", "b#1", "a#3", "a#1"):
        table.put(key, sk, values)
    table.set(key, "a#3", None)
    item = table.get(key, "b#1")
    assert (item, table.get(key, "a#3")) == ({**values, "pk": key, "sk": "b#1", "format_version": 1}, None)
    assert [type(value) for value in (item["n"], item["body"], item["list"][0]["n"])] == [int, bytes, int]
    assert [item["sk"] for item in table.items(key)] == ["a#1", "a#2", "b#1"]
    assert [item["sk"] for item in table.items(key, "a#", last=1)] == ["a#2"]
    with pytest.raises(TypeError, match=r"(?i)float"):
        table.put(key, "c", {"n": 0.5})
    with pytest.raises((ValueError, ClientError), match=r"too large|exceeded the maximum"):
        table.put(key, "c", {"body": "x" * 420_000})


def test_a_conditional_write_needs_a_missing_item_or_one_condition_that_holds(ports, key):
    table = ports.stores.table
    assert table.put(key, "a", {"n": 5}, if_any=[("n", "eq", 0)])
    for sign, writes in {"eq": [5], "ne": [4, 6], "lt": [6], "le": [5, 6]}.items():
        assert [
            n for n in (4, 5, 6) if table.put(key, "a", {"n": 5}, if_any=[("n", "eq", 0), ("n", sign, n)])
        ] == writes
    table.delete(key, "a", if_any=[("n", "eq", 4)])
    assert table.get(key, "a")
    for _ in ("there", "gone"):
        table.delete(key, "a", if_any=[("n", "eq", 5)])
        assert table.get(key, "a") is None


def test_a_queue_takes_any_number_of_messages(ports):
    reminders = [Reminder(f"é{number:02}") for number in range(13)]
    ports.stores.deliveries.send(reminders[0])
    assert (ports.stores.deliveries.send_all(iter(reminders[1:])), ports.stores.deliveries.send_all([])) == (12, 0)
    assert sorted((decoded(Reminder, body) for body in ports.intercept("Gate")), key=str) == reminders


def test_events_and_alerts_reach_their_listeners(ports, key):
    bus, topic = ports.on_bus(key), ports.on_topic()
    ports.stores.events.emit(f"{key} Opened", {"é": [1.5]})
    ports.stores.events.emit("Another", {})
    ports.stores.alerts.publish("Subject", "Two\nlines", {"team": "sales"})
    assert [(event["detail-type"], event["detail"]) for event in bus.news()] == [(f"{key} Opened", {"é": [1.5]})]
    (alert,) = topic.news()
    assert (alert["Subject"], alert["Message"]) == ("Subject", "Two\nlines")
    assert alert["MessageAttributes"] == {"team": {"Type": "String", "Value": "sales"}}


def test_creating_or_deleting_a_schedule_twice_does_no_harm(ports):
    scheduler = ports.stores.scheduler
    for _ in range(2):
        scheduler.create("a.1", ScheduledRun(RUN, "cron(0 1 * * ? *)", "Europe/Oslo"))
        scheduler.create("b.1", ScheduledRun(RUN, "at(2026-01-01T00:00:00)"))
    assert (sorted(scheduler.names()), scheduler.names("a."), scheduler.request_of("b.1")) == (
        ["a.1", "b.1"],
        ["a.1"],
        RUN,
    )
    for _ in range(2):
        scheduler.delete("b.1")
    assert (scheduler.names(), scheduler.request_of("b.1")) == (["a.1"], None)
    assert [schedule["ScheduleExpressionTimezone"] for schedule in ports.schedules()] == ["Europe/Oslo"]


def test_s3_tries_again_while_another_write_is_under_way_and_raises_any_other_error(
    deployed, key, tmp_path, monkeypatch
):
    bucket, errors = deployed.stores.results, []

    def failing(operation, parameters, call):
        if operation == "PutObject" and errors:
            raise ClientError({"Error": {"Code": errors.pop()}}, operation)
        return call(parameters)

    intercept(monkeypatch, failing)
    (tmp_path / "file").write_bytes(b"1")
    for write in (
        partial(bucket.write_file_once, key, tmp_path / "file"),
        partial(bucket.write_json_once, f"{key}.json", {"a": 1}),
    ):
        errors.append("SlowDown")
        with pytest.raises(ClientError, match="SlowDown"):
            write()
        errors.append("ConditionalRequestConflict")
        write()
    stored = boto3.client("s3").get_object(Bucket=bucket.name, Key=f"{key}.json")
    assert (bucket.read(key), stored["ContentType"], json.load(stored["Body"])) == (b"1", "application/json", {"a": 1})


def test_a_call_that_succeeds_while_its_entry_fails_is_an_error(deployed, monkeypatch):
    reply = {"Failed": [{"Code": "Busy"}], "FailedEntryCount": 1, "Entries": [{"ErrorCode": "Busy"}]}
    intercept(monkeypatch, lambda *_: reply)
    with pytest.raises(ConnectionError, match="SQS did not take a message: Busy"):
        deployed.stores.checks.send_all([RUN])
    with pytest.raises(ConnectionError, match="EventBridge did not take the event: Busy"):
        deployed.stores.events.emit("Incident Opened", {})
