"""Write an import's contracts into a folder. Each is compiled first, so that no test is reported as carried in vain."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.diff.compare import diff
from lakepact.documents.document import Document, read_document
from lakepact.documents.writing import as_yaml
from lakepact.errors import Refused
from lakepact.importing.contract_writer import ContractWriter, ids_for_relationships
from lakepact.importing.records import FileState, ImportedContract, ImportedTest, ImportRecord, ImportRemark
from lakepact.importing.stamps import checksum_of, split_stamp, stamp_for
from lakepact.importing.tables import Import, Place, Table, Test
from lakepact.storage.write_once import read_whole, refused_if_unusable, write_over

_FIRST_VERSION = "1.0.0"
_VERSION = re.compile(r"^version: ([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})$", re.MULTILINE)


@dataclass
class _Draft:
    body: str
    document: Document
    clauses: dict[Test, list[str]]

    def at_version(self, major: int, minor: int, patch: int) -> str:
        return _VERSION.sub(f"version: {major}.{minor}.{patch}", self.body, count=1)


def write_contracts(
    imported: Import, folder: Path, *, overwrite: bool, progress: Callable[[str], None] = lambda _: None
) -> ImportRecord:
    """Nothing is written until every contract is ready."""
    if folder.exists() and not folder.is_dir():
        raise Refused(f"{folder} is a file; --out takes a folder")
    drafts = _Drafts(imported, folder, progress)
    contracts, tests, texts = [], [], {}
    for table in imported.tables.values():
        path, draft = folder / table.file, drafts.verified(table)
        state, texts[path] = drafts.against_file(table, path, overwrite=overwrite)
        contracts.append(ImportedContract(id=table.id, file=str(path), state=state))
        in_file = drafts.enforced_in(path) if state in ("kept", "conflict") else None
        for test, clauses in draft.clauses.items():
            if in_file is not None and not in_file.issuperset(clauses):
                test.reason, clauses = f"{path} was left as it is, and lacks this test's clauses", []
            tests.append(_test_record(test, table.id, clauses))
    for path, text in texts.items():
        if text is not None:
            with refused_if_unusable(path, "written"):
                write_over(path, text.encode())
    tests += [_test_record(test, None, []) for test in imported.homeless]
    remarks = [*dict.fromkeys(imported.warnings), *_left_over(imported, folder)]
    warnings = [ImportRemark(message=message, file=place.file, line=place.line or None) for place, message in remarks]
    return ImportRecord(tool=imported.tool, contracts=contracts, tests=tests, warnings=warnings)


def _test_record(test: Test, contract: str | None, clauses: list[str]) -> ImportedTest:
    return ImportedTest(
        name=test.name,
        kind=test.kind,
        contract=contract,
        clauses=[*dict.fromkeys(clauses)],
        reason=test.reason,
        file=test.place.file,
        line=test.place.line or None,
    )


class _Drafts:
    def __init__(self, imported: Import, folder: Path, progress: Callable[[str], None]) -> None:
        self._imported, self._ids, self._progress = imported, ids_for_relationships(imported), progress
        self._by_file = {table.file: self._draft(table) for table in imported.tables.values()}
        self._folder = folder

    def _compile(self, document: Document, text: str) -> Contract:
        """It sees only the contracts that it names. Following a chain of keys from each of them is quadratic."""

        def sibling(file: str) -> Document | None:
            return self._by_file[file].document if file in self._by_file and file in text else None

        return compile_contract(document, CompileContext(folder=self._folder, sibling=sibling))

    def _compile_file(self, path: Path) -> Contract:
        raw = read_whole(path)
        return self._compile(read_document(raw, str(path)), raw.decode(errors="replace"))

    def _draft(self, table: Table) -> _Draft:
        self._progress(f"{table.name}: translating")
        writer = ContractWriter(table, self._imported, self._ids)
        body = as_yaml(writer.document(_FIRST_VERSION))
        return _Draft(body, read_document(body.encode(), table.file), writer.clauses)

    def _compiled(self, table: Table) -> Contract:
        try:
            return self._compile(self._by_file[table.file].document, self._by_file[table.file].body)
        except Refused as why:
            raise Refused(f"{table.place}: {table.name} makes no valid contract: {why.diagnostics[0]}") from None

    def verified(self, table: Table) -> _Draft:
        """A test whose clause could never run, as with SQL that does not parse, is not carried."""
        self._progress(f"{table.name}: compiling")
        clauses = {clause.id: clause for clause in self._compiled(table).clauses}
        faults = {
            test: clauses[clause_id].reason
            for test, ids in self._by_file[table.file].clauses.items()
            for clause_id in ids
            if clauses[clause_id].enforcement != "enforced"
        }
        for test, reason in faults.items():
            test.reason = reason or "it cannot be run"
        if faults:
            self._by_file[table.file] = self._draft(table)
        return self._by_file[table.file]

    def against_file(self, table: Table, path: Path, *, overwrite: bool) -> tuple[FileState, str | None]:
        """What happens to the file, and its text if that is to be written."""
        draft, tool = self._by_file[table.file], self._imported.tool
        if not path.exists():
            return "created", f"{stamp_for(tool, table.origins, draft.body)}{draft.body}"
        earlier, old_body = split_stamp(read_whole(path))
        found = _VERSION.search(old_body)
        major, minor, patch = map(int, found.groups()) if found else (1, 0, 0)
        body = draft.at_version(major, minor, patch)
        stamp = stamp_for(tool, table.origins, body)
        if (earlier, old_body) == (stamp, body):
            return "unchanged", None
        is_ours = earlier is not None and earlier.checksum == checksum_of(old_body) and stamp.covers(earlier)
        if not (is_ours or overwrite):
            return "kept" if earlier == stamp else "conflict", None
        with suppress(Refused):  # a stack takes a changed contract only with a higher version
            old = self._compile_file(path)
            raised = {"major": (major + 1, 0, 0), "minor": (major, minor + 1, 0), "patch": (major, minor, patch + 1)}
            body = draft.at_version(*raised.get(diff(old, self._compiled(table)).bump_needed, (major, minor, patch)))
        return "updated", f"{stamp_for(tool, table.origins, body)}{body}"

    def enforced_in(self, path: Path) -> set[str]:
        try:
            contract = self._compile_file(path)
        except Refused:
            return set()
        return {clause.id for clause in contract.clauses if clause.enforcement == "enforced"}


def _left_over(imported: Import, folder: Path) -> Iterator[tuple[Place, str]]:
    files = {table.file for table in imported.tables.values()}
    whole = stamp_for(imported.tool, {origin for table in imported.tables.values() for origin in table.origins}, "")
    with refused_if_unusable(folder, "read"):
        others = sorted(path for path in folder.glob("*.odcs.yaml") if path.name not in files and path.is_file())
    for path in others:
        if (earlier := split_stamp(read_whole(path))[0]) and whole.covers(earlier):
            yield Place(str(path)), "an earlier import wrote this, and its table is gone; delete it if that is meant"
