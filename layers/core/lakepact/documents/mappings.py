"""Read a document that a Python caller gives as a dict."""

from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from math import isfinite
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any

from lakepact.documents.document import Document, read_document
from lakepact.documents.writing import as_json, long_number
from lakepact.errors import Diagnostic, Refused

SOURCE = "the contract"


def read_mapping(mapping: Mapping[str, Any]) -> Document:
    """Its lines are those of the dict written as JSON."""
    try:
        return read_document(as_json(_plain(mapping, "")).encode(), SOURCE)
    except Refused as refusal:
        return Document(SOURCE, "", diagnostics=refusal.diagnostics)
    except RecursionError:
        return Document(SOURCE, "", diagnostics=[Diagnostic("it is nested too deeply, or holds itself")])


def _plain(value: Any, pointer: str) -> Any:
    match value:
        case None | bool() | str():
            return value
        case Mapping():
            return {str(key): _plain(member, f"{pointer}/{key}") for key, member in value.items()}
        case list() | tuple():
            return [_plain(item, f"{pointer}/{at}") for at, item in enumerate(value)]
        case Integral():
            return int(value)
        case Decimal() | Real() if isfinite(value):
            return long_number(str(value)) if isinstance(value, Decimal) else float(value)
        case date() | time():  # as yaml.safe_load gives them
            return value.isoformat()
        case PathLike():
            return fspath(value)
    what = "a number that is not finite" if isinstance(value, Decimal | Real) else f"a {type(value).__name__}"
    raise Refused(Diagnostic(f"a contract cannot hold {what}", path=pointer))
