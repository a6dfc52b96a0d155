"""Partition projection: Athena works out a table's folders from its settings, and reads no others."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote

from lakepact.sources.files.listing import PartitionValues
from lakepact.sources.glue.client import folder_uri
from lakepact.sources.glue.projected_dates import ProjectedDates

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


class Projection:
    def __init__(self, location: str, keys: Sequence[str], settings: Mapping[str, str]) -> None:
        self._settings = {name.lower(): value for name, value in settings.items()}
        self._now = datetime.now(UTC)
        usual = folder_uri(location) + "".join(f"{key}=${{{key}}}/" for key in keys)
        pieces = _PLACEHOLDER.split(folder_uri(self._settings.get("storage.location.template", usual)))
        self.root = pieces[0][: pieces[0].rindex("/") + 1]
        self._keys = [key.lower() for key in pieces[1::2]]
        values = [*(f"([^/]+(?:/[^/]+){{{self._setting(key, 'format').count('/')}}})" for key in self._keys), ""]
        self._folder = re.compile(
            "".join(re.escape(text) + value for text, value in zip(pieces[::2], values, strict=True))
        )

    def folder_of(self, uri: str) -> str:
        """That of its partition, else the root."""
        found = self._folder.match(uri)
        return found[0] if found else self.root

    def partition_of(self, uri: str) -> PartitionValues | None:
        """None if the file is in no projected folder."""
        return self._partition_at(uri, self._now)

    def has_aged_out(self, uri: str, arrived: datetime) -> bool:
        """Whether the file was in the table until a range such as NOW-3YEARS moved past it, as its owner intends."""
        return self.partition_of(uri) is None and self._partition_at(uri, arrived, until=self._now) is not None

    def _partition_at(self, uri: str, now: datetime, until: datetime | None = None) -> PartitionValues | None:
        if not (found := self._folder.match(uri)):
            return None
        values = dict(zip(self._keys, map(self._value_in, found.groups()), strict=True))
        return {**values} if all(self._projects(key, value, now, until) for key, value in values.items()) else None

    def _value_in(self, name: str) -> str:
        """A template takes a value as it is. Hive's own folder names escape characters such as `:`, but no space."""
        return name if "storage.location.template" in self._settings else unquote(name.replace("%20", "%2520"))

    @property
    def why_uncertain(self) -> str | None:
        """Why a folder that we take to be projected may not be."""
        for key in self._keys:
            if self._setting(key, "type").strip().lower() == "date" and not self._dates(key).is_understood:
                return (
                    f"the folders that projection.{key}.format {self._setting(key, 'format')} reaches cannot be worked "
                    "out; use only the letters y, M, d, D, H, m and s, or register the partitions in Glue"
                )
        return None

    def is_settled(self, partitions: Collection[PartitionValues]) -> bool:
        """Whether Athena will read the same ones tomorrow. A range may move with NOW."""
        for key, values in {key: {partition[key] or "" for partition in partitions} for key in self._keys}.items():
            low, _, high = (bound.strip().upper() for bound in self._setting(key, "range").partition(","))
            if low.startswith("NOW") or (high.startswith("NOW") and "-" in high):
                return False
            starts = map(self._dates(key).read, values)
            if high.startswith("NOW") and not all(start and start <= self._now for start in starts):
                return False
        return True

    def _setting(self, key: str, name: str) -> str:
        return self._settings.get(f"projection.{key}.{name}", "")

    def _dates(self, key: str) -> ProjectedDates:
        return ProjectedDates(*(self._setting(key, name) for name in ("format", "range", "interval", "interval.unit")))

    def _projects(self, key: str, value: str, now: datetime, until: datetime | None) -> bool:
        """True for settings that Athena itself refuses, and for those that `why_uncertain` names."""
        low, _, high = (bound.strip() for bound in self._setting(key, "range").partition(","))
        match self._setting(key, "type").strip().lower():
            case "enum":
                return value in self._setting(key, "values").split(",")  # to Athena, a space is part of a value
            case "integer":
                with suppress(ValueError):
                    projected = range(int(low), int(high) + 1, int(self._setting(key, "interval").strip() or 1))
                    digits = int(self._setting(key, "digits").strip() or 0)
                    is_number = re.fullmatch("-?[0-9]+", value) and value == str(int(value)).zfill(digits)
                    return bool(is_number) and int(value) in projected
            case "date":
                return self._dates(key).includes(value, now, until)
        return True
