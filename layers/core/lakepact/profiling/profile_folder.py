"""Profiles in a folder: <contract>/<object>/<version>.json, with versions counting up from 1."""

import re
from pathlib import Path

from msgspec import structs

from lakepact.errors import Refused
from lakepact.records import encode, from_json
from lakepact.results.paths import safe
from lakepact.results.profiles import Profile
from lakepact.results.stored import kind_of, read_json
from lakepact.storage.write_once import read_whole, write_once

PREVIOUS = "previous"


def read_profile(path: Path) -> Profile:
    if kind_of(content := read_json(read_whole(path))) != "profile":
        raise Refused(f"{path} is not a profile; name a file that `lakepact profile` stored")
    return from_json(content, Profile, str(path))


class ProfileFolder:
    """The stored profiles of one object."""

    def __init__(self, root: Path, *names: str) -> None:
        self._folder = root.joinpath(*map(safe, names))

    def add(self, profile: Profile) -> tuple[Path, Profile]:
        while True:
            version = max(self._versions(), default=0) + 1
            numbered, path = structs.replace(profile, version=version), self._path(version)
            if write_once(path, encode(numbered, indent=1)):
                return path, numbered

    def baseline(self, choice: str) -> Profile | None:
        """The choice is a version, a file or `previous`. There is no previous profile the first time."""
        versions = self._versions()
        if choice == PREVIOUS:
            return read_profile(self._path(max(versions))) if versions else None
        if not re.fullmatch("[0-9]{1,9}", choice):
            return read_profile(Path(choice))
        if int(choice) not in versions:
            existing = f"its versions are {min(versions)} to {max(versions)}" if versions else "it has none yet"
            raise Refused(f"{self._folder} has no version {choice}; {existing}")
        return read_profile(self._path(int(choice)))

    def _path(self, version: int) -> Path:
        return self._folder / f"{version:06}.json"

    def _versions(self) -> list[int]:
        return [int(file.stem) for file in self._folder.glob("*.json") if re.fullmatch("[0-9]{6,9}", file.stem)]
