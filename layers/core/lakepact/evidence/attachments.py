"""Results of datacontract-cli, as JSON or as JUnit XML. A bundle keeps and labels them, but they prove nothing."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from lakepact.errors import Refused
from lakepact.evidence.archive import short_hash
from lakepact.evidence.records import BundledAttachment, ClaimedContract
from lakepact.formats import Json, hash_of
from lakepact.records import encode
from lakepact.results.stored import kind_of, read_json

ORIGIN = "datacontract-cli"

_SAMPLES = ("failedSamples", "failed_samples")
_JUNIT_RESULTS = {"error": "error", "failure": "failed", "skipped": "skipped"}  # worst first


@dataclass(frozen=True)
class Attachment:
    content: bytes
    record: BundledAttachment


def read_attachment(raw: bytes, source: str) -> Attachment:
    """Raises Refused for any other file, because the bundle says which tool wrote it."""
    found = read_json(raw)
    if kind_of(found):
        raise Refused(f"{source} is a result of Lakepact's own; give it with --results")
    if isinstance(found, dict) and "runId" in found and isinstance(found.get("checks") or [], list):
        return _from_json(raw, source, found)
    if (suite := _junit_suite(raw)) is not None:
        return _from_junit(raw, source, suite)
    raise Refused(
        f"{source} is not a result of {ORIGIN}, which `datacontract test --output` writes as JSON or JUnit XML"
    )


def _from_json(raw: bytes, source: str, run: Json) -> Attachment:
    checks = [check for check in run.get("checks") or [] if isinstance(check, dict)]
    without_samples = [{key: value for key, value in check.items() if key not in _SAMPLES} for check in checks]
    has_samples = any(check.get(key) for check in checks for key in _SAMPLES)
    content = encode(run | {"checks": without_samples}, indent=1) if has_samples else raw
    results = Counter(_text(check.get("result")) or "unknown" for check in checks)
    return Attachment(content, _record(raw, source, "json", run, results, samples_removed=has_samples))


def _junit_suite(raw: bytes) -> ElementTree.Element | None:
    if re.search(rb"<!(DOCTYPE|ENTITY)", raw.replace(b"\0", b"")):  # entities could fill memory
        return None
    try:
        suite = ElementTree.fromstring(raw)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    return suite if suite.find("properties/property[@name='dataContractId']") is not None else None


def _from_junit(raw: bytes, source: str, suite: ElementTree.Element) -> Attachment:
    def result_of(case: ElementTree.Element) -> str:
        return next((result for tag, result in _JUNIT_RESULTS.items() if case.find(tag) is not None), "passed")

    results = Counter(map(result_of, suite.iter("testcase")))
    run: Json = {item.get("name", ""): item.get("value") for item in suite.iterfind("properties/property")}
    run["result"] = next((result for result in ("error", "failed", "passed") if result in results), "unknown")
    run |= {"runId": suite.get("id"), "timestampStart": suite.get("timestamp")}
    return Attachment(raw, _record(raw, source, "xml", run, results, samples_removed=False))


def _record(
    raw: bytes, source: str, suffix: str, run: Json, results: Counter[str], *, samples_removed: bool
) -> BundledAttachment:
    return BundledAttachment(
        path=f"attachments/{ORIGIN}-{short_hash(raw)}.{suffix}",
        source=source,
        source_hash=hash_of(raw),
        origin_version=_text(run.get("datacontractCliVersion")),
        contract=ClaimedContract(id=_text(run.get("dataContractId")), version=_text(run.get("dataContractVersion"))),
        run_id=_text(run.get("runId")),
        started=_text(run.get("timestampStart")),
        claimed_result=_text(run.get("result")),
        claimed_counts=dict(sorted(results.items())),
        samples_removed=samples_removed,
    )


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None
