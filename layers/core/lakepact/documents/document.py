"""Read a document: find its family and version, validate it, and fingerprint it."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import rfc8785

from lakepact.documents.node import Node
from lakepact.documents.parsing import decode, parse
from lakepact.documents.standard import standard, suite_standard
from lakepact.documents.validation import validate
from lakepact.errors import Diagnostic, Refused
from lakepact.formats import hash_of

Family = Literal["odcs", "odps", "datacontract", "custom", "unknown"]

ODCS_VERSIONS = ("3.0.0", "3.0.1", "3.0.2", "3.1.0", "3.2.0")
# From a document's version to the version of the schema that covers it.
_ODPS_SCHEMAS = {"0.9.0": "1.0.0", "1.0.0": "1.0.0", "1.1.0": "1.1.0"}
_LEGACY_SCHEMAS = {version: version for version in ("0.9.0", "0.9.1", "0.9.2", "0.9.3", "1.1.0", "1.2.0", "1.2.1")}
# Besides UTF-8, stacks hold documents that earlier releases accepted in these, with no byte order mark.
_STORED_ENCODINGS = ("windows-1252", "utf-16-le", "utf-16-be")


@dataclass
class Document:
    source: str
    raw_fingerprint: str
    root: Node | None = None  # None if the text does not parse
    family: Family = "unknown"
    declared_version: str | None = None
    read_as: str | None = None  # the version of the standard under which it is valid
    fingerprint: str | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def is_valid(self) -> bool:
        return self.read_as is not None


def read_document(raw: bytes, source: str, encoding: str = "utf-8") -> Document:
    """Never raises for bad input: the diagnostics say what is wrong."""
    document = Document(source, hash_of(raw))
    try:
        root = document.root = parse(decode(raw, encoding))
        document.family = _family(root)
        _validate(document, root)
    except Refused as refusal:
        document.diagnostics += refusal.diagnostics
    if document.root:
        document.fingerprint = hash_of(rfc8785.dumps(_canonical(document.root)))
    return document


def read_stored_document(raw: bytes, source: str, fingerprint: str) -> Document:
    """Read a document that a stack accepted earlier. The right encoding is the one that gives its fingerprint."""
    document = read_document(raw, source)
    if document.root:
        return document
    readings = (read_document(raw, source, encoding) for encoding in _STORED_ENCODINGS)
    return next((reading for reading in readings if reading.fingerprint == fingerprint), document)


def _canonical(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _canonical(member) for key, member in node.value.items()}
    if isinstance(node.value, list):
        return [_canonical(item) for item in node.value]
    if isinstance(node.value, int | float) and not isinstance(node.value, bool):
        # RFC 8785 writes numbers as doubles. One that a double would change goes in as its text, as the RFC advises.
        is_exact = abs(node.value) < 2**53 and Decimal(repr(node.value)) == node.number
        return node.value if is_exact and not re.match("[-+]?0[0-9]", node.text) else node.text
    return node.value


def _family(root: Node) -> Family:
    kind = root.get("kind").text
    if "dataContractSpecification" in root.members:
        return "datacontract"
    if kind == "DataProduct" or {"inputPorts", "outputPorts"} & root.members.keys():
        return "odps"
    if kind == "Suite":
        return "custom"
    return "odcs" if kind == "DataContract" or {"apiVersion", "schema"} <= root.members.keys() else "unknown"


def _validate(document: Document, root: Node) -> None:
    if document.family == "custom":
        document.read_as = _validate_suite_file(root)
        document.declared_version = root.get("format_version").text or None
        return
    if document.family == "unknown":
        fix = "a contract starts with `apiVersion: v3.2.0` and `kind: DataContract`"
        raise Refused(root.members.get("kind", root).remark(f"this is not a data contract; {fix}"))
    declared = root.get("dataContractSpecification" if document.family == "datacontract" else "apiVersion")
    document.declared_version = declared.text or None
    version = declared.text.removeprefix("v")
    if document.family != "datacontract" and declared.text == version and version[:1].isdigit():
        document.diagnostics.append(declared.remark(f"apiVersion {version} is read as v{version}", "warning"))
    if document.family == "odcs":
        document.read_as = _validate_odcs(document, root, version)
    elif document.family == "odps":
        document.read_as = _validate_as(root, declared, "odps", version, _ODPS_SCHEMAS)
    else:
        advice = "the Data Contract Specification is deprecated; we recommend moving this contract to ODCS v3.2"
        document.diagnostics.append(declared.remark(advice, "warning"))
        document.read_as = _validate_as(root, declared, "dcs", version, _LEGACY_SCHEMAS)


def _validate_suite_file(root: Node) -> str:
    if written := next((key for key in ("version", "apiVersion") if key in root.members), None):
        raise Refused(root.get(written).remark(f"a suite file has no {written}: the one uploaded last counts"))
    if errors := validate(root, suite_standard()):
        raise Refused(*errors)
    return "1"


def _errors_as(root: Node, declared: Node, family: str, schema_version: str) -> list[Diagnostic]:
    """Validate as if the document declared the schema's own version."""
    written = declared.value
    declared.value = schema_version if family == "dcs" else f"v{schema_version}"
    try:
        return validate(root, standard(family, schema_version))
    finally:
        declared.value = written


def _validate_as(root: Node, declared: Node, family: str, version: str, schemas: dict[str, str]) -> str:
    if version not in schemas:
        raise Refused(declared.remark(f"version {declared.text!r} is not supported; use one of {', '.join(schemas)}"))
    if errors := _errors_as(root, declared, family, schemas[version]):
        raise Refused(*errors)
    return version


def _validate_odcs(document: Document, root: Node, version: str) -> str:
    declared, newest = root.get("apiVersion"), ODCS_VERSIONS[-1]
    parts = re.fullmatch(r"3\.([0-9]{1,9})\.([0-9]{1,9})", version)
    if not parts:
        problem = f"apiVersion {declared.text} is not supported" if declared.text else "apiVersion is missing"
        raise Refused(declared.remark(f"{problem}; Lakepact reads ODCS v{ODCS_VERSIONS[0]} to v{newest}"))
    if version not in ODCS_VERSIONS:
        version = [known for known in ODCS_VERSIONS if int(known.split(".")[1]) <= int(parts[1])][-1]
        note = f"ODCS {declared.text} is newer than this Lakepact knows; it is read as v{version}"
        document.diagnostics.append(declared.remark(note, "warning"))
    errors = _errors_as(root, declared, "odcs", version)
    if not errors:
        if version < "3.0.2":
            document.diagnostics += _staging_dir_warnings(root, version)
        return version
    for later in ODCS_VERSIONS[ODCS_VERSIONS.index(version) + 1 :]:
        if not _errors_as(root, declared, "odcs", later):
            note = f"this is not valid as v{version} ({errors[0]}) but is as v{later}, so it is read as v{later}"
            document.diagnostics.append(declared.remark(note, "warning"))
            return later
    raise Refused(*errors)


def _staging_dir_warnings(root: Node, version: str) -> list[Diagnostic]:
    note = f"the schema of v{version} misspells stagingDir; it is accepted, and v3.0.2 has it right"
    servers = [server for server in root.get("servers").items if server.get("type").text == "athena"]
    return [server.get("stagingDir").remark(note, "warning") for server in servers]
