"""The suite file that `lakepact accept` writes. Whatever else the file already says is kept as it was written."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lakepact.checks.acceptance import Acceptance
from lakepact.contracts.compiler import Contract
from lakepact.contracts.overrides.accepted import as_written
from lakepact.contracts.overrides.suite_files import suite_file_errors
from lakepact.documents.document import read_document
from lakepact.documents.editing import with_value
from lakepact.documents.parsing import decode, marked_encoding
from lakepact.documents.writing import as_json, as_yaml
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.storage.write_once import read_whole, refused_if_unusable


@dataclass(frozen=True)
class AcceptedFile:
    path: Path | None  # None for standard output
    held: bytes = b""

    @staticmethod
    def at(path: Path | None) -> "AcceptedFile":
        if path is None or not path.exists():
            return AcceptedFile(path)
        if not path.is_file():
            raise Refused(f"{path} is not a file; give --out the name of a suite file")
        held = read_whole(path)
        if held.strip() and read_document(held, str(path)).family != "custom":
            raise Refused(f"{path} exists and is not a suite file, so it is left as it is; give --out another name")
        return AcceptedFile(path, held)

    @property
    def existing(self) -> list[Path]:
        return [self.path] if self.path and self.held.strip() else []

    def is_at(self, path: Path) -> bool:
        return self.path is not None and path.resolve() == self.path.resolve()

    def refuse_if_accepted_elsewhere(self, contract: Contract, clause_id: str) -> None:
        """Of two suite files that accept one clause's offenders, only one would count."""
        for other in contract.suite_files if self.path else ():
            has_it = other.root and "accepted" in other.root.at(["clauses", clause_id]).members
            if has_it and not self.is_at(Path(other.source)):
                raise Refused(f"{other.source} already accepts offenders of {clause_id}; give that file as --out")

    def with_accepted(self, contract: Contract, accepted: Mapping[str, Acceptance]) -> bytes:
        """Raises Refused unless the result reads back as what the file held, with only these set."""
        source, written = (
            str(self.path or "the suite file"),
            {key: as_written(found) for key, found in accepted.items()},
        )
        if self.existing:
            wanted: Json = _plain(self.held, source)
            text: str | None = decode(self.held)
        else:
            own_id = re.sub(r"[^\w.-]+", "-", f"{contract.id}-accepts-{next(iter(accepted))}")
            wanted = {"kind": "Suite", "id": own_id, "contract": contract.id}
            text = as_json(wanted) + "\n" if source.lower().endswith(".json") else as_yaml(wanted)
        for clause_id, value in written.items():
            name = self._name_in_file(contract, clause_id)
            wanted.setdefault("clauses", {}).setdefault(name, {})["accepted"] = value
            text = text and with_value(text, ["clauses", name, "accepted"], value)
        content = (text or "").encode(marked_encoding(self.held) or "utf-8")
        document = read_document(content, source)
        if text and not self.existing and (errors := suite_file_errors(document)):
            raise Refused(f"the offenders do not fit in a suite file: {errors[0].message}")
        if document.root is None or suite_file_errors(document) or document.root.plain() != wanted:
            advice = "it may be too large, or share this part through a YAML alias; give --out another name"
            raise Refused(f"the offenders cannot be added to {source} without changing the rest of it: {advice}")
        return content

    def _name_in_file(self, contract: Contract, clause_id: str) -> str:
        """The file may know the clause by the name that it had before a rename."""
        for fit in contract.overrides.fits:
            if fit.document and self.is_at(Path(fit.document.source)):
                pointers = {clause.pointer for clause in fit.clauses if clause.id == clause_id}
                edits = fit.root.get("clauses").members
                return next((name for name, edit in edits.items() if edit.pointer in pointers), clause_id)
        return clause_id

    def save(self, content: bytes) -> None:
        if self.path is None:
            return
        with refused_if_unusable(self.path, "written"):
            if (self.path.read_bytes() if self.path.exists() else b"") != self.held:
                raise Refused(f"{self.path} changed while the offenders were being listed, so it is left as it is")
            target = self.path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:  # so that a crash loses nothing
                (draft := Path(folder, "draft")).write_bytes(content)
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)


def _plain(content: bytes, source: str) -> Json:
    root = read_document(content, source).root
    return dict(root.plain()) if root else {}
