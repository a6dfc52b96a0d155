"""Releases in a folder. Whatever step is cut short, `latest.json` names a whole release."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from lakepact.errors import CannotVerify, Refused
from lakepact.formats import Json
from lakepact.gate.reports import DATA_FILE, FORMAT_VERSION, MANIFEST_FILE, GateReport, later_of, short_hash
from lakepact.gate.stored_releases import read_release
from lakepact.sources.files.listing import is_hidden

_UNFINISHED = ".unfinished"


class ReleaseFolder:
    def __init__(self, folder: Path, quarantine: Path | None = None) -> None:
        self.folder, self.releases, self.latest = folder, folder / "releases", folder / "latest.json"
        self.quarantine, self.reports = quarantine or folder / "quarantine", folder / "reports"
        if Path(os.path.realpath(self.quarantine)).is_relative_to(os.path.realpath(self.releases)):
            raise Refused(f"quarantined rows cannot go under {self.releases}")
        self._gating: Json = {}  # what `prepare` was told

    def refuse_inside(self, source: str) -> None:
        """The next delivery would hold this one's release."""
        for own in (self.releases, self.quarantine):
            place, delivery = Path(os.path.realpath(own)), os.path.realpath(source)
            if place.is_relative_to(delivery) and not is_hidden(place.relative_to(delivery).parts):
                raise Refused(f"{own} is inside the delivery, {source}; give the gate a folder of its own")

    def prepare(self, contract_id: str, object_name: str, team: str | None, source: str) -> None:
        """Refuses a folder that cannot take this object's releases, before any work is done."""
        self._gating = {"team": team, "source": short_hash(str(Path(source).absolute())), "read_at": _now()}
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._locked():
                self._own_pointer(contract_id, object_name)
        except OSError as error:
            raise Refused(f"{self.folder} cannot be written to: {error.strerror}") from None

    def manifest_of(self, release_id: str) -> Json | None:
        with _writing():
            return _intact_manifest(self.releases / release_id) if (self.releases / release_id).exists() else None

    def publish(self, manifest: Json, data: Path, quarantined: Path | None) -> Json:
        release = self.releases / manifest["release_id"]
        with _writing(), self._locked():
            self._own_pointer(manifest["contract"]["id"], manifest["object"])
            for left_by_a_killed_gate in self.folder.glob(f"{_UNFINISHED}-*"):
                shutil.rmtree(left_by_a_killed_gate)
            if quarantined and not (self.quarantine / release.name).exists():
                with _appearing_whole(self.quarantine / release.name, self.quarantine) as unfinished:
                    _place(quarantined, unfinished / "rows.parquet")
            if not release.exists():
                with _appearing_whole(release, self.folder) as unfinished:
                    _place(data, unfinished / DATA_FILE)
                    _write_json(unfinished / MANIFEST_FILE, manifest).chmod(0o444)
                return manifest
            return _intact_manifest(release)

    def point_at(self, pointer: Json) -> bool:
        with _writing(), self._locked():
            current = self._own_pointer(pointer["contract"]["id"], pointer["object"])
            chosen = pointer | self._gating
            if current and current["arrival"] <= _now():  # else a wrong clock wrote it, and it would never move
                # What a path holds now has replaced what it held, even if a file was only taken out of it.
                if current.get("source") == chosen["source"] and str(current.get("read_at")) <= chosen["read_at"]:
                    chosen["arrival"] = max(current["arrival"], chosen["arrival"])
                chosen = later_of(current, chosen | {"team": chosen["team"] or current.get("team")})
            _write_json(self.folder / f"{_UNFINISHED}.json", chosen).replace(self.latest)
            _flush(self.folder)
        return bool(chosen["release_id"] == pointer["release_id"])

    def keep(self, report: GateReport) -> Path:
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{report.checks.state}.json"
        with _writing(), self._locked():
            self.reports.mkdir(exist_ok=True)
            kept = _write_json(self.folder / f"{_UNFINISHED}.json", report.to_keep(with_samples=True))
            return kept.replace(self.reports / name)

    def _locked(self) -> AbstractContextManager[object]:
        """The system frees it if its holder dies."""
        from filelock import FileLock  # the stack's gate imports this module, and its layers have no filelock

        return FileLock(self.folder / ".lock")

    def _own_pointer(self, contract_id: str, object_name: str) -> Json | None:
        """Whoever loads from this folder expects one table, so another's releases are refused."""
        latest = self._pointer()
        if latest is None:
            return None
        held, team = latest["contract"]["id"], self._gating["team"]
        if held != contract_id:
            holder, newcomer = f"the contract {held}", contract_id
        elif team and latest.get("team") not in (None, team):
            holder, newcomer = f"the team {latest['team']}'s {held}", f"{team}'s"
        elif latest["object"] != object_name:
            holder, newcomer = latest["object"], object_name
        else:
            return latest
        advice = f"give {newcomer} a folder of its own or, if that is the same data renamed, delete {self.latest}"
        raise Refused(f"{self.folder} holds releases of {holder}; {advice}")

    def _pointer(self) -> Json | None:
        if not self.latest.exists():
            return None
        try:
            pointer: Json = json.loads(self.latest.read_bytes())
            texts = (pointer["arrival"], pointer["release_id"], pointer["object"], pointer["contract"]["id"])
            if pointer["format_version"] == FORMAT_VERSION and all(isinstance(text, str) for text in texts):
                return pointer
        except (ValueError, KeyError, TypeError):
            pass
        raise Refused(f"{self.latest} was not written by this version of Lakepact or an earlier one; move it away")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotVerify(f"{error.filename or 'the disk'}: {error.strerror}") from None


@contextmanager
def _appearing_whole(folder: Path, workplace: Path) -> Iterator[Path]:
    unfinished = workplace / f"{_UNFINISHED}-{folder.name}"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    yield unfinished
    _flush(unfinished)
    folder.parent.mkdir(exist_ok=True)
    unfinished.rename(folder)
    _flush(folder.parent)


def _place(source: Path, target: Path) -> None:
    shutil.move(source, target)
    _flush(target)
    target.chmod(0o444)


def _write_json(path: Path, value: Json) -> Path:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    path.write_text(text, encoding="utf-8", errors="backslashreplace")  # for a path that is not UTF-8
    _flush(path)
    return path


def _flush(path: Path) -> None:
    """So that after a power cut, a name never stands for bytes that were not yet on disk."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _intact_manifest(release: Path) -> Json:
    try:
        return read_release(release).manifest
    except CannotVerify as why:
        raise CannotVerify(f"{why}; move {release} away, and gate the file again") from None
