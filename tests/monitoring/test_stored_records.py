"""Every monitoring record that a release stored decodes, and loses nothing when it is written again."""

import base64
import json
import zlib

import pytest

from lakepact.monitoring.feeds import StoredDelivery
from lakepact.monitoring.history import History
from lakepact.monitoring.incidents import IncidentLog
from lakepact.monitoring.models import Compliance, ComplianceSummary, Index, RefusedUpload
from lakepact.monitoring.table_log import TableLog
from lakepact.records import decode, encode
from lakepact.stack.timeline import Timeline
from tests.support.schemas import ROOT

STORED = ROOT / "tests" / "stored"
FILES = {
    "**/data/contracts/**/*.json": Compliance,
    "**/compliance/contracts/**/*.json": Compliance,
    "**/history/**/*.json": History,
    "**/incidents/*/*.json": IncidentLog,
    "**/incidents/*.json": TableLog,
    "**/index.json": Index,
    "**/versions.json": Timeline,
}


def without_new_keys(written, stored):
    """A later version may add keys, as null."""
    if isinstance(written, dict) and isinstance(stored, dict):
        kept = {key: value for key, value in written.items() if key in stored or value is not None}
        return {key: without_new_keys(value, stored.get(key)) for key, value in kept.items()}
    if isinstance(written, list) and isinstance(stored, list):
        return [without_new_keys(*pair) for pair in zip(written, stored, strict=True)]
    return written


def assert_all_decode_whole(bodies, record):
    assert bodies
    for body in bodies:
        stored = json.loads(body)
        assert without_new_keys(json.loads(encode(decode(body, record, "the stored record"))), stored) == stored


def items(pk, sk):
    lines = (line for file in STORED.glob("**/registry.jsonl") for line in file.read_text().splitlines())
    return [
        item for item in map(json.loads, lines) if item["pk"]["S"].startswith(pk) and item["sk"]["S"].startswith(sk)
    ]


@pytest.mark.parametrize(("pattern", "record"), FILES.items())
def test_files(pattern, record):
    assert_all_decode_whole([file.read_bytes() for file in STORED.glob(pattern)], record)


@pytest.mark.parametrize(("sk", "record"), [("contract#", ComplianceSummary), ("refusal#", RefusedUpload)])
def test_items_of_the_overview(sk, record):
    bodies = [zlib.decompress(base64.b64decode(item["body"]["B"])) for item in items("overview", sk)]
    assert_all_decode_whole(bodies, record)


def test_deliveries():
    assert_all_decode_whole([item["summary"]["S"] for item in items("contract#", "delivery#")], StoredDelivery)
