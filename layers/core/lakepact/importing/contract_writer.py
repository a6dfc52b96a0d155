"""Write a table as an ODCS contract, with a standard clause wherever one says what an assertion does."""

from collections import defaultdict
from collections.abc import Collection

from lakepact.contracts.legacy.forms import as_properties
from lakepact.contracts.other_tools.assertions import Assertion, Reference
from lakepact.documents.document import ODCS_VERSIONS
from lakepact.formats import Json
from lakepact.importing.column_types import odcs_types
from lakepact.importing.queries import laid_out
from lakepact.importing.tables import Column, Import, Table, Test, slug, unused

_PERSONAL = ("pii", "contains_pii", "is_pii", "sensitive", "is_sensitive")  # as teams mark a column in `meta` or `tags`
_TYPES_OF_OPTIONS = dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], ("integer", "number"))
_QUERIES = ("query", "failedRows")
_FLAGS = {"nullValues": "required", "duplicateValues": "unique"}
_SCHEMA_KEYS = ("present", "type", "required", "unique", "enum", "columns", "rows", "primaryKey", "tags", "id")
_ORDER = ["id", "name", "physicalName", "description", "logicalType", "physicalType", "classification", "primaryKey"]
_ORDER += ["primaryKeyPosition", "required", "unique", "logicalTypeOptions", "enum", "tags", "customProperties"]
_ORDER += ["properties", "relationships", "quality"]

Ids = dict[Table, dict[str, str]]


def ids_for_relationships(imported: Import) -> Ids:
    """Declares each column that a relationship refers to, and gives it the id by which it does so."""
    ids: Ids = defaultdict(dict)
    for table in imported.tables.values():
        for reference in (part.reference for test in table.tests for part in test.assertions if part.reference):
            ends = [(imported.tables[reference.table], name) for name in reference.target_columns]
            ends += [(table, name) for name in reference.columns if len(reference.columns) > 1]
            for holder, name in [(holder, holder.column(name).name) for holder, name in ends]:
                others = (holder.columns.keys() | ids[holder].values()) - {name.lower()}
                ids[holder].setdefault(name.lower(), unused(slug(name), others))
    return ids


class ContractWriter:
    def __init__(self, table: Table, imported: Import, ids: Ids) -> None:
        self._table, self._imported, self._ids = table, imported, ids
        self._properties = {key: self._declared(column) for key, column in table.columns.items()}
        self._object: Json = {"name": table.name, "id": slug(table.name) if ids[table] else None}
        self._service_levels: list[Json] = []
        self._keys: dict[str, set[str]] = defaultdict(lambda: {*_SCHEMA_KEYS, *_TYPES_OF_OPTIONS})
        self.clauses = {test: self._add(test) for test in table.tests}

    def document(self, version: str) -> Json:
        table = self._table
        # Neither tool minds an empty table, a column that it was not told of, or a time in the future.
        settings = {"lakepact.allowEmpty": True, "lakepact.extraColumns": "fail" if table.is_exact else "allow"}
        if any(part.form.get("freshness") for test in table.tests for part in test.assertions):
            settings["lakepact.futureIsFresh"] = True
        described = {
            "physicalName": table.physical_name if table.physical_name != table.name else None,
            "properties": [*map(_tidied, self._properties.values())],
        }
        document = {
            "apiVersion": f"v{ODCS_VERSIONS[-1]}",
            "kind": "DataContract",
            "id": table.id,
            "name": table.name,
            "version": version,
            "status": "active",
            "description": table.description and {"purpose": table.description},
            "team": table.team,
            "tags": table.tags,
            "servers": table.database and [{"server": "athena", "type": "athena", "schema": table.database}],
            "schema": [_tidied(self._object | described)],
            "slaProperties": self._service_levels,
            "customProperties": as_properties(settings | self._of_the_tool(meta=table.meta)),
        }
        return {key: value for key, value in document.items() if value}

    def _of_the_tool(self, **values: object) -> Json:
        return {f"{self._imported.tool}.{key}": value for key, value in values.items() if value}

    def _declared(self, column: Column) -> Json:
        types = odcs_types(column.data_type, is_exact=self._table.is_exact) if column.data_type else {}
        is_said = "physicalType" in types or column.data_type.lower() in (types.get("logicalType"), "varchar", "text")
        is_personal = any(column.meta.get(word) or word in map(str.lower, column.tags) for word in _PERSONAL)
        return types | {
            "id": self._ids[self._table].get(column.name.lower()),
            "name": column.name,
            "description": column.description,
            "classification": "pii" if is_personal else None,
            "tags": column.tags,
            "customProperties": as_properties(
                self._of_the_tool(data_type=None if is_said else column.data_type, meta=column.meta)
            ),
        }

    def _holder(self, column: str | None) -> tuple[Json, str]:
        """The property or the object, and what the ids of its clauses start with."""
        if column is None:
            return self._object, self._table.name
        found = self._properties.setdefault(column.lower(), {"name": column})
        return found, f"{self._table.name}.{found['name']}"

    def _new_id(self, scope: str, key: str) -> str:
        self._keys[scope].add(key := unused(key, self._keys[scope]))
        return key

    def _add(self, test: Test) -> list[str]:
        if test.reason is not None:
            implementation = {"notEnforced": test.reason, self._imported.tool: test.written}
            self._add_rule(test, slug(test.key), None, _ours(implementation))
            return []
        has_errors = any(part.severity == "error" for part in test.assertions)
        keys = [slug(test.key) + "-warn" * (has_errors and part.severity == "warning") for part in test.assertions]
        return [
            clause for part, key in zip(test.assertions, keys, strict=True) for clause in self._state(test, part, key)
        ]

    def _state(self, test: Test, part: Assertion, key: str) -> list[str]:
        if part.reference:
            return [self._add_relationship(part, part.reference, key)]
        if "freshness" in part.form and not part.where and part.operator.keys() == {"mustBeLessOrEqualTo"}:
            return [self._add_latency(part, key)]
        is_plain = part.allows_none and part.severity == "error" and not part.where
        if is_plain and (clauses := self._add_keywords(part, keeps_description=bool(test.description))):
            return clauses
        for name in [
            *part.form.get("arguments", {}).get("properties", []),
            *filter(None, [part.form.get("freshness")]),
        ]:
            self._holder(name)
        severity = {"severity": "warning"} if part.severity == "warning" else {}
        return [self._add_rule(test, key, part.column, severity | _rule(part))]

    def _add_rule(self, test: Test, key: str, column: str | None, body: Json) -> str:
        holder, scope = self._holder(column)
        key = self._new_id(scope, key)
        holder.setdefault("quality", []).append({"id": key} | _tidied({"description": test.description}) | body)
        return f"{scope}:{key}"

    def _add_keywords(self, part: Assertion, *, keeps_description: bool) -> list[str]:
        form = part.form
        if "primaryKey" in form:
            for position, name in enumerate(form["primaryKey"], 1):
                self._holder(name)[0].update(primaryKey=True, primaryKeyPosition=position)
            return [f"{self._table.name}:primaryKey"]
        if form.get("columns", {}).keys() == {"required"}:
            return [f"{self._holder(name)[1]}:present" for name in form["columns"]["required"]]
        if part.column is None or keeps_description or "unit" in form:
            return []
        holder, scope = self._holder(part.column)
        arguments = form.get("arguments", {})
        keywords: Json = {_FLAGS[form["metric"]]: True} if form.get("metric") in _FLAGS else {}
        keywords |= (
            {"enum": [{"value": value} for value in arguments["validValues"]]} if "validValues" in arguments else {}
        )
        options = form.get("values") or ({"pattern": arguments["pattern"]} if "pattern" in arguments else {})
        if options and all(holder.get("logicalType") in _TYPES_OF_OPTIONS.get(key, ["string"]) for key in options):
            holder, keywords = holder.setdefault("logicalTypeOptions", {}), options
        if any(holder.get(key, value) != value for key, value in keywords.items()):
            return []  # another test has that keyword
        holder |= keywords
        return [f"{scope}:{key}" for key in keywords]

    def _add_relationship(self, part: Assertion, reference: Reference, key: str) -> str:
        is_composite = len(reference.columns) > 1
        holder, scope = self._holder(None if is_composite else reference.columns[0])
        targets = self._paths(self._imported.tables[reference.table], reference.target_columns)
        ends = (
            {"from": self._paths(self._table, reference.columns), "to": targets} if is_composite else {"to": targets[0]}
        )
        key = self._new_id(scope, key)
        holder.setdefault("relationships", []).append({"id": key} | ends | _settings(part, where=reference.where))
        return f"{scope}:{key}"

    def _paths(self, table: Table, columns: Collection[str]) -> list[str]:
        start = f"{'' if table is self._table else f'{table.file}#'}/schema/{slug(table.name)}"
        return [f"{start}/properties/{self._ids[table][name.lower()]}" for name in columns]

    def _add_latency(self, part: Assertion, key: str) -> str:
        key, hours = self._new_id("sla", key), part.operator["mustBeLessOrEqualTo"]
        level = {"id": key, "property": "latency", "value": hours, "unit": "h"}
        self._service_levels.append(level | {"element": self._holder(part.form["freshness"])[1]} | _settings(part))
        return f"sla:{key}"


def _settings(part: Assertion, where: str | None = None) -> Json:
    settings = {"lakepact.severity": "warning" if part.severity == "warning" else None, "lakepact.where": where}
    return _tidied({"customProperties": as_properties({key: value for key, value in settings.items() if value})})


def _rule(part: Assertion) -> Json:
    body: Json = {key: laid_out(value) if key in _QUERIES else value for key, value in part.implementation.items()}
    if "query" in body:
        return {"type": "sql"} | body
    if "metric" not in body:
        return _ours(body)
    arguments = body.pop("arguments", {}) | ({"where": body.pop("where")} if "where" in body else {})
    return {"metric": body.pop("metric")} | ({"arguments": arguments} if arguments else {}) | body


def _ours(implementation: Json) -> Json:
    return {"type": "custom", "engine": "lakepact", "implementation": implementation}


def _tidied(values: Json) -> Json:
    return {key: values[key] for key in _ORDER if values.get(key)}
