"""Freeze a figure with what it takes to reproduce it, and later reproduce it."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb

from lakepact.documents.parsing import decode
from lakepact.errors import CannotVerify, Refused
from lakepact.evidence.report_query import compute
from lakepact.formats import Json, hash_of
from lakepact.gate.stored_releases import Altered, StoredRelease, latest_in, read_release
from lakepact.model.timestamps import iso, read_moment
from lakepact.records import FORMAT_VERSION
from lakepact.results.verdicts import OverallState, overall
from lakepact.storage.write_once import read_whole, write_once
from lakepact.words import listed

Finding = tuple[OverallState, str]


@dataclass(frozen=True)
class Verification:
    digest: str
    report: Json | None  # None if its digest is another
    findings: Sequence[Finding] = ()

    @property
    def state(self) -> OverallState:
        return overall(["pass", *(state for state, _ in self.findings)])

    def to_json(self) -> Json:
        """A figure that was not reproduced is not repeated."""
        return {
            "format_version": FORMAT_VERSION,
            "state": self.state,
            "digest": self.digest,
            "value": self.report["value"] if self.report and not self.findings else None,
            "findings": [{"state": state, "message": message} for state, message in self.findings],
        }


def freeze(
    metric: Path, given: Sequence[tuple[str | None, Path]], out: Path, as_of: datetime, memory_limit: int
) -> Verification:
    """Raises Refused."""
    text, as_of = decode(read_whole(metric)), as_of.replace(microsecond=0)
    try:
        inputs = _named([(name, read_release(latest_in(folder))) for name, folder in given])
        figure = compute(text, inputs, as_of, memory_limit)
    except CannotVerify as why:
        raise Refused(str(why)) from None
    if out.is_dir():
        raise Refused(f"{out} is a folder; name a new file with --out")
    if any(out.resolve().is_relative_to(each.folder.resolve()) for each in inputs.values()):
        raise Refused(f"{out} is inside a release, which cannot change")
    report = {
        "format_version": FORMAT_VERSION,
        "metric": {"name": metric.stem, "sql": text},
        "as_of": iso(as_of),
        "engine": {"name": "duckdb", "version": duckdb.__version__},
        **figure,
        "inputs": [
            {"name": name, "path": _path_from(out, each.folder), "manifest_hash": each.manifest_hash, **each.recorded}
            for name, each in inputs.items()
        ],
    }
    content = (json.dumps(report, indent=2) + "\n").encode()
    if not write_once(out, content):
        raise Refused(f"{out} exists, and a report is never replaced; name a new file with --out")
    return Verification(hash_of(content), report)


def verify(path: Path, moved: Mapping[str, Path], digest: str | None, memory_limit: int) -> Verification:
    """Raises Refused."""
    if digest is not None and not re.fullmatch("(sha256:)?[0-9a-f]{64}", digest := digest.strip().lower()):
        raise Refused("--digest must be the report's, as freeze printed it: sha256: and 64 hexadecimal digits")
    content = read_whole(path)
    actual = hash_of(content)
    if digest and not actual.endswith(digest):
        return Verification(actual, None, [("fail", f"{path} has been changed: its digest is another")])
    report, as_of = _report(content, path)
    recorded = {each["name"]: each for each in report["inputs"]}
    if unknown := sorted(moved.keys() - recorded.keys()):
        raise Refused(f"the report has no input {unknown[0]!r}; it has {listed(recorded)}")
    inputs, findings = {}, list[Finding]()
    for name, record in recorded.items():
        try:
            inputs[name] = _as_recorded(moved.get(name, path.resolve().parent / record["path"]), record)
        except CannotVerify as why:
            findings.append(("fail" if isinstance(why, Altered) else "unverified", f"{name}: {why}"))
    return Verification(actual, report, findings or _recomputed(report, inputs, as_of, memory_limit))


def _as_recorded(folder: Path, record: Json) -> StoredRelease:
    among_others = folder / "releases" / record["release_id"]
    release = read_release(among_others if among_others.is_dir() else folder, record["manifest_hash"])
    if differing := [key for key, value in release.recorded.items() if record.get(key) != value]:
        raise Altered(f"the report and the release's manifest differ in {listed(differing)}")
    return release


def _recomputed(report: Json, inputs: Mapping[str, StoredRelease], as_of: datetime, memory_limit: int) -> list[Finding]:
    try:
        figure = compute(report["metric"]["sql"], inputs, as_of, memory_limit)
    except CannotVerify as why:
        return [("unverified", str(why))]
    if figure["columns"] == report["columns"] and _in_any_order(figure["value"]) == _in_any_order(report["value"]):
        return []
    value, version = figure["value"], report["engine"]["version"]
    found = "other columns" if value == report["value"] else value if isinstance(value, str) else "something else"
    engines = "" if version == duckdb.__version__ else f", on DuckDB {duckdb.__version__} in place of {version}"
    return [("fail", f"the value is not reproduced: the metric now gives {found}{engines}")]


def _in_any_order(value: object) -> object:
    """Another version of the engine may give groups in another order."""
    return sorted(map(json.dumps, value)) if isinstance(value, list) else value


def _named(releases: Sequence[tuple[str | None, StoredRelease]]) -> dict[str, StoredRelease]:
    inputs: dict[str, StoredRelease] = {}
    for given, release in releases:
        name = given or release.manifest.object
        if name.lower() in map(str.lower, inputs):
            raise Refused(f"two inputs are called {name}; write NAME={release.folder}")
        inputs[name] = release
    return inputs


def _path_from(report: Path, release: Path) -> str:
    try:
        return Path(os.path.relpath(release.resolve(), report.resolve().parent)).as_posix()
    except ValueError:  # they are on different drives
        return release.resolve().as_posix()


def _report(content: bytes, path: Path) -> tuple[Json, datetime]:
    try:
        report: Json = json.loads(content)
        texts = [each[key] for each in report["inputs"] for key in ("name", "path", "manifest_hash", "release_id")]
        texts += [report["metric"]["name"], report["metric"]["sql"], report["engine"]["version"], report["as_of"]]
        is_whole = report["inputs"] and report.keys() >= {"columns", "value"}
        is_sound = is_whole and all(isinstance(text, str) for text in texts)
        if is_sound and report["format_version"] == FORMAT_VERSION and (as_of := read_moment(report["as_of"])):
            return report, as_of
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise Refused(f"{path} is not a report release, or is from a later version of Lakepact")
