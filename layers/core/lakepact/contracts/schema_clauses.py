"""The clauses that an object's and a property's own keywords state."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial

from lakepact.checks import metrics
from lakepact.checks.check import NONE_ALLOWED, SEVERITIES, Check, Severity, Threshold, severity_of
from lakepact.checks.constraints import AcceptedValues, Constraint, NotNull, literals
from lakepact.checks.metrics import Metric
from lakepact.contracts.ledger import Clause, Ledger, Precedence
from lakepact.contracts.near_misses import mistaken_type
from lakepact.contracts.type_options import constraint_of
from lakepact.documents.node import Node
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.settings import is_timezone
from lakepact.words import listed

_DESCRIPTIVE = {"id", "description", "businessName", "deprecated", "synonyms", "authoritativeDefinitions", "tags"}
_DESCRIPTIVE |= {"physicalName"}
_OBJECT_DESCRIPTIVE = _DESCRIPTIVE | {"logicalType", "physicalType", "dataGranularityDescription", "context"}
_PROPERTY_DESCRIPTIVE = _DESCRIPTIVE | {"primaryKeyPosition", "semanticType", "partitioned", "partitionKeyPosition"}
_PROPERTY_DESCRIPTIVE |= {"classification", "encryptedName", "examples", "criticalDataElement"}
_PROPERTY_DESCRIPTIVE |= {"transformSourceObjects", "transformLogic", "transformDescription"}
_OBJECT_READ = {"name", "properties", "relationships", "quality", "customProperties"}
_FLAGS = ("required", "unique", "primaryKey")
_PROPERTY_READ = _OBJECT_READ | {"logicalType", "physicalType", "logicalTypeOptions", "enum", "items", "map", *_FLAGS}

_V30_STRICTNESS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_DESCRIPTIVE_OPTIONS = ("distanceMetric", "embeddingModel", "embeddingModelVersion", "defaultTimezone")


def add_schema_clauses(of: SchemaObject, ledger: Ledger, *, is_emptiness_settled: bool) -> None:
    severity = severity_of(of.settings.text("severity"))

    def add(key: str, check: Check, precedence: Precedence = Precedence.SCHEMA) -> None:
        ledger.enforce(f"{of.name}:{key}", of.node, of, check, precedence)

    add("present", Check(metrics.TablePresent(), f"{of.name} can be read", "completeness", ()))
    if not is_emptiness_settled and not of.settings.flag("allowEmpty"):
        some = (Threshold(">", (Fraction(0),)),)
        add("notEmpty", Check(metrics.RowCount(), f"{of.name} has rows", "completeness", some, severity))
    extra = of.settings.text("extraColumns", "warn")
    thresholds = () if extra == "allow" else NONE_ALLOWED
    promise = f"{of.name} {'may have' if extra == 'allow' else 'has no'} undeclared columns"
    add("columns", Check(metrics.UndeclaredColumns(), promise, "conformity", thresholds, severity_of(extra)))
    add("rows", Check(metrics.MalformedLines(), "every line is a whole row", "conformity", severity=severity))
    promise = "every file is in a registered partition"
    add("partitions", Check(metrics.UnregisteredPartitions(), promise, "coverage", severity=severity), Precedence.OTHER)
    if of.key:
        _add_primary_key(of, ledger)
    ledger.rest(of.name, of.node, read=_OBJECT_READ, descriptive=_OBJECT_DESCRIPTIVE)
    ledger.custom_properties(of.name, of.node, "object")
    for field in of.walk():
        _FieldClauses(field, of, ledger).add_all()


def settled_objects(clauses: Iterable[Clause]) -> set[SchemaObject]:
    """The objects whose own row-count rules say whether they may be empty, and so need no `notEmpty`."""
    own = (clause for clause in clauses if not clause.added and clause.enforcement != "disabled")
    return {clause.object for clause in own if clause.object and clause.check and _settles(clause.check)}


def _settles(check: Check) -> bool:
    if check.metric != metrics.RowCount() or check.where or check.group_by:
        return False
    if broken := [threshold for threshold in check.thresholds if not threshold.holds(Fraction(0))]:
        return any((threshold.severity or check.severity) != "warn" for threshold in broken)
    return any(0 in threshold.values for threshold in check.thresholds)


def severity_for(field: Field) -> Severity:
    return severity_of(field.settings.value_severity)


def _add_primary_key(of: SchemaObject, ledger: Ledger) -> None:
    names = listed(field.path for field in of.key)
    check = Check(
        metrics.Duplicates(tuple(of.key), nulls_offend=True),
        f"{names if len(of.key) == 1 else f'({names})'} is unique and never null",
        "uniqueness",
        severity=max(map(severity_for, of.key), key=SEVERITIES.index),
    )
    first, *others = [field.node.get("primaryKey") for field in of.key]
    ledger.enforce(f"{of.name}:primaryKey", first, of, check, covers=others)


class _FieldClauses:
    def __init__(self, field: Field, of: SchemaObject, ledger: Ledger) -> None:
        self._field, self._object, self._ledger = field, of, ledger
        self._node, self._options = field.node, field.node.get("logicalTypeOptions")
        self._scope = of.scope_of(field)

    def add_all(self) -> None:
        field, node = self._field, self._node
        if field.role == "member":
            self._add("present", node, metrics.ColumnPresent(field), "exists", "completeness")
        elif "name" in node.members:
            self._ledger.metadata(f"{self._scope}:name", node.get("name"))
        elif not node.members:
            self._ledger.metadata(f"{self._scope}:{field.role}", node)
        self._add_type()
        self._add_flags()
        if "enum" in node.members:
            values = [item.get("value") if item.members else item for item in node.get("enum").items]
            self._ledger.enforce(
                f"{self._scope}:enum", node.get("enum"), self._object, self._of(AcceptedValues(literals(values)))
            )
        for key, option in self._options.members.items():
            self._add_option(key, option)
        self._ledger.rest(self._scope, node, read=_PROPERTY_READ, descriptive=_PROPERTY_DESCRIPTIVE)
        self._ledger.custom_properties(self._scope, node, "property")
        self._refuse_conflicts()

    def _add(self, key: str, node: Node, metric: Metric, promise: str, dimension: str, *covers: Node) -> None:
        field = self._field
        stored, logical = field.physical_type, field.logical_type
        is_structure = key == "present" or (key == "type" and stored and (not logical or stored.belongs_to(logical)))
        severity = severity_of(field.settings.text("severity")) if is_structure else severity_for(field)
        check = Check(metric, f"{field.path} {promise}", dimension, severity=severity)
        self._ledger.enforce(f"{self._scope}:{key}", node, self._object, check, covers=covers)

    def _of(self, constraint: Constraint) -> Check:
        metric, promise = metrics.Offenders(self._field, constraint), f"{self._field.path} {constraint}"
        return Check(metric, promise, "conformity", severity=severity_for(self._field))

    def _add_type(self) -> None:
        field, physical = self._field, self._node.get("physicalType")
        if physical.text and not field.physical_type and (fix := mistaken_type(physical.text)):
            self._ledger.unverified(f"{self._scope}:physicalType", physical, fix)
        elif physical.text and not field.physical_type:
            reason = f"{physical.text} is not a type of the lake, so it is not compared"
            self._ledger.not_enforced(f"{self._scope}:physicalType", physical, reason)
        declared = {
            self._node.get("logicalType"): field.logical_type,
            physical: field.physical_type and f"stored as {physical.text}",
            self._options.get("format"): self._has_usable_format and f"written as {self._options.get('format').text}",
        }
        if stated := {node: words for node, words in declared.items() if words}:
            first, *others = stated
            promise = f"is {'of type ' * bool(field.logical_type)}{', '.join(map(str, stated.values()))}"
            self._add("type", first, metrics.OfDeclaredType(field), promise, "conformity", *others)

    @property
    def _has_usable_format(self) -> bool:
        return not isinstance(self._field.date_format, str | None)

    def _add_flags(self) -> None:
        field = self._field
        flags = {key: self._node.get(key) for key in _FLAGS if key in self._node.members}
        for key, flag in flags.items():
            if flag.value is not True:
                self._ledger.metadata(f"{self._scope}:{key}", flag)
        stated = {key: flag for key, flag in flags.items() if flag.value is True}
        names = field.parent.node.get("logicalTypeOptions").get("required").items if field.parent else []
        requiring = [stated["required"]] if "required" in stated else []
        if requiring := requiring + [name for name in names if name.text == field.name]:
            metric = metrics.Offenders(field, NotNull())
            self._add("required", requiring[0], metric, "is never null", "completeness", *requiring[1:])
        if "unique" in stated:
            self._add("unique", stated["unique"], metrics.Duplicates((field,)), "is unique", "uniqueness")
        if "primaryKey" in stated and field.is_repeated:
            reason = "a row holds many of these values, so they cannot be its key; use `unique` and `required`"
            self._ledger.unverified(f"{self._scope}:primaryKey", stated["primaryKey"], reason)

    def _add_option(self, key: str, option: Node) -> None:
        clause_id = f"{self._scope}:{key}"
        bound = next((name for name, strict in _V30_STRICTNESS.items() if strict == key), "")
        is_part_of_another = (
            key == "required"
            or (key == "format" and self._has_usable_format)
            or (option.value is True and bound in self._options.members)
        )
        if key in _DESCRIPTIVE_OPTIONS or (option.value is False and key != "timezone"):
            self._ledger.metadata(clause_id, option)
        elif not is_part_of_another:
            strictness = self._options.get(_V30_STRICTNESS.get(key, ""))
            covers = [strictness] if strictness.value is True else []
            build = partial(self._option_check, _V30_STRICTNESS[key] if covers else key, option)
            self._ledger.enforce(clause_id, option, self._object, build, covers=covers)

    def _option_check(self, key: str, option: Node) -> Check:
        return self._of(constraint_of(self._field, key, option))

    def _refuse_conflicts(self) -> None:
        field, settings = self._field, self._field.settings
        if not is_timezone(field.timezone):
            message = f"{field.timezone!r} is not a time zone; name one such as Europe/Oslo or UTC"
            self._ledger.diagnostics.append(self._options.get("defaultTimezone").remark(message))
        if settings.text("thousandsSeparator") == settings.text("decimalSeparator", "."):
            message = "the thousands separator is also the decimal separator; set lakepact.decimalSeparator to another"
            self._ledger.diagnostics.append(settings.values["thousandsSeparator"].remark(message))
