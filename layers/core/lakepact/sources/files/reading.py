"""Read a set of files in whichever format they are, and refuse a set that leaves out a file with rows."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.sources.files.listing import DataFile, find_all, with_masked_names
from lakepact.sources.files.opening import format_of, suffix_of
from lakepact.sources.files.parquet.chunks import ENCRYPTED
from lakepact.sources.files.parquet.reader import read_parquet
from lakepact.sources.files.relation import FileRows
from lakepact.sources.files.text.staging import grid_of, stage_grids, stage_json

_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl", ".ndjson")


def declared_names(of: SchemaObject) -> set[str]:
    return {field.column.lower() for field in of.fields}


def read_files(files: Sequence[DataFile], of: SchemaObject, scratch: Path) -> FileRows:
    for file in files:
        with file.path.open("rb") as raw:
            if raw.read(4) == b"PARE" and raw.seek(-4, os.SEEK_END) and raw.read() == b"PARE":
                raise CannotVerify(f"{file.name} is {ENCRYPTED}")
    formats = {file: format_of(file, of.settings.text("encoding")) for file in files}
    kinds = {"CSV" if kind == "xlsx" else kind: file for file, kind in formats.items()}
    if len(kinds) > 1:
        one, other = list(kinds.values())[:2]
        raise CannotVerify(
            f"{one.name} is {formats[one]} but {other.name} is {formats[other]}; "
            "name the files of one format with a glob"
        )
    if "Parquet" in kinds:
        file_rows, paths = read_parquet(files, scratch), {field.column.lower(): field.path for field in of.fields}
        return replace(
            file_rows, ambiguous=tuple((paths.get(name.lower(), name), why) for name, why in file_rows.ambiguous)
        )
    staged = Path(tempfile.mkdtemp(dir=scratch), "rows")
    if "JSON" in kinds:
        return stage_json(files, of, staged)
    return stage_grids([grid_of(file, formats[file], of) for file in files], of, staged)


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
