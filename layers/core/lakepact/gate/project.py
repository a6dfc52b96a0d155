"""Read a project.yaml, which names a contract, a source and a target. None of them may leave its folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from lakepact.documents.document import Document
from lakepact.documents.node import Node
from lakepact.documents.parsing import MAX_BYTES, decode, parse
from lakepact.documents.standard import Standard
from lakepact.documents.validation import validate
from lakepact.errors import CannotRun, CannotVerify, Refused
from lakepact.gate.files import GateJob, local_path
from lakepact.gate.pipeline import suite_to_gate
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.lint.loading import DocumentRefused, accept, compile_context_of, read_file, with_suite_files
from lakepact.model.targets import LocalFiles
from lakepact.model.user_sql import UserSql
from lakepact.results.reports import LintReport
from lakepact.runner.contract import objects_read_by
from lakepact.sources.detection import table_format_at
from lakepact.sources.duckdb.target import DuckDbTable
from lakepact.sources.files.listing import find_files

_TEXT = {"type": "string", "minLength": 1}
SCHEMA = {
    "type": "object",
    "required": ["id", "contract", "source", "target"],
    "properties": {
        "format_version": {"const": 1},
        **dict.fromkeys(["id", "contract", "source", "target", "object", "quarantine", "server"], _TEXT),
        **dict.fromkeys(["transform", "iceberg"], _TEXT),
        "suites": {"type": "array", "items": _TEXT},
        "data": {"type": "object", "additionalProperties": _TEXT},
    },
    "additionalProperties": False,
}


def read_project(path: Path, variables: Mapping[str, str], *, strict: bool) -> tuple[str, GateJob]:
    """Returns the project's id, and what to gate."""
    try:
        return _read(path, variables, strict=strict)
    except DocumentRefused:
        raise
    except Refused as refusal:
        raise DocumentRefused(LintReport(Document(str(path), "", family="custom"), refusal.diagnostics)) from None


def _read(path: Path, variables: Mapping[str, str], *, strict: bool) -> tuple[str, GateJob]:
    try:
        with path.open("rb") as file:
            root = parse(decode(file.read(MAX_BYTES + 1)))
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}") from None
    if errors := validate(root, Standard(SCHEMA)):
        raise Refused(*errors)
    project, written = _ProjectFolder(path.parent), root.get("contract")
    contract_path = project.inside(written)
    compile_context = compile_context_of(contract_path, root.get("server").text or None, variables)

    def sibling(name: str) -> Document | None:
        project.inside(written, contract_path.parent / name)
        return compile_context.sibling(name)

    document, suite_files = read_file(contract_path), [project.inside(item) for item in root.get("suites").items]
    with_overrides = with_suite_files(replace(compile_context, sibling=sibling), suite_files, document)
    contract = accept(document, with_overrides, strict=strict)
    target, quarantine = root.get("target"), root.get("quarantine")
    folder = ReleaseFolder(project.inside(target), project.inside(quarantine) if quarantine.text else None)
    for made in [
        folder.releases,
        folder.quarantine,
        folder.reports,
        *folder.folder.glob("*"),
        *folder.releases.glob("*"),
    ]:
        project.inside(target, made)
    others = {name: project.data(node) for name, node in root.get("data").members.items()}
    source = project.data(root.get("source"))
    with _refusals_at(root.get("object")):
        gated = suite_to_gate(contract, root.get("object").text or None, "`object`").name
    for other in objects_read_by(contract):
        is_given = other.name in (*others, gated)
        if isinstance(other.target, LocalFiles) and not is_given:
            project.data(written, Path(other.target.paths[0]))
        if isinstance(other.target, DuckDbTable) and not is_given:
            project.inside(written, Path(other.target.path))
    transform = _transform(root.get("transform"), gated) if "transform" in root.members else None
    job = GateJob(contract, source, folder, gated, [*others.items()], transform, root.get("iceberg").text or None)
    return root.get("id").text, job


def _transform(written: Node, object_name: str) -> UserSql:
    from lakepact.contracts.rules.user_selects import read_select  # sqlglot is slow to import

    try:
        return read_select(written.text, [*dict.fromkeys(["source", object_name])])
    except CannotRun as why:
        raise Refused(written.remark(f"the transform cannot be used: {why}")) from None


@contextmanager
def _refusals_at(node: Node) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise Refused(node.remark(str(refusal))) from None


class _ProjectFolder:
    """Resolves paths, and refuses those that leave the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._real = folder, folder.resolve()

    def inside(self, written_at: Node, path: Path | None = None) -> Path:
        with _refusals_at(written_at):
            path = path or self._folder / local_path(written_at.text, "the path")
        with suppress(OSError, RuntimeError, ValueError):  # a loop of links, or a null byte
            if path.resolve().is_relative_to(self._real):
                return path
        raise Refused(written_at.remark(f"{path} leads outside the project's folder, {self._real}"))

    def data(self, written_at: Node, path: Path | None = None) -> str:
        """A file, folder or glob, and every file that it stands for."""
        source = str(self.inside(written_at, path))
        if table_format_at(source):
            cause = "whose log may name files outside the project's folder; use `lakepact gate` for it"
            raise Refused(written_at.remark(f"{source} is a Delta or an Iceberg table, {cause}"))
        with suppress(CannotVerify, OSError):  # the gate reports what is not there
            for file in find_files([source], set()):
                self.inside(written_at, file.path)
        return source
