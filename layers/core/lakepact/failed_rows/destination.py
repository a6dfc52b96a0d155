"""The file that the failing rows go to. It is never one that the run reads."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from lakepact.errors import CannotVerify, Refused
from lakepact.sources.files.listing import WILDCARD, find_all, is_hidden
from lakepact.storage.write_once import refused_if_unusable


@dataclass(frozen=True)
class Destination:
    path: Path
    unmasked: bool = False

    def prepare(self, inputs: Iterable[str]) -> None:
        """Refuses a path that cannot be used, before any work is done, and removes what an earlier run left there.

        `inputs` are the files, folders and globs that the run reads.
        """
        path = self.path
        if path.suffix.lower() not in (".csv", ".parquet"):
            raise Refused(f"the failing rows cannot be written to {path}; give a name that ends in .csv or .parquet")
        if path.parts[0].endswith(":") and len(path.parts[0]) > 2:
            raise Refused(f"the failing rows cannot be written to an address such as {path.parts[0]}//…; give a path")
        with refused_if_unusable(path, "written"):
            for written in inputs:
                if _is_among(path, written):
                    raise Refused(f"{path} is among the files that are read ({written}); write the rows elsewhere")
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
            path.unlink(missing_ok=True)


def _is_among(path: Path, written: str) -> bool:
    """Whether it is read now, by any name, or would be by the next run."""
    with suppress(CannotVerify):  # the run reports that
        found, skipped = find_all([written], set()) if path.exists() else ([], [])
        if any(path.samefile(file.path) for file in [*found, *skipped]):
            return True
    source = Path(os.path.realpath(written))
    for place in {Path(os.path.realpath(path)), Path(os.path.realpath(path.parent), path.name)}:
        if place == source or (place.is_relative_to(source) and not is_hidden(place.relative_to(source).parts)):
            return True
        if WILDCARD.search(written) and _matches(place.parts, source.parts):
            return True
    return False


def _matches(parts: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    """As a glob of data files does: a folder that matches gives all the files in it."""
    if not (parts and pattern):
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
