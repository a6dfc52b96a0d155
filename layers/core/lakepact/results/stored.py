"""Read back JSON that Lakepact wrote. It is held only to what its readers use; `schemas/` describes all of it."""

import json
from typing import Any, Literal, NoReturn, get_args

from jsonschema import Draft202012Validator, FormatChecker

from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.model.timestamps import read_moment
from lakepact.records import FORMAT_VERSION
from lakepact.results.verdicts import State

Kind = Literal["check", "gate", "manifest", "run", "profile"]


def _holding(optional: Json | None = None, /, **required: Json) -> Json:
    return {"type": "object", "required": [*required], "properties": required | (optional or {})}


def _list_of(each: Json) -> Json:
    return {"type": "array", "items": each}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


_TEXT, _COUNT = {"type": "string"}, {"type": "integer", "minimum": 0}
_TIME, _STATE = _TEXT | {"format": "moment"}, {"enum": [*get_args(State)]}
_CONTRACT = _holding(id=_TEXT, version=_TEXT, fingerprint=_TEXT)
_SNAPSHOT = _or_null(_holding(kind=_TEXT, id=_TEXT))
_CLAUSES = _list_of(_holding({"suite": _TEXT}, id=_TEXT, state=_STATE, reason=_or_null(_TEXT), assurance=_TEXT))
_RUN = {"name": _TEXT, "as_of": _TIME, "target": _or_null(_TEXT), "engine": _or_null(_TEXT), "snapshot": _SNAPSHOT}
_RESULT = {"contract": _CONTRACT, "state": _STATE, "clauses": _CLAUSES}
_CHECK = _holding(**_RESULT, suites=_list_of(_holding(**_RUN)))
_COLUMN = _holding(name=_TEXT, type=_or_null(_TEXT)) | {
    "if": _holding(type=_TEXT),
    "then": _holding(values=_COUNT, nulls=_COUNT, invalid=_COUNT),
}
_PROFILE = {"contract": _or_null(_CONTRACT), "suite": _TEXT, "taken_at": _TIME, "target": _TEXT, "snapshot": _SNAPSHOT}
# By the key that tells each from those after it.
_KINDS: dict[str, tuple[Kind, Json]] = {
    "taken_at": ("profile", _holding(**_PROFILE, slice=_or_null(_TEXT), rows=_COUNT, columns=_list_of(_COLUMN))),
    "release_id": ("manifest", _holding(**_RESULT, as_of=_TIME, delivery=_holding(source=_TEXT, input_hash=_TEXT))),
    "run_id": ("run", _holding(**_RESULT, **_RUN)),
    "release": ("gate", _CHECK),
    "suites": ("check", _CHECK),
}


def read_json(raw: bytes) -> Any:
    """None if it is not JSON. A shell's redirection may have saved it as UTF-16."""

    def not_json(word: str) -> NoReturn:
        raise ValueError(word)

    try:
        return json.loads(raw, parse_constant=not_json)
    except (ValueError, RecursionError):
        return None


def kind_of(content: Any) -> Kind | None:
    is_ours = isinstance(content, dict) and {"format_version", "contract"} <= content.keys()
    if not is_ours or not {"clauses", "columns"} & content.keys():  # latest.json and receipts only point to a result
        return None
    return next((kind for key, (kind, _) in _KINDS.items() if key in content), None)


def whole(content: Json, source: str) -> Json:
    """Of content that has a kind. Raises Refused."""
    kind = kind_of(content)
    if content["format_version"] != FORMAT_VERSION:
        raise Refused(f"{source} has another format_version than {FORMAT_VERSION}; upgrade Lakepact to read it")
    formats = FormatChecker(())
    formats.checks("moment")(lambda text: not isinstance(text, str) or read_moment(text) is not None)
    validator = Draft202012Validator(dict(_KINDS.values())[kind or "check"], format_checker=formats)
    if error := next(validator.iter_errors(content), None):
        fault = error.message if error.validator == "required" else "it has a value that Lakepact does not write"
        raise Refused(f"{source} is not a whole {kind}: at {error.json_path}, {fault}")
    return content
