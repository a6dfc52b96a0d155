"""Hold what Lakepact writes to the schemas that it publishes."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]


def published(name):
    return json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())


def closed(schema):
    """Readers must allow keys that are added later, but we must not write one that the schema lacks."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "required" in schema and "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | shut


@cache
def validator(name):
    return Draft202012Validator(closed(published(name)))


def valid(name, document):
    validator(name).validate(document)
    return document
