"""Profiles in a folder: <contract>/<object>/<version>.json, with versions counting up from 1."""

import json
import re
from pathlib import Path

from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.results.paths import safe
from lakepact.results.stored import kind_of, read_json, whole
from lakepact.storage.write_once import read_whole, write_once

PREVIOUS = "previous"


def read_profile(path: Path) -> Json:
    if kind_of(content := read_json(read_whole(path))) != "profile":
        raise Refused(f"{path} is not a profile; name a file that `lakepact profile` stored")
    return whole(content, str(path))


class ProfileSeries:
    """Those of one object."""

    def __init__(self, root: Path, *names: str) -> None:
        self._folder = root.joinpath(*map(safe, names))

    def add(self, profile: Json) -> tuple[Path, Json]:
        while True:
            version = max(self._versions(), default=0) + 1
            numbered, path = profile | {"version": version}, self._path(version)
            if write_once(path, (json.dumps(numbered, indent=1) + "\n").encode()):
                return path, numbered

    def baseline(self, choice: str) -> Json | None:
        """A version, a file, or `previous`, which is None the first time."""
        versions = self._versions()
        if choice == PREVIOUS:
            return read_profile(self._path(max(versions))) if versions else None
        if not re.fullmatch("[0-9]{1,9}", choice):
            return read_profile(Path(choice))
        if int(choice) not in versions:
            held = f"its versions are {min(versions)} to {max(versions)}" if versions else "it has none yet"
            raise Refused(f"{self._folder} has no version {choice}; {held}")
        return read_profile(self._path(int(choice)))

    def _path(self, version: int) -> Path:
        return self._folder / f"{version:06}.json"

    def _versions(self) -> list[int]:
        return [int(each.stem) for each in self._folder.glob("*.json") if re.fullmatch("[0-9]{6,9}", each.stem)]
