"""What each of `logicalTypeOptions` asks of a value."""

import re

from lakepact.checks import string_formats
from lakepact.checks.constraints import (
    AllOf,
    Bound,
    Comparison,
    Constraint,
    Matches,
    MultipleOf,
    Size,
    UniqueItems,
)
from lakepact.contracts.near_misses import mistaken_key
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.fields import TEMPORAL_TYPES, Field
from lakepact.model.patterns import read_pattern
from lakepact.model.timestamps import read_moment, read_time
from lakepact.words import did_you_mean, listed, near_miss

_BOUNDS: dict[str, Comparison] = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_SIZES: dict[str, Comparison] = {"minLength": ">=", "maxLength": "<=", "minItems": ">=", "maxItems": "<="}
_SIZES |= {"dimensions": "="}
_ENFORCED = (*_BOUNDS, *_SIZES, "multipleOf", "pattern", "format", "uniqueItems")
_OTHER_FORMATS = ("idn-email", "idn-hostname", "iri", "urn", "ulid", "cuid")  # close to ours, and no misspelling
_UNENFORCED = {
    "timezone": "Athena cannot tell whether a stored timestamp has a zone; for text, put XXX in the format",
    "minProperties": "every row of a struct has the same fields; use `required` on those that must be set",
    "maxProperties": "every row of a struct has the same fields; use physicalType to fix which",
    "elementType": "the lake has no vector type; use physicalType, such as array<float>",
    "normalized": "the standard gives no tolerance for a vector's length; use a SQL rule",
}


def constraint_of(field: Field, key: str, option: Node) -> Constraint:
    """Raises CannotRun."""
    if key in _BOUNDS:
        return _bound(field, _BOUNDS[key], option)
    if key in _SIZES and option.number is not None and option.number == int(option.number):
        return Size(_SIZES[key], int(option.number), "characters" if "Length" in key else "items")
    if key == "multipleOf" and option.number and option.number > 0:
        return MultipleOf(option.number)
    if key == "pattern" and option.is_scalar:
        return Matches((read_pattern(option.text),))
    if key == "format":
        return _format(field, option.text)
    if key == "uniqueItems" and option.value is True:
        return UniqueItems()
    if key in _ENFORCED:
        raise CannotRun(f"{key} cannot be {option.text or 'that'}")
    if key not in _UNENFORCED and (fix := mistaken_key(key, [*_ENFORCED, *_UNENFORCED, "required", "defaultTimezone"])):
        raise CannotRun(fix)
    unknown = f"Lakepact does not know what {key!r} asks for here{did_you_mean(key, _ENFORCED)}"
    raise NotEnforced(_UNENFORCED.get(key, unknown))


def _bound(field: Field, comparison: Comparison, option: Node) -> Bound:
    if option.value is True:
        raise CannotRun("it makes a bound strict, and there is no bound beside it")
    if field.logical_type in TEMPORAL_TYPES:
        if (read_time if field.logical_type == "time" else read_moment)(option.text) is None:
            raise CannotRun(f"{option.text!r} is not ISO 8601, which a bound is whatever the column's format")
    elif option.number is None and (field.logical_type or read_moment(option.text) is None):
        raise CannotRun(f"{option.text!r} is not a number")
    return Bound(comparison, option.text)


def _format(field: Field, name: str) -> Constraint:
    if isinstance(field.date_format, str):
        raise CannotRun(field.date_format)
    if field.logical_type in ("string", None) and name.lower() in string_formats.NAMES:
        return string_formats.string_format(name.lower())
    if field.logical_type == "integer" and re.fullmatch("[iu](8|16|32|64|128)", name):
        size = 2 ** int(name[1:])
        lowest = -size // 2 if name[0] == "i" else 0
        return AllOf((Bound(">=", str(lowest)), Bound("<=", str(lowest + size - 1))))
    known = f"{listed(string_formats.NAMES)} on strings, and i8 to u128 on integers"
    if name.lower() in string_formats.NAMES:
        raise CannotRun(f"the format {name!r} needs a string, and {field.path} is of type {field.logical_type}")
    if name.lower() not in _OTHER_FORMATS and (near := near_miss(name, string_formats.NAMES)):
        raise CannotRun(f"the format {name!r} has no check; did you mean {near!r}?")
    raise NotEnforced(f"the format {name!r} has no check; those that do are {known}")
