"""Writes dashboard/types.js from the schemas of the files that the dashboard reads. Run it with `make schemas`."""

import json
from collections.abc import Iterator
from pathlib import Path

from lakepact.formats import Json

ROOT = Path(__file__).parents[1]
TYPES_FILE = ROOT / "dashboard" / "types.js"
READ_BY_DASHBOARD = ("index", "compliance", "history", "graph", "backtest")

_HEADER = "// Generated from schemas/ by `make schemas`. Do not edit.\n"
_SIMPLE = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}


def generated() -> str:
    records: dict[str, Json] = {}
    for file in READ_BY_DASHBOARD:
        schema = json.loads((ROOT / "schemas" / f"{file}.schema.json").read_text())
        own = {file: schema} if "properties" in schema else {}
        for name, record in (own | schema.get("$defs", {})).items():
            if records.setdefault(name, record) != record:
                raise TypeError(f"two records that the dashboard reads are named {_type_name(name)}; rename one")
    typedefs = ("\n".join(_typedef(name, record)) + "\n" for name, record in records.items())
    return "\n".join([_HEADER, *typedefs, "export {};\n"])


def _typedef(name: str, record: Json) -> Iterator[str]:
    yield "/**"
    yield f" * @typedef {{object}} {_type_name(name)}"
    for key, schema in record["properties"].items():
        yield f" * @property {{{_type(schema)}}} {key if key in record['required'] else f'[{key}]'}"
    yield " */"


def _type_name(name: str) -> str:
    return name.title().replace("_", "")


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": reference}:
            return _type_name(reference.rpartition("/")[2])
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": members}:
            return " | ".join(map(_type, members))
        case {"type": [*names]}:
            return " | ".join(_type(schema | {"type": name}) for name in names)
        case {"type": "array", "items": items}:
            return f"({_type(items)})[]" if " | " in _type(items) else f"{_type(items)}[]"
        case {"type": "object", "additionalProperties": dict(values)}:
            return f"Record<string, {_type(values)}>"
    return _SIMPLE[schema["type"]]


if __name__ == "__main__":
    TYPES_FILE.write_text(generated())
