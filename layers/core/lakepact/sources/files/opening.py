"""Open a data file: through gzip, in its own encoding, and as the format that it really is."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import IO, Any, Literal, TextIO

from lakepact.documents.parsing import marked_encoding
from lakepact.errors import CannotVerify
from lakepact.model.settings import is_encoding
from lakepact.sources.files.listing import DataFile

Format = Literal["Parquet", "CSV", "JSON", "xlsx"]

MAX_LINE = 8_000_000  # characters
MAX_COLUMNS = 20_000
# An archive may unpack to this many bytes, or to this many times its size. Real tables seldom pass 50 times.
ANY_ARCHIVE_BYTES, MAX_EXPANSION = 100_000_000, 200
GZIP = b"\x1f\x8b"

_HEAD_BYTES = 4096
_NOT_DATA = {".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".md": "Markdown", ".sql": "SQL", ".xml": "XML"}
_YAML_KEY = re.compile(r"(- )?[\w.-]+:( |$)")
_OTHER_YAML = re.compile(r"---|- |[#%\s]|$")
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook; save it as .xlsx or CSV",
    b"ORC\n": "ORC",
    b"Obj\x01": "Avro",
    b"ARROW1": "Arrow",
    b"%PDF": "a PDF",
    b"BZh91": "compressed with bzip2; use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; use gzip",
    b"\xfd7zXZ": "compressed with xz; use gzip",
}


def refuse_expansion(file: DataFile, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_ARCHIVE_BYTES, MAX_EXPANSION * packed):
        raise CannotVerify(f"{file.name} unpacks to more than {MAX_EXPANSION} times its size; deliver it unpacked")


class _Unpacking(io.RawIOBase):
    def __init__(self, file: DataFile, raw: IO[bytes]) -> None:
        self._file, self._size, self._gzip = file, file.path.stat().st_size, gzip.GzipFile(fileobj=raw)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        refuse_expansion(self._file, self._size, self._gzip.tell())
        return self._gzip.readinto(buffer)


@contextmanager
def as_bytes(file: DataFile) -> Iterator[IO[bytes]]:
    try:
        with file.path.open("rb") as raw:
            yield io.BufferedReader(_Unpacking(file, raw), 1 << 16) if raw.peek(2)[:2] == GZIP else raw
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise CannotVerify(f"{file.name} is a gzip file that is cut short or damaged") from None


@contextmanager
def as_text(file: DataFile, encoding: str, *, keeps_line_ends: bool = False) -> Iterator[TextIO]:
    """Unless they are kept, every kind of line end becomes a line feed."""
    try:
        with as_bytes(file) as raw:
            yield io.TextIOWrapper(raw, encoding, newline="" if keeps_line_ends else None)
    except UnicodeError:
        line, name = _first_undecoded_line(file, encoding), encoding.removesuffix("-sig").upper()
        fix = "set lakepact.encoding to the file's encoding, such as windows-1252, which Excel usually writes"
        fix += " (for `init`, pass --encoding)"
        if marked_encoding(_head_of(file)):
            fix = "its byte order mark says that it is, so save it again in one encoding"
        raise CannotVerify(f"line {line:,} of {file.name} is not {name}; {fix}") from None


def _first_undecoded_line(file: DataFile, encoding: str) -> int:
    """The decoder reads ahead, so its error has no line. Two ways of replacing bad bytes differ first on that line."""
    line = 1
    with as_bytes(file) as raw, as_bytes(file) as again, suppress(UnicodeError):
        replaced = io.TextIOWrapper(raw, encoding, errors="replace")
        escaped = io.TextIOWrapper(again, encoding, errors="backslashreplace")
        while (text := replaced.readline(MAX_LINE)) and text == escaped.readline(MAX_LINE):
            line += text.endswith("\n")
    return line


def encoding_of(file: DataFile, declared: str = "") -> str:
    """A byte order mark decides, else the contract, else it is UTF-8."""
    if declared and not is_encoding(declared):
        raise CannotVerify(f"{declared!r} is not an encoding; name one such as utf-8 or windows-1252")
    name = codecs.lookup(declared or "utf-8").name
    return marked_encoding(_head_of(file)) or name


def _head_of(file: DataFile) -> bytes:
    with as_bytes(file) as raw:
        return raw.read(_HEAD_BYTES)


def lines_of(text: TextIO, file: DataFile) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise CannotVerify(f"{file.name} has a line of more than {MAX_LINE:,} characters")
        yield line


def suffix_of(file: DataFile) -> str:
    return PurePath(file.name.lower().removesuffix(".gz")).suffix


def format_of(file: DataFile, encoding: str = "") -> Format:
    head = _head_of(file)
    if head.startswith(b"PAR1") and b"\0" in head:
        with file.path.open("rb") as raw:
            if raw.read(2) == GZIP:
                raise CannotVerify(f"{file.name} is Parquet inside gzip; unpack it, since Parquet compresses itself")
        return "Parquet"
    if head.startswith(b"PK\x03\x04"):
        return _zip_format(file)
    for mark, what in _NOT_READ.items():
        if head.startswith(mark):
            raise CannotVerify(f"{file.name} cannot be read: it is {what}")
    if suffix_of(file) in (".parquet", ".xlsx"):
        raise CannotVerify(f"{file.name} is {'not what its name says' if head else 'empty'}")
    start = head.decode(encoding_of(file, encoding), errors="replace").lstrip()
    if "\0" in start:
        fix = "if it is UTF-16 with no byte order mark, set lakepact.encoding to utf-16-le or utf-16-be"
        raise CannotVerify(f"{file.name} is not text, Parquet or xlsx: it holds a null byte; {fix}")
    if start[:15].lower().startswith(("<!doctype html", "<html", "<?xml")):
        raise CannotVerify(f"{file.name} is HTML or XML; it may be an error page saved in place of the data")
    if kind := _NOT_DATA.get(suffix_of(file), "YAML" if _is_yaml(start, is_whole=len(head) < _HEAD_BYTES) else None):
        raise CannotVerify(f"{file.name} is {kind}, and data is read from CSV, JSON, xlsx or Parquet")
    is_json_by_content = suffix_of(file) not in (".csv", ".tsv") and start[:1] in ("{", "[")
    return "JSON" if suffix_of(file) in (".json", ".jsonl", ".ndjson") or is_json_by_content else "CSV"


def _is_yaml(start: str, *, is_whole: bool) -> bool:
    lines = start.splitlines()[: None if is_whole else -1]
    keys = [line for line in lines if _YAML_KEY.match(line)]
    return len(keys) > 1 and all(_YAML_KEY.match(line) or _OTHER_YAML.match(line) for line in lines)


def _zip_format(file: DataFile) -> Format:
    try:
        with zipfile.ZipFile(file.path) as archive:
            if any(name.startswith("xl/") for name in archive.namelist()):
                return "xlsx"
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise CannotVerify(f"{file.name} is a workbook or a zip archive that is cut short or damaged") from None
    raise CannotVerify(f"{file.name} is a zip archive, and no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
