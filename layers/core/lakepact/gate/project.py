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
from lakepact.gate.files import GateJob, local_path, suite_to_gate
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.lint.loading import DocumentRefused, accept, compile_context_of, read_file, with_suite_files
from lakepact.model.targets import LocalFiles
from lakepact.model.user_sql import UserSql
from lakepact.results.reports import LintReport
from lakepact.runner.contract import objects_read_by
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
    """Its id, and what to gate."""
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
    fence, written = _Fence(path.parent), root.get("contract")
    contract_path = fence.inside(written)
    compile_context = compile_context_of(contract_path, root.get("server").text or None, variables)

    def sibling(name: str) -> Document | None:
        fence.inside(written, contract_path.parent / name)
        return compile_context.sibling(name)

    document, suite_files = read_file(contract_path), [fence.inside(item) for item in root.get("suites").items]
    tuned = with_suite_files(replace(compile_context, sibling=sibling), suite_files, document)
    contract = accept(document, tuned, strict=strict)
    target, quarantine = root.get("target"), root.get("quarantine")
    folder = ReleaseFolder(fence.inside(target), fence.inside(quarantine) if quarantine.text else None)
    for made in [
        folder.releases,
        folder.quarantine,
        folder.reports,
        *folder.folder.glob("*"),
        *folder.releases.glob("*"),
    ]:
        fence.inside(target, made)
    others = {name: fence.data(node) for name, node in root.get("data").members.items()}
    source = fence.data(root.get("source"))
    with _blaming(root.get("object")):
        gated = suite_to_gate(contract, root.get("object").text or None, "`object`").name
    for each in objects_read_by(contract):
        is_given = each.name in (*others, gated)
        if isinstance(each.target, LocalFiles) and not is_given:
            fence.data(written, Path(each.target.paths[0]))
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
def _blaming(node: Node) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise Refused(node.remark(str(refusal))) from None


class _Fence:
    def __init__(self, folder: Path) -> None:
        self._folder, self._real = folder, folder.resolve()

    def inside(self, blamed: Node, path: Path | None = None) -> Path:
        with _blaming(blamed):
            path = path or self._folder / local_path(blamed.text, "the path")
        with suppress(OSError, RuntimeError, ValueError):  # a loop of links, or a null byte
            if path.resolve().is_relative_to(self._real):
                return path
        raise Refused(blamed.remark(f"{path} leads outside the project's folder, {self._real}"))

    def data(self, blamed: Node, path: Path | None = None) -> str:
        """A file, folder or glob, and every file that it stands for."""
        source = str(self.inside(blamed, path))
        with suppress(CannotVerify, OSError):  # the gate reports what is not there
            for file in find_files([source], set()):
                self.inside(blamed, file.path)
        return source
