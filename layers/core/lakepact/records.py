"""Typed records for the JSON that Lakepact writes, and how they are encoded and decoded.

A record is a frozen `msgspec.Struct` whose fields are the JSON's keys. `make schemas` generates schemas/ from them.
The text itself goes through Python's `json`, because msgspec's own codec refuses lone surrogates and drops NaN.
"""

import json
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from lakepact.errors import Refused
from lakepact.words import shortened

FORMAT_VERSION = 1

T = TypeVar("T")
_Record = TypeVar("_Record", bound=Struct)


def doc(description: str) -> Meta:
    """A field's description in schemas/: `Annotated[str, doc("...")]`."""
    return Meta(description=description)


# Marks a key that is always written but that schemas/ does not require, because a stored file may lack it.
NOT_REQUIRED = Meta(extra={"required": False})

Count = Annotated[int, Meta(ge=0)]
Time = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)$")]
Fingerprint = Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$")]


class Versioned(Struct, frozen=True, kw_only=True, tag_field="format_version", tag=FORMAT_VERSION):
    """The base of a record that is a whole file. Its JSON starts with `format_version`."""


class ContractIdentity(Struct, frozen=True, kw_only=True):
    """Names one exact text of a contract."""

    id: str
    version: str
    fingerprint: Fingerprint


def recast(record: Struct, into: type[_Record], /, **fields: object) -> _Record:
    """A record of another type, with the fields that the two have in common and with these."""
    shared = {name: getattr(record, name) for name in into.__struct_fields__ if name in record.__struct_fields__}
    return into(**shared | fields)


def to_json(value: object) -> Any:
    """A record as plain dicts and lists."""
    return msgspec.to_builtins(value)


def encode(value: object, *, indent: int | None = None) -> bytes:
    """A record, or plain values that may hold records, as UTF-8 JSON. Indented text ends with a newline."""
    separators = None if indent else (",", ":")
    text = json.dumps(value, default=to_json, ensure_ascii=False, indent=indent, separators=separators)
    # A lone surrogate has no UTF-8 form. Python's escape for it is also JSON's.
    return (f"{text}\n" if indent else text).encode(errors="backslashreplace")


def decode(raw: bytes | str, record: type[T], source: str) -> T:
    """Raises Refused, naming `source` and the place of the fault. Keys that the record lacks are ignored."""
    try:
        content = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{source} is damaged: it is not JSON ({error})") from None
    return from_json(content, record, source)


def from_json(content: object, record: type[T], source: str) -> T:
    """Like `decode`, for JSON that is already parsed."""
    if isinstance(content, dict) and _is_versioned(record) and content.get("format_version", 1) != FORMAT_VERSION:
        raise Refused(f"{source} has another format_version than {FORMAT_VERSION}; upgrade Lakepact to read it")
    try:
        return msgspec.convert(content, record)
    except UnicodeEncodeError:
        raise Refused(f"{source} is damaged: a key or a keyword in it is not valid Unicode") from None
    except msgspec.ValidationError as error:
        fault, _, place = str(error).partition(" - at ")
        raise Refused(f"{source} is damaged: at {place.strip('`') or '$'}: {shortened(fault, 200)}") from None


def _is_versioned(record: object) -> bool:
    return isinstance(record, type) and issubclass(record, Versioned)
