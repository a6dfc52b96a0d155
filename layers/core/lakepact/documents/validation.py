"""Validate a document against a standard, and say what is wrong in words that let its author fix it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import ValidationError

from lakepact.documents.node import Node
from lakepact.documents.standard import Standard
from lakepact.errors import Diagnostic
from lakepact.words import did_you_mean, listed, shortened

MAX_ERRORS = 200

_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map",
    "null": "nothing",
}
_LIMIT_WORDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "minItems": "must have at least {} entries",
    "maxItems": "must have at most {} entries",
    "minProperties": "must have at least {} entries",
    "uniqueItems": "must not hold the same entry twice",
}
# Words from other formats, and what ODCS calls the same thing.
_ODCS_NAMES = {
    "fields": "properties",
    "columns": "properties",
    "models": "schema",
    "type": "logicalType",
    "nullable": "required",
    "owner": "team",
    "title": "name",
    "sla": "slaProperties",
    "int": "integer",
    "long": "integer",
    "bigint": "integer",
    "double": "number",
    "float": "number",
    "decimal": "number",
    "text": "string",
    "varchar": "string",
    "datetime": "timestamp",
    "struct": "object",
    "serviceLevel": "slaProperties",
    "contacts": "support",
    "links": "authoritativeDefinitions",
    "filesystem": "local",
}
_SCOPE_KEYS = ("where", "groupBy")
_RIGHT_PLACES = {
    "quality": "on an object under `schema`, or on one of its properties",
    "primaryKey": "on each property of the key, as `primaryKey: true`",
    **dict.fromkeys(_SCOPE_KEYS, "in a metric's `arguments`, or in the `implementation` of a lakepact rule"),
    "info": "at the top level, taken apart into `name`, `version`, `status` and `description`",
    **dict.fromkeys(
        ["minimum", "maximum", "minLength", "maxLength", "pattern", "format", "multipleOf", "minItems", "maxItems"],
        "under logicalTypeOptions, beside a logicalType that takes it",
    ),
}


def validate(root: Node, standard: Standard) -> list[Diagnostic]:
    """Every error, by line. An unquoted scalar where the standard expects text becomes that text, in place."""
    errors = standard.errors(root.plain())
    if unquoted := list(_unquoted_text(root, errors)):
        for node in unquoted:
            node.value = node.text
        errors = standard.errors(root.plain())
    explained = (diagnostic for error in errors for diagnostic in _explain(root, error, standard))
    found: dict[Diagnostic, None] = {}
    for diagnostic in explained:  # lazily, since looking for each one's likely fix is slow
        if len(found) == MAX_ERRORS:
            return [*_by_line(found), Diagnostic(f"there are more errors than these {MAX_ERRORS}")]
        found[diagnostic] = None
    return _by_line(found)


def _by_line(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=lambda diagnostic: diagnostic.line or 0)


def _unquoted_text(root: Node, errors: Iterable[ValidationError]) -> Iterator[Node]:
    for error in errors:
        yield from _unquoted_text(root, error.context or ())
        wants_text = error.validator == "type" and "string" in _as_list(error.validator_value)
        if wants_text and isinstance(error.instance, int | float) and not _untyped_options(root, error):
            yield root.at(error.absolute_path)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _untyped_options(root: Node, error: ValidationError) -> Node | None:
    """Without a logicalType, the schema applies the rules of every type to the options at once."""
    path = list(error.absolute_path)
    if "logicalTypeOptions" in path:
        owner = root.at(path[: path.index("logicalTypeOptions")])
        if "logicalType" not in owner.members:
            return owner.get("logicalTypeOptions")
    return None


def _explain(root: Node, error: ValidationError, standard: Standard) -> Iterator[Diagnostic]:
    node = root.at(error.absolute_path)
    if options := _untyped_options(root, error):
        yield options.remark("logicalTypeOptions needs a logicalType beside it")
    elif error.validator in ("additionalProperties", "unevaluatedProperties"):
        yield from _unknown_keys(node, error, standard)
    elif error.validator in ("oneOf", "anyOf"):
        yield from _alternatives(root, error, standard)
    else:
        yield node.remark(_message(node, error))


def _message(node: Node, error: ValidationError) -> str:
    wanted: Any = error.validator_value
    match error.validator:
        case "required":
            return f"{error.message!r} is missing"
        case "type":
            return _wrong_type(node, _as_list(wanted))
        case "enum" | "const":
            allowed = [str(value) for value in _as_list(wanted)]
            return f"{_shown(node)} is not one of {listed(allowed, 50)}{_suggestion(node.text, allowed)}"
        case "pattern":
            return f"{error.instance!r} does not have the form {wanted}"
        case "not" if "required" in wanted:
            return f"{listed(map(repr, wanted['required']))} is not allowed here"
        case keyword if keyword in _LIMIT_WORDS:
            return _LIMIT_WORDS[str(keyword)].format(wanted)
    return shortened(error.message, 200)


def _wrong_type(node: Node, types: Iterable[str]) -> str:
    wanted = list(dict.fromkeys(types))
    fix = ""
    if isinstance(node.value, str) and node.spelling is None and {"number", "integer", "boolean"} & set(wanted):
        fix = "; remove the quotes" if node.number is not None or node.text in ("true", "false") else ""
    elif node.pointer == "/description":
        fix = "; put the text under `purpose`"
    elif node.pointer.endswith("/customProperties"):
        fix = "; write each as `- {property: NAME, value: VALUE}`"
    elif "array" in wanted and node.value is not None:
        fix = "; start each entry with a dash, or put them in [ ]"
    elif node.value is None:
        fix = "; give it a value or remove the key"
    return f"expected {' or '.join(_TYPE_WORDS[kind] for kind in wanted)}, found {_shown(node)}{fix}"


def _shown(node: Node) -> str:
    if not node.is_scalar:
        return "a list" if isinstance(node.value, list) else "a map"
    return "nothing" if node.value is None else shortened(json.dumps(node.value, ensure_ascii=False))


def _suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    return did_you_mean(_ODCS_NAMES[word] if _ODCS_NAMES.get(word) in known else word, known)


def _unknown_keys(node: Node, error: ValidationError, standard: Standard) -> Iterator[Diagnostic]:
    schema: Any = error.schema
    known = standard.keys_of(schema, error.instance)
    elsewhere, unused = standard.keys_of(schema) - known, known - node.members.keys()
    for key in [key for key in node.members if key not in known]:
        if key == "arguments" and node.get("type").text == "sql" and node.get(key).members.keys() & {*_SCOPE_KEYS}:
            fix = "; for `where` or `groupBy`, put them with the query in the `implementation` of a lakepact rule"
        elif key in elsewhere:
            deciders = [f"{name}: {node.get(name).text}" for name in ("type", "logicalType") if name in node.members]
            fix = f" with {deciders[0]}" if deciders else " without a `type` or a `metric` that takes it"
            fix += "; remove it, or move it under customProperties" if deciders else ""
        elif suggestion := _suggestion(key, unused):
            fix = suggestion
        elif key in _RIGHT_PLACES:
            fix = f"; it belongs {_RIGHT_PLACES[key]}"
        elif "customProperties" in known:
            fix = "; keys of your own go under customProperties"
        else:
            fix = f"; the keys here are {listed(sorted(known), 20)}"
        yield node.get(key).remark(f"{key!r} is not allowed here{fix}")


def _alternatives(root: Node, error: ValidationError, standard: Standard) -> Iterator[Diagnostic]:
    """Explain the one alternative that the author most likely meant."""
    node = root.at(error.absolute_path)
    branches: Any = error.validator_value
    choices = [key for branch in branches for key in branch.get("required", ())]
    chosen = [key for key in choices if key in node.members]
    if len(choices) == len(branches) and len(chosen) != 1:
        problem = f"has {listed(chosen)} but takes only" if chosen else "needs"
        yield node.remark(f"this {problem} one of {listed(choices)}")
        return
    failures: dict[Any, list[ValidationError]] = {}
    for cause in error.context or ():
        failures.setdefault(cause.relative_schema_path[0], []).append(cause)
    plausible = [errors for errors in failures.values() if not any(map(_rules_out_branch, errors))]
    if plausible:
        for cause in min(plausible, key=len):
            yield from _explain(root, cause, standard)
    elif types := [kind for failure in error.context or () if failure.validator == "type" for kind in _types(failure)]:
        yield node.remark(_wrong_type(node, types))
    else:
        yield node.remark(f"{_shown(node)} has none of the forms that the standard allows here")


def _types(error: ValidationError) -> list[str]:
    return _as_list(error.validator_value)


def _rules_out_branch(error: ValidationError) -> bool:
    parent: Any = error.parent
    is_choice = error.validator == "required" and all("required" in branch for branch in parent.validator_value)
    return not error.relative_path and (error.validator == "type" or is_choice)
