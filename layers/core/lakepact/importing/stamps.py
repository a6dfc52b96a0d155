"""The first lines of an imported file, which tell a later import where it came from and whether it was edited."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from lakepact.formats import hash_of

_STAMP = re.compile(r"# Imported by Lakepact from (\w+) (\[.*\])\n# Checksum \(v1\), to notice edits: (\w+)\n")


class Stamp(NamedTuple):
    tool: str
    origins: frozenset[str]  # each as a JSON string
    checksum: str

    def covers(self, earlier: "Stamp") -> bool:
        """Whether this import has read all that the earlier one was made from."""
        return self.tool == earlier.tool and self.origins >= earlier.origins

    def __str__(self) -> str:
        origins = ", ".join(sorted(self.origins))
        return (
            f"# Imported by Lakepact from {self.tool} [{origins}]\n# Checksum (v1), to notice edits: {self.checksum}\n"
        )


def checksum_of(body: str) -> str:
    return hash_of(body.encode())[-16:]


def stamp_for(tool: str, origins: Iterable[str], body: str) -> Stamp:
    return Stamp(tool, frozenset(map(json.dumps, origins)), checksum_of(body))


def split_stamp(raw: bytes) -> tuple[Stamp | None, str]:
    """The stamp and the rest. The line ends that Git writes on Windows are no edit."""
    text = raw.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    if not (found := _STAMP.match(text)):
        return None, text
    origins = frozenset(re.findall(r'"(?:[^"\\]|\\.)*"', found[2]))
    return Stamp(found[1], origins, found[3]), text[found.end() :]
