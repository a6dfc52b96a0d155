"""Where the watch keeps each object's history. Unlike a cached measurement, it cannot be measured again."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lakepact.storage.bucket import Bucket
from lakepact.storage.measurements import user_folder


@dataclass(frozen=True)
class Histories:
    place: Bucket | Path
    prefix: str = ""

    @staticmethod
    def of_user() -> "Histories":
        return Histories(user_folder() / "watch")

    @cached_property
    def bucket(self) -> Bucket:
        """Raises OSError."""
        if isinstance(self.place, Bucket):
            return self.place
        from lakepact.storage.folder import FolderBucket  # its lock is slow to import

        self.place.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FolderBucket(self.place)
