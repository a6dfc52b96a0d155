"""Load a stored contract. It is compiled each time, so its document is all that later releases must keep reading."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.documents.document import Document, read_stored_document
from lakepact.stack.definition_digest import definition_digest
from lakepact.stack.keys import TEAMS, ContractKey
from lakepact.stack.ports import Stack
from lakepact.stack.registry import Sources
from lakepact.stack.teams import Teams
from lakepact.stack.versions import Upload

# One message reads a document several times, and a large one is slow.
_parsed = lru_cache(maxsize=4)(read_stored_document)


@dataclass(frozen=True)
class StoredContract:
    key: ContractKey
    contract: Contract
    sources: Sources
    compile_context: CompileContext
    related_files: list[str]  # where its relationships lead, whether or not a contract is there
    definition: str  # changes with anything that its checks depend on
    role: str | None  # that its team's queries assume


class _Siblings:
    """The contracts in the files beside one. A team reaches only its own."""

    def __init__(self, stack: Stack, file: str, team: str) -> None:
        self._stack, self._folder, self._team = stack, posixpath.dirname(file), team
        self.found: dict[str, Upload | None] = {}

    def __call__(self, name: str) -> Document | None:
        file = posixpath.normpath(posixpath.join(self._folder, name))
        if not file.startswith(f"contracts/{self._team}/") or len(file.encode()) > 1000:
            return None
        if file not in self.found:
            uploads = [upload for upload in self._stack.registry.uploads(file).values() if upload.claim]
            newest = max(uploads, key=lambda each: each.at, default=None)
            is_contract = newest is not None and newest.family != "odps"
            self.found[file] = self._stack.registry.current(key_of(newest)) if newest and is_contract else None
        upload = self.found[file]
        return stored_document(self._stack, upload) if upload else None


def key_of(upload: Upload) -> ContractKey:
    return ContractKey(upload.team, upload.id or "")


def stored_document(stack: Stack, upload: Upload) -> Document:
    key = key_of(upload).document(upload.raw_fingerprint)
    if (raw := stack.results.read(key)) is None:
        raise FileNotFoundError(f"the stored document {key} is gone")
    return _parsed(raw, upload.key, upload.fingerprint)


def compile_context_in(stack: Stack, file: str, team: str) -> CompileContext:
    return _compile_context(stack, _Siblings(stack, file, team), team, _teams(stack))


def stored_contract(stack: Stack, upload: Upload, suite_files: Sequence[Document] = ()) -> Contract:
    compile_context = replace(compile_context_in(stack, upload.key, upload.team), suite_files=suite_files)
    return compile_contract(stored_document(stack, upload), compile_context)


def load(stack: Stack, key: ContractKey) -> StoredContract | None:
    """The current version, with its suite files, held to what its team may reach now."""
    sources = stack.registry.sources(key)
    if sources.current is None:
        return None
    document, teams = stored_document(stack, sources.current), _teams(stack)
    siblings = _Siblings(stack, sources.current.key, key.team)

    def compiled(suite_files: Sequence[Upload]) -> tuple[Contract, CompileContext]:
        documents = [stored_document(stack, suite_file) for suite_file in suite_files]
        compile_context = replace(
            _compile_context(stack, siblings, key.team, teams),
            suite_files=documents,
            versions_for=partial(_versions_for, stack, key, sources),
        )
        return compile_contract(document, compile_context), compile_context

    contract, compile_context = compiled(sources.suite_files)
    parents = [each for each in siblings.found.values() if each and each != sources.current]
    if of_parents := [link for parent in parents for link in stack.registry.sources(key_of(parent)).suite_files]:
        contract, compile_context = compiled(
            [*sources.suite_files, *of_parents]
        )  # they may say where a parent's table is
    uploads = [sources.current, *sources.suite_files, *parents, *of_parents]
    role = teams.role_of(key.team) if teams else None
    definition = definition_digest(contract, [upload.fingerprint for upload in uploads], role)
    return StoredContract(key, contract, sources, compile_context, sorted(siblings.found), definition, role)


def _versions_for(stack: Stack, key: ContractKey, sources: Sources, suite_file: Document) -> Iterator[Document]:
    """First the version that was in force when the suite file was uploaded, then the older ones, then the newer."""
    written = next((upload.at for upload in sources.suite_files if upload.key == suite_file.source), None)
    if written is None:
        return
    uploads = [Upload(**entry["upload"]) for entry in (stack.results.read_json(key.versions) or {}).get("versions", ())]
    older = [upload for upload in uploads if upload.at <= written]
    newer = [upload for upload in uploads if upload.at > written]
    yield from (stored_document(stack, upload) for upload in [*reversed(older), *newer])


def _teams(stack: Stack) -> Teams | None:
    stored = stack.results.read_json(TEAMS)
    return Teams.from_json(stored) if stored and stored["teams"] is not None else None


def _compile_context(stack: Stack, siblings: _Siblings, team: str, teams: Teams | None) -> CompileContext:
    refusal_of = replace(stack.settings.access_policy, teams=teams).refusal_for(team)
    return CompileContext(variables=stack.settings.variables, sibling=siblings, refusal_of=refusal_of)
