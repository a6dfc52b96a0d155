"""Releases in a folder. Wherever a gate is interrupted, `latest.json` names a whole release."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from msgspec import structs

from lakepact.errors import CannotVerify, Refused
from lakepact.gate.records import DATA_FILE, MANIFEST_FILE, LatestPointer, Manifest
from lakepact.gate.reports import GateReport, short_hash
from lakepact.gate.stored_releases import read_release
from lakepact.records import decode, encode
from lakepact.sources.files.listing import is_hidden

_UNFINISHED = ".unfinished"


class ReleaseFolder:
    def __init__(self, folder: Path, quarantine: Path | None = None) -> None:
        self.folder, self.releases, self.latest = folder, folder / "releases", folder / "latest.json"
        self.quarantine, self.reports = quarantine or folder / "quarantine", folder / "reports"
        self.watch = folder / "watch"
        if Path(os.path.realpath(self.quarantine)).is_relative_to(os.path.realpath(self.releases)):
            raise Refused(f"quarantined rows cannot go under {self.releases}")
        self._team: str | None = None
        self._source = self._read_at = ""  # these three are set by `prepare`, for latest.json

    def refuse_inside(self, source: str) -> None:
        """Refuses a delivery that contains this folder, since the next one would include this one's release."""
        for own in (self.releases, self.quarantine):
            place, delivery = Path(os.path.realpath(own)), os.path.realpath(source)
            if place.is_relative_to(delivery) and not is_hidden(place.relative_to(delivery).parts):
                raise Refused(f"{own} is inside the delivery, {source}; give the gate a folder of its own")

    def prepare(self, contract_id: str, object_name: str, team: str | None, source: str) -> None:
        """Refuses a folder that cannot take this object's releases, before any work is done."""
        self._team, self._source, self._read_at = team, short_hash(str(Path(source).absolute())), _now()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._locked():
                self._own_pointer(contract_id, object_name)
        except OSError as error:
            raise Refused(f"{self.folder} cannot be written to: {error.strerror}") from None

    def manifest_of(self, release_id: str) -> Manifest | None:
        with _writing():
            return _intact_manifest(self.releases / release_id) if (self.releases / release_id).exists() else None

    def publish(self, manifest: Manifest, data: Path, quarantined: Path | None) -> Manifest:
        release = self.releases / manifest.release_id
        with _writing(), self._locked():
            self._own_pointer(manifest.contract.id, manifest.object)
            for left_by_a_killed_gate in self.folder.glob(f"{_UNFINISHED}-*"):
                shutil.rmtree(left_by_a_killed_gate)
            if quarantined and not (self.quarantine / release.name).exists():
                with _atomic_folder(self.quarantine / release.name, self.quarantine) as unfinished:
                    _place(quarantined, unfinished / "rows.parquet")
            if not release.exists():
                with _atomic_folder(release, self.folder) as unfinished:
                    _place(data, unfinished / DATA_FILE)
                    _write_json(unfinished / MANIFEST_FILE, manifest).chmod(0o444)
                return manifest
            return _intact_manifest(release)

    def point_at(self, pointer: LatestPointer) -> bool:
        with _writing(), self._locked():
            current = self._own_pointer(pointer.contract.id, pointer.object)
            chosen = structs.replace(pointer, team=self._team, source=self._source, read_at=self._read_at)
            if current and current.arrival <= _now():  # else a wrong clock wrote it, and it would never move
                # What a path holds now has replaced what it held, even if a file was only taken out of it.
                if current.source == self._source and current.read_at and current.read_at <= self._read_at:
                    chosen = structs.replace(chosen, arrival=max(current.arrival, chosen.arrival))
                chosen = structs.replace(chosen, team=self._team or current.team or None).unless_earlier_than(current)
            _write_json(self.folder / f"{_UNFINISHED}.json", chosen).replace(self.latest)
            _flush(self.folder)
        return chosen.release_id == pointer.release_id

    def save_report(self, report: GateReport) -> Path:
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{report.checks.state}.json"
        with _writing(), self._locked():
            self.reports.mkdir(exist_ok=True)
            written = _write_json(self.folder / f"{_UNFINISHED}.json", report.stored_record(with_samples=True))
            return written.replace(self.reports / name)

    def _locked(self) -> AbstractContextManager[object]:
        """The operating system frees the lock if its holder dies."""
        return FileLock(self.folder / ".lock")

    def _own_pointer(self, contract_id: str, object_name: str) -> LatestPointer | None:
        """Whoever loads from this folder expects one table, so releases of another are refused."""
        if not self.latest.exists():
            return None
        try:
            latest = decode(self.latest.read_bytes(), LatestPointer, str(self.latest))
        except Refused:
            cause = "was not written by this version of Lakepact or an earlier one"
            raise Refused(f"{self.latest} {cause}; move it away") from None
        if latest.contract.id != contract_id:
            holder, newcomer = f"the contract {latest.contract.id}", contract_id
        elif self._team and latest.team and latest.team != self._team:
            holder, newcomer = f"the team {latest.team}'s {contract_id}", f"{self._team}'s"
        elif latest.object != object_name:
            holder, newcomer = latest.object, object_name
        else:
            return latest
        advice = f"give {newcomer} a folder of its own or, if that is the same data renamed, delete {self.latest}"
        raise Refused(f"{self.folder} holds releases of {holder}; {advice}")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotVerify(f"{error.filename or 'the disk'}: {error.strerror}") from None


@contextmanager
def _atomic_folder(folder: Path, workplace: Path) -> Iterator[Path]:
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


def _write_json(path: Path, record: object) -> Path:
    path.write_bytes(encode(record, indent=2))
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


def _intact_manifest(release: Path) -> Manifest:
    try:
        return read_release(release).manifest
    except CannotVerify as why:
        raise CannotVerify(f"{why}; move {release} away, and gate the file again") from None
