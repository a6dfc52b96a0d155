"""Read a set of files in whichever format they are."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import format_of
from lakepact.sources.files.parquet import parquet_source
from lakepact.sources.files.parquet_chunks import ENCRYPTED
from lakepact.sources.files.relation import Source
from lakepact.sources.files.staging import grid_of, stage_grids, stage_json


def declared_names(of: SchemaObject) -> set[str]:
    return {field.column.lower() for field in of.fields}


def read_files(files: Sequence[DataFile], of: SchemaObject, scratch: Path) -> Source:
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
        source, paths = parquet_source(files, scratch), {field.column.lower(): field.path for field in of.fields}
        return replace(source, ambiguous=tuple((paths.get(name.lower(), name), why) for name, why in source.ambiguous))
    staged = Path(tempfile.mkdtemp(dir=scratch), "rows")
    if "JSON" in kinds:
        return stage_json(files, of, staged)
    return stage_grids([grid_of(file, formats[file], of) for file in files], of, staged)
