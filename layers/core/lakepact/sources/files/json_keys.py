"""Name the keys of JSON objects. Case is ignored, unless one object has two keys that differ only in case."""

from typing import Any

from lakepact.sources.files.json_files import RepeatedKey


class Spellings:
    def __init__(self) -> None:
        self.rivals: dict[str, dict[str, str]] = {}  # by folded key: each of its spellings, and the name for it

    def named(self, members: dict[str, Any]) -> dict[str, Any]:
        """Once a key has rivals, objects that were named before must be named again."""
        found = {key.strip().lower() or "(no name)": value for key, value in members.items()}
        if len(found) < len(members):
            seen = set()
            for folded in map(_folded, members):
                if folded in seen:
                    self.rivals.setdefault(folded, {})
                seen.add(folded)
        if self.rivals:
            found = {self._name_of(key): value for key, value in members.items()}
        if len(found) < len(members):
            raise RepeatedKey
        return found

    def _name_of(self, key: str) -> str:
        folded = _folded(key)
        if (names := self.rivals.get(folded)) is None:
            return folded
        return names.setdefault(key, f"{folded} ({len(names) + 1})" if names else folded)


def _folded(key: str) -> str:
    return key.strip().lower() or "(no name)"
