"""Read another tool's files, and refuse a bad one with its name and line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lakepact.documents.document import Document
from lakepact.documents.node import Node
from lakepact.documents.parsing import MAX_BYTES, decode, parse
from lakepact.errors import Diagnostic, Refused
from lakepact.lint.loading import DocumentRefused
from lakepact.results.reports import LintReport
from lakepact.storage.write_once import refused_if_unusable


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except DocumentRefused:
        raise
    except Refused as why:
        raise DocumentRefused(LintReport(Document(str(path), ""), why.diagnostics)) from None


def read_text(path: Path) -> str:
    with refused_if_unusable(path, "read"), path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    with refusing(path):
        return decode(raw).replace("\r\n", "\n").replace("\r", "\n")


def read_yaml(path: Path, repeats: list[Diagnostic] | None = None) -> Node:
    """A file that holds only comments is an empty map."""
    text = read_text(path)
    if all(line.partition("#")[0].strip() in ("", "---") for line in text.split("\n")):
        return Node({})
    with refusing(path):
        return parse(text, repeats)
