"""An Iceberg table's schema and commits, from its metadata file. That costs no query."""

import gzip
import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.types import ColumnType, array_of, map_of, parse_type
from lakepact.sources.files.opening import GZIP
from lakepact.sources.glue.client import Lake
from lakepact.sql.builder import Sql, identifier, select, sql
from lakepact.sql.commits import Commit, CommitLog

# Changes of type that a cast repeats exactly.
_WIDENINGS = {("integer", "bigint"), ("real", "double"), ("decimal", "decimal")}
_REMOVED_ROWS = ("deleted-records", "added-position-deletes", "added-equality-deletes")
_REMOVING_FILES = ("deleted-data-files", "added-delete-files")


@dataclass(frozen=True)
class IcebergState:
    """The table at one snapshot."""

    metadata: Json
    snapshot: Json | None  # None before its first commit
    schema: Json

    @staticmethod
    def read(
        lake: Lake, location: str, *, requested: Collection[int] = (), pinned: int | None = None
    ) -> "IcebergState":
        raw = lake.read(location)
        try:
            metadata = json.loads(gzip.decompress(raw) if raw.startswith(GZIP) else raw)
            state = IcebergState.of(metadata, requested=requested, pinned=pinned)
            _ = state.columns, state.arrivals, state.partition_columns
        except (ValueError, KeyError, TypeError, AttributeError, OSError, EOFError):
            raise CannotVerify(f"{location} is not Iceberg metadata that can be read") from None
        return state

    @staticmethod
    def of(metadata: Json, *, requested: Collection[int] = (), pinned: int | None = None) -> "IcebergState":
        """A snapshot that was asked for comes with its own columns; one that was pinned, with today's."""
        snapshots = {commit["snapshot-id"]: commit for commit in metadata.get("snapshots", ())}
        older = next((snapshots[wanted] for wanted in requested if wanted in snapshots), None)
        snapshot = older or snapshots.get(pinned) or snapshots.get(metadata.get("current-snapshot-id"))
        return IcebergState(metadata, snapshot, _schema_of(metadata, older))

    @property
    def snapshot_id(self) -> int | None:
        return self.snapshot["snapshot-id"] if self.snapshot else None

    @property
    def columns(self) -> ColumnType:
        return _type(self.schema)

    @property
    def specs(self) -> dict[int, list[Json]]:
        """The fields of each way in which it has been partitioned."""
        listed = self.metadata.get("partition-specs") or [{"fields": self.metadata.get("partition-spec", [])}]
        return {spec.get("spec-id", 0): spec["fields"] for spec in listed}

    @property
    def partition_columns(self) -> tuple[str, ...]:
        columns = (self.column_with(field.get("source-id")) for fields in self.specs.values() for field in fields)
        return tuple(column[0] for column in columns if column)

    def column_with(self, field_id: int | None) -> tuple[str, ColumnType] | None:
        found = (field for field in self.schema["fields"] if field["id"] == field_id)
        return next(((field["name"].lower(), _type(field["type"])) for field in found), None)

    @property
    def arrivals(self) -> tuple[datetime, ...]:
        return self.commits.arrivals

    @property
    def commits(self) -> CommitLog:
        snapshots = {snapshot["snapshot-id"]: snapshot for snapshot in self.metadata.get("snapshots", ())}
        commits, ancestor, oldest = [], self.snapshot, None
        while ancestor:
            at = datetime.fromtimestamp(ancestor["timestamp-ms"] / 1000, UTC)
            commits.append(Commit(ancestor["snapshot-id"], at, _brought_rows(ancestor.get("summary", {}))))
            oldest, ancestor = ancestor, snapshots.pop(ancestor.get("parent-snapshot-id"), None)
        if oldest and not _is_first(oldest):
            commits.append(Commit(None, commits[-1].at, "maybe"))
        table_id = str(self.metadata.get("table-uuid") or self.metadata.get("location"))
        parent = oldest.get("parent-snapshot-id") if oldest else None
        return CommitLog(table_id, int(self.metadata.get("format-version", 1)), tuple(commits), parent)

    def pinned(self, table: Sql) -> Sql | None:
        """A pinned query sees the columns of its snapshot, so later changes to them are made again, if they can be."""
        if self.snapshot_id is None:
            return None
        relation, then = (
            sql("{} FOR VERSION AS OF {}", table, self.snapshot_id),
            _schema_of(self.metadata, self.snapshot),
        )
        if then["fields"] == self.schema["fields"]:
            return relation
        by_id = {field["id"]: field for field in then["fields"]}
        columns = [_as_now(by_id.get(field["id"]), field) for field in self.schema["fields"]]
        return sql("({})", select(filter(None, columns), relation)) if all(columns) else None


def _brought_rows(summary: Json) -> Literal["yes", "no", "maybe"]:
    """Deleting or updating rows writes rows too, so an overwrite is surely a load only if the table grew."""
    if summary.get("operation") in ("replace", "delete"):
        return "no"
    if "added-records" not in summary:  # writers leave out a count of 0, and may leave out all counts
        return "no" if "total-records" in summary else "maybe"
    if not (added := int(summary["added-records"])):
        return "no"
    if summary.get("operation") == "append":
        return "yes"
    removed = sum(int(summary.get(count, 0)) for count in _REMOVED_ROWS)
    may_have_removed = "total-records" not in summary or any(int(summary.get(count, 0)) for count in _REMOVING_FILES)
    return "yes" if added > removed and (removed or not may_have_removed) else "maybe"


def _is_first(snapshot: Json) -> bool:
    """Some writers drop the id of a parent that has expired, so its absence alone proves nothing."""
    summary = snapshot.get("summary", {})
    return (
        snapshot.get("parent-snapshot-id") in (None, -1)
        and snapshot.get("sequence-number", 0) <= 1
        and summary.get("operation") not in ("replace", "delete")
        and int(summary.get("total-records", 0)) <= int(summary.get("added-records", 0))
    )


def _as_now(then: Json | None, now: Json) -> Sql | None:
    name, of = identifier(now["name"]), _type(now["type"])
    if then and then["type"] == now["type"]:
        return sql("{} AS {}", identifier(then["name"]), name)
    is_cast = (_type(then["type"]).kind, of.kind) in _WIDENINGS if then else "initial-default" not in now
    if not is_cast or not of.is_of_the_lake or "timestamptz" in str(of):
        return None
    return sql(
        "CAST({} AS {}) AS {}", identifier(then["name"]) if then else sql("NULL"), TrinoDialect().type_name(of), name
    )


def _schema_of(metadata: Json, snapshot: Json | None) -> Json:
    schemas: dict[int, Json] = {
        schema.get("schema-id", 0): schema for schema in metadata.get("schemas") or [metadata["schema"]]
    }
    current = schemas[metadata.get("current-schema-id", 0)]
    return schemas.get(snapshot.get("schema-id", -1), current) if snapshot else current


def _type(of: Json | str) -> ColumnType:
    if isinstance(of, str):
        return parse_type("binary" if of.startswith("fixed") else of)
    if of["type"] == "list":
        return array_of(_type(of["element"]))
    if of["type"] == "map":
        return map_of(_type(of["key"]), _type(of["value"]))
    return ColumnType("struct", parts=tuple((field["name"], _type(field["type"])) for field in of["fields"]))
