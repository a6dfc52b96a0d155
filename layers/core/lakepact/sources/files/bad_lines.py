"""Lines that are not whole rows: counted, named, and kept on disk, so that the gate can quarantine them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lakepact.results.measurement import MAX_SAMPLES, Sample
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import MAX_LINE
from lakepact.sql.builder import sql, string
from lakepact.sql.table import BadLines


class BadLineLog:
    def __init__(self, path: Path, output: TextIO, *, names_files: bool) -> None:
        self.path, self._output, self._names_files = path, output, names_files
        self.count, self._cause = 0, ""
        self._first: list[Sample] = []

    def add(self, file: DataFile, line: int, cause: str, text: str = "") -> None:
        self.count += 1
        self._cause = self._cause or f"line {line:,} of {file.name} {cause}"
        if len(self._first) < MAX_SAMPLES:
            self._first.append(Sample(file=file.name, line=line) if self._names_files else Sample(line=line))
        self._output.write(json.dumps({"file": file.name, "line": line, "text": text.removesuffix("\n")}) + "\n")

    def result(self) -> BadLines:
        template = (
            "read_json({}, format = 'newline_delimited', maximum_object_size = {}, "
            "columns = {{file: 'VARCHAR', line: 'BIGINT', text: 'VARCHAR'}})"
        )
        return BadLines(
            self.count, tuple(self._first), self._cause, sql(template, string(str(self.path)), 8 * MAX_LINE)
        )


@contextmanager
def bad_line_log(beside: Path, *, names_files: bool) -> Iterator[BadLineLog]:
    path = beside.with_name("bad-lines")
    with path.open("w", encoding="utf-8") as output:
        yield BadLineLog(path, output, names_files=names_files)
