"""Files whose names keep them out of a set, though they may be a part of it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.sources.files.listing import DataFile, find_all, with_masked_names
from lakepact.sources.files.opening import suffix_of
from lakepact.sources.files.reading import declared_names, read_files

_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl", ".ndjson")


def find_whole_set(paths: Sequence[str], of: SchemaObject) -> list[DataFile]:
    files, skipped = find_all(paths, declared_names(of))
    refuse_skipped(with_masked_names(skipped, of), with_masked_names(files[:1], of)[0], of)
    return files


def refuse_skipped(skipped: Sequence[DataFile], read: DataFile, of: SchemaObject) -> None:
    """Raises CannotVerify if one has most of the declared columns that the file which is read has."""
    wanted: set[str] = set()
    for file in skipped:
        try:
            columns = _columns(file, of)
        except (CannotVerify, OSError):
            if suffix_of(file) in _DATA_SUFFIXES and file.path.stat().st_size:
                raise _left_out(file, "may hold rows") from None
            continue
        if not wanted:
            own = _columns(read, of)
            wanted = own & declared_names(of) or own  # before a transform, none may be declared
        if 2 * len(columns & wanted) > len(wanted):
            raise _left_out(file, "has the columns of the other files")


def _columns(file: DataFile, of: SchemaObject) -> set[str]:
    with tempfile.TemporaryDirectory(prefix="lakepact-") as scratch:
        return {name.lower() for name in read_files([file], of, Path(scratch)).columns}


def _left_out(file: DataFile, finding: str) -> CannotVerify:
    return CannotVerify(
        f"{file.name} {finding}, but a name that starts with _ or . is skipped; "
        "rename it to have it read, or else move it away or name the other files with a glob such as [!_]*"
    )
