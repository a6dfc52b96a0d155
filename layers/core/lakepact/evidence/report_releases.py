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
from lakepact.evidence.report_records import (
    Figure,
    Finding,
    FrozenReport,
    ReportEngine,
    ReportInput,
    ReportMetric,
    Reproduction,
)
from lakepact.formats import hash_of
from lakepact.gate.stored_releases import Altered, StoredRelease, latest_in, read_release
from lakepact.model.timestamps import iso, read_moment
from lakepact.records import FORMAT_VERSION, encode, from_json
from lakepact.results.stored import read_json
from lakepact.storage.write_once import read_whole, write_once
from lakepact.words import listed

_FROM_MANIFEST = ("release_id", "contract", "object", "state", "counts", "as_of", "rows", "files", "clauses")


@dataclass(frozen=True)
class Verification:
    digest: str
    report: FrozenReport | None  # None if the file has been changed
    findings: Sequence[Finding] = ()

    def record(self) -> Reproduction:
        """A figure that was not reproduced is left out."""
        states = {finding.state for finding in self.findings}
        return Reproduction(
            state="fail" if "fail" in states else "unverified" if states else "pass",
            digest=self.digest,
            value=self.report.value if self.report and not self.findings else None,
            findings=[*self.findings],
        )


def freeze(
    metric: Path, releases: Sequence[tuple[str | None, Path]], out: Path, as_of: datetime, memory_limit: int
) -> Verification:
    """Each release is a folder, with the name that the SQL gives it if that is not its object's. Raises Refused."""
    sql, as_of = decode(read_whole(metric)), as_of.replace(microsecond=0)
    try:
        inputs = _by_name([(name, read_release(latest_in(folder))) for name, folder in releases])
        columns, value = compute(sql, inputs, as_of, memory_limit)
    except CannotVerify as why:
        raise Refused(str(why)) from None
    if out.is_dir():
        raise Refused(f"{out} is a folder; name a new file with --out")
    if any(out.resolve().is_relative_to(release.folder.resolve()) for release in inputs.values()):
        raise Refused(f"{out} is inside a release, which cannot change")
    report = FrozenReport(
        metric=ReportMetric(name=metric.stem, sql=sql),
        as_of=iso(as_of),
        engine=ReportEngine(version=duckdb.__version__),
        columns=columns,
        value=value,
        inputs=[_input(name, release, out) for name, release in inputs.items()],
    )
    content = encode(report, indent=2)
    if not write_once(out, content):
        raise Refused(f"{out} exists, and a report is never replaced; name a new file with --out")
    return Verification(hash_of(content), report)


def verify(path: Path, moved: Mapping[str, Path], digest: str | None, memory_limit: int) -> Verification:
    """`moved` gives the new folder of each input that has moved. Raises Refused."""
    if digest is not None and not re.fullmatch("(sha256:)?[0-9a-f]{64}", digest := digest.strip().lower()):
        raise Refused("--digest must be the report's, as freeze printed it: sha256: and 64 hexadecimal digits")
    content = read_whole(path)
    actual = hash_of(content)
    if digest and not actual.endswith(digest):
        return Verification(actual, None, [Finding("fail", f"{path} has been changed: its digest is another")])
    try:
        report, as_of = _read_report(content, path)
    except Altered as why:
        return Verification(actual, None, [Finding("fail", str(why))])
    recorded = {release.name: release for release in report.inputs}
    if unknown := sorted(moved.keys() - recorded.keys()):
        raise Refused(f"the report has no input {unknown[0]!r}; it has {listed(recorded)}")
    inputs, findings = {}, []
    for name, record in recorded.items():
        try:
            inputs[name] = _read_input(moved.get(name, path.resolve().parent / record.path), record)
        except CannotVerify as why:
            findings.append(Finding("fail" if isinstance(why, Altered) else "unverified", f"{name}: {why}"))
    return Verification(actual, report, findings or _recompute(report, inputs, as_of, memory_limit))


def _by_name(releases: Sequence[tuple[str | None, StoredRelease]]) -> dict[str, StoredRelease]:
    inputs: dict[str, StoredRelease] = {}
    for given, release in releases:
        name = given or release.manifest.object
        if name.lower() in map(str.lower, inputs):
            raise Refused(f"two inputs are called {name}; write NAME={release.folder}")
        inputs[name] = release
    return inputs


def _input(name: str, release: StoredRelease, report: Path) -> ReportInput:
    try:
        path = Path(os.path.relpath(release.folder.resolve(), report.resolve().parent))
    except ValueError:  # they are on different drives
        path = release.folder.resolve()
    copied = {key: getattr(release.manifest, key) for key in _FROM_MANIFEST}
    return ReportInput(name=name, path=path.as_posix(), manifest_hash=release.manifest_hash, **copied)


def _read_report(content: bytes, path: Path) -> tuple[FrozenReport, datetime]:
    """Raises Refused if the file is something else, and Altered if it is a report that has been damaged."""
    parsed = read_json(content)
    has_the_keys = isinstance(parsed, dict) and parsed.keys() >= {*FrozenReport.__struct_fields__}
    if not has_the_keys or parsed.get("format_version") != FORMAT_VERSION:
        raise Refused(f"{path} is not a report release, or is from a later version of Lakepact")
    try:
        report = from_json(parsed, FrozenReport, str(path))
    except Refused as why:
        raise Altered(str(why)) from None
    if (as_of := read_moment(report.as_of)) is None:
        raise Altered(f"{path} is damaged: there is no such time as {report.as_of}")
    return report, as_of


def _read_input(folder: Path, record: ReportInput) -> StoredRelease:
    """`folder` is the release's own, or that of the gate that published it."""
    in_a_gate = folder / "releases" / record.release_id
    release = read_release(in_a_gate if in_a_gate.is_dir() else folder, record.manifest_hash)
    if differing := [key for key in _FROM_MANIFEST if getattr(record, key) != getattr(release.manifest, key)]:
        raise Altered(f"the report and the release's manifest differ in {listed(differing)}")
    return release


def _recompute(
    report: FrozenReport, inputs: Mapping[str, StoredRelease], as_of: datetime, memory_limit: int
) -> list[Finding]:
    try:
        columns, value = compute(report.metric.sql, inputs, as_of, memory_limit)
    except CannotVerify as why:
        return [Finding("unverified", str(why))]
    if columns == report.columns and _in_any_order(value) == _in_any_order(report.value):
        return []
    found = "other columns" if value == report.value else value if isinstance(value, str) else "something else"
    version = report.engine.version
    engines = "" if version == duckdb.__version__ else f", on DuckDB {duckdb.__version__} in place of {version}"
    return [Finding("fail", f"the value is not reproduced: the metric now gives {found}{engines}")]


def _in_any_order(value: Figure) -> object:
    """Another version of DuckDB may return groups in another order."""
    return sorted(map(json.dumps, value)) if isinstance(value, list) else value
