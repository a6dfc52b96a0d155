"""Writes schemas/ from the typed records. Run it with `make schemas`.

- A record writes every field, so its schema requires every key that is not marked `NOT_REQUIRED`.
- A record with `omit_defaults=True` leaves out a field that has its default, so that key is optional. It is never
  null if the default is None, and always true if the default is False.
- A field whose default is `UNSET` is optional too, and may be null as well as absent.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import NODEFAULT, inspect

from lakepact.contracts.diff.records import DiffRecord
from lakepact.evidence import records as evidence
from lakepact.evidence.report_records import FrozenReport, Reproduction
from lakepact.formats import Json
from lakepact.gate.records import GateRecord, LatestPointer, Manifest
from lakepact.importing.records import ImportRecord
from lakepact.lineage.events import ResultFacet
from lakepact.monitoring import alerts, history, incidents, models, table_log
from lakepact.products.impact import ImpactRecord
from lakepact.products.records import Graph
from lakepact.pull_requests.folder_diff import FolderDiffRecord
from lakepact.results import explanations, profiles, reports, runs, watch
from lakepact.stack import receipts, timeline
from lakepact.storage.measurements import StoredState
from lakepact.watch.history import WatchHistory

FOLDER = Path(__file__).parents[1] / "schemas"
WIDTH = 120


class Published(NamedTuple):
    name: str  # of the file
    title: str
    description: str
    record: Any  # or a tuple of records, if the file is one of several


PUBLISHED = [
    # Checking
    Published("check", "check", "What check prints.", reports.CheckRecord),
    Published("explain", "explanation", "What check --explain prints.", explanations.ExplainRecord),
    Published(
        "lint",
        "lint",
        "What lint prints for one file, and what any command prints when it refuses.",
        reports.LintRecord,
    ),
    Published("run", "run", "One run of one suite, under runs/ in the results bucket.", runs.RunRecord),
    Published(
        "samples", "samples", "A run's samples by clause id, under samples/ in the results bucket.", runs.RunSamples
    ),
    Published(
        "measurements",
        "stored measurements",
        "What a run keeps for later ones. Deleting it costs only a scan.",
        StoredState,
    ),
    Published("watch-history", "watch history", "What the watch keeps of an object between runs.", WatchHistory),
    # Changes, products and evidence
    Published(
        "diff",
        "diff",
        "What diff prints: the changes between two versions of a contract, worst first; "
        "or, with --base, those of a folder.",
        (DiffRecord, FolderDiffRecord),
    ),
    Published(
        "graph",
        "product graph",
        "Data products and contracts. Edges run the way that data flows, and may form cycles.",
        Graph,
    ),
    Published("import", "import", "What import prints.", ImportRecord),
    Published("impact", "impact", "What impact prints.", ImpactRecord),
    Published("evidence", "evidence", "What evidence and evidence verify print.", evidence.EvidenceRecord),
    Published("bundle", "bundle manifest", "manifest.json of an evidence bundle.", evidence.BundleManifest),
    Published(
        "bundle-artifacts", "bundle artifacts", "artifacts.json of an evidence bundle.", evidence.BundleArtifacts
    ),
    Published("bundle-ledger", "bundle ledger", "ledger.json of an evidence bundle.", evidence.BundleLedger),
    Published("bundle-results", "bundle results", "results.json of an evidence bundle.", evidence.BundleResults),
    Published(
        "report",
        "report release",
        "A figure, with what it takes to reproduce it. `evidence report freeze` writes it.",
        FrozenReport,
    ),
    Published(
        "reproduction",
        "reproduction",
        "What `evidence report freeze` and `evidence report verify` print.",
        Reproduction,
    ),
    # The gate
    Published("gate", "gate", "What gate and run print, and keep under reports/.", GateRecord),
    Published("manifest", "manifest", "manifest.json of a release.", Manifest),
    Published(
        "latest", "latest", "latest.json, which names the release of the delivery that arrived last.", LatestPointer
    ),
    Published(
        "openlineage-facet",
        "OpenLineage facet",
        "The run facet `lakepact_result`. The rest of an event follows OpenLineage's own schemas.",
        ResultFacet,
    ),
    Published("backtest", "backtest", "What backtest prints.", watch.BacktestRecord),
    # Profiles
    Published("profile", "profile", "The shape of one table or set of files at one time.", profiles.Profile),
    Published("profiling", "profiling", "What profile prints.", profiles.ProfilingRecord),
    Published(
        "comparison", "profile comparison", "A baseline profile against a later one.", profiles.ProfileComparison
    ),
    # Monitoring
    Published(
        "compliance",
        "compliance",
        "One contract's compliance, at the href that the index gives.",
        (models.Compliance, models.WithdrawnContract),
    ),
    Published(
        "index",
        "index",
        "The contracts that a person may see, which the dashboard reads as data/index.json.",
        models.Index,
    ),
    Published(
        "history",
        "history",
        "One object's past results, in columns, oldest first. A clause's columns line up with the object's.",
        history.History,
    ),
    Published(
        "incidents",
        "incidents",
        "A contract's open incidents and its last 100 closed ones, under incidents/ in the results bucket.",
        incidents.IncidentLog,
    ),
    Published(
        "table-incidents",
        "table incidents",
        "A table's incidents and what each team was told of them, under incidents/ in the results bucket.",
        table_log.TableLog,
    ),
    Published("alert", "alert", "The detail of an Incident event.", alerts.Alert),
    Published(
        "versions",
        "versions",
        "A contract's last 50 versions, oldest first, beside its documents in the results bucket.",
        timeline.Timeline,
    ),
    # The stack
    Published(
        "receipt",
        "receipt",
        "The answer to an upload under contracts/, under receipts/ in the results bucket.",
        receipts.DocumentReceipt,
    ),
    Published(
        "answer", "answer", "The receipt of an upload of teams.yaml, or of one under triggers/.", receipts.Answer
    ),
    Published(
        "delivery",
        "delivery",
        "The receipt of an upload under deliveries/, and the detail of its event. Only an accepted one was gated.",
        receipts.DeliveryReceipt,
    ),
]

_SIMPLE: dict[type[inspect.Type], Json] = {
    inspect.AnyType: {},
    inspect.NoneType: {"type": "null"},
    inspect.BoolType: {"type": "boolean"},
    inspect.IntType: {"type": "integer"},
    inspect.FloatType: {"type": "number"},
    inspect.StrType: {"type": "string"},
    inspect.DateType: {"type": "string", "format": "date"},
}
_BOUNDS = {"ge": "minimum", "le": "maximum", "pattern": "pattern"}
_Record = inspect.StructType | inspect.DataclassType | inspect.TypedDictType


class _Builder:
    """Builds one file. Each file stands alone, so the records that it uses are repeated in its `$defs`."""

    def __init__(self) -> None:
        self.definitions: dict[str, Json] = {}
        self._classes: dict[str, type] = {}

    def schema(self, of: inspect.Type) -> Json:
        match of:
            case inspect.Metadata():
                return _annotated(self.schema(of.type), of.extra_json_schema or {})
            case inspect.StructType() | inspect.DataclassType() | inspect.TypedDictType():
                return self._reference(of)
            case inspect.UnionType():
                return _any_of([self.schema(member) for member in of.types])
            case inspect.LiteralType():
                return {"enum": [*of.values]} if len(of.values) > 1 else {"const": of.values[0]}
            case inspect.CollectionType():
                bounds = {"minItems": of.min_length, "maxItems": of.max_length}
                return {"type": "array", "items": self.schema(of.item_type), **_without_none(bounds)}
            case inspect.TupleType():
                items = [*map(self.schema, of.item_types)]
                return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
            case inspect.DictType():
                return {"type": "object", "additionalProperties": self.schema(of.value_type) or True}
        return _SIMPLE[type(of)] | _without_none({key: getattr(of, name, None) for name, key in _BOUNDS.items()})

    def record(self, of: _Record) -> Json:
        is_struct = isinstance(of, inspect.StructType)
        omits_defaults = is_struct and of.cls.__struct_config__.omit_defaults  # type: ignore[attr-defined]
        properties = {of.tag_field: {"const": of.tag}} if isinstance(of, inspect.StructType) and of.tag_field else {}
        required = [*properties]
        for field in of.fields:
            is_unset = field.default is NODEFAULT and field.default_factory is NODEFAULT
            may_be_absent = not field.required and (omits_defaults or is_unset)
            schema = self.schema(field.type)
            properties[field.encode_name] = _never(field.default, schema) if may_be_absent else schema
            if not may_be_absent and _is_required(field.type):
                required.append(field.encode_name)
        return {"type": "object", "required": required, "properties": properties}

    def _reference(self, of: _Record) -> Json:
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", of.cls.__name__).lower().strip("_")
        if name not in self._classes:
            self._classes[name] = of.cls
            self.definitions[name] = self.record(of)
        if self._classes[name] is not of.cls:
            raise TypeError(f"two records in one schema are named {of.cls.__name__}; rename one")
        return {"$ref": f"#/$defs/{name}"}


def _without_none(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _annotated(schema: Json, extra: Json) -> Json:
    """The description comes first. An `enum` that is given by hand says the type too."""
    own = {key: value for key, value in schema.items() if key != "type" or not extra.keys() & {"enum", "const"}}
    return _without_none({"description": extra.get("description")}) | own | extra


def _is_required(of: inspect.Type) -> bool:
    return not isinstance(of, inspect.Metadata) or bool((of.extra or {}).get("required", True))


def _any_of(members: list[Json]) -> Json:
    null = {"type": "null"}
    others = [member for member in members if member != null]
    if len(others) == 1 and others[0].keys() == {"enum"}:
        return {"enum": [*others[0]["enum"], None]}
    if not all(isinstance(member.get("type"), str) for member in members):
        return {"anyOf": members}
    types = [member["type"] for member in members]
    types = [name for name in types if name != "integer" or "number" not in types]
    merged = {key: value for member in members for key, value in member.items()}
    return merged | {"type": types if len(types) > 1 else types[0]}


def _never(default: object, schema: Json) -> Json:
    """The schema of a key that is left out whenever it has this default."""
    rest = {key: value for key, value in schema.items() if key not in ("type", "enum", "anyOf")}
    if default is False:
        return rest | {"const": True}
    if default is not None:
        return schema
    if "enum" in schema:
        return schema | {"enum": [value for value in schema["enum"] if value is not None]}
    if "anyOf" in schema:
        members = [member for member in schema["anyOf"] if member != {"type": "null"}]
        return rest | (members[0] if len(members) == 1 else {"anyOf": members})
    if isinstance(schema.get("type"), list):
        types = [name for name in schema["type"] if name != "null"]
        return schema | {"type": types if len(types) > 1 else types[0]}
    return schema


def _as_text(value: Any, indent: str = "", taken: int = 0) -> str:
    """Whatever fits on one line stays on one."""
    line, inner = json.dumps(value), indent + "  "
    if len(indent) + taken + len(line) < WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        lines = [f'{inner}"{key}": {_as_text(member, inner, len(key) + 4)}' for key, member in value.items()]
    elif any(isinstance(member, dict) for member in value):
        lines = [inner + _as_text(member, inner) for member in value]
    else:
        return line
    return line[0] + "\n" + ",\n".join(lines) + "\n" + indent + line[-1]


def generated(published: Published) -> str:
    builder = _Builder()
    if isinstance(published.record, tuple):
        body = {"oneOf": [builder.schema(inspect.type_info(record)) for record in published.record]}
    else:
        root = inspect.type_info(published.record)
        assert isinstance(root, _Record)
        body = builder.record(root)
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Lakepact {published.title}",
        "description": published.description,
    }
    return _as_text(header | body | ({"$defs": builder.definitions} if builder.definitions else {})) + "\n"


if __name__ == "__main__":
    for entry in PUBLISHED:
        (FOLDER / f"{entry.name}.schema.json").write_text(generated(entry))
