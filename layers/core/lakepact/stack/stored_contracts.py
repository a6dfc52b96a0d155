"""Load a stored contract. Only its document is stored, so that is all that later releases must keep reading."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.documents.document import Document, read_stored_document
from lakepact.stack.definition_digest import definition_digest
from lakepact.stack.keys import TEAMS, ContractKey
from lakepact.stack.ports import Stack
from lakepact.stack.registry import Sources
from lakepact.stack.teams import Teams
from lakepact.stack.versions import Upload

# One message needs a document several times, and a large one is slow to parse and to compile.
_CACHED = 4
_parsed = lru_cache(maxsize=_CACHED)(read_stored_document)

_Versions = dict[str, list[Upload]]  # a contract's versions, by the key of the suite file that refers to them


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
    """The contracts in the files beside a contract's own. A team reaches only its own files."""

    def __init__(self, stack: Stack, file: str, team: str) -> None:
        self._stack, self._folder, self._team = stack, posixpath.dirname(file), team
        self.found: dict[str, Upload | None] = {}

    def __call__(self, name: str) -> Document | None:
        file = posixpath.normpath(posixpath.join(self._folder, name))
        if not file.startswith(f"contracts/{self._team}/") or len(file.encode()) > 1000:
            return None
        upload = self.current_in(file)
        return stored_document(self._stack, upload) if upload else None

    def current_in(self, file: str) -> Upload | None:
        if file not in self.found:
            uploads = [upload for upload in self._stack.registry.uploads(file).values() if upload.claim]
            newest = max(uploads, key=lambda upload: upload.at, default=None)
            is_contract = newest is not None and newest.family != "odps"
            self.found[file] = self._stack.registry.current(key_of(newest)) if newest and is_contract else None
        return self.found[file]


class Compiler:
    """Compiles one document as its team may use it now. An earlier result is reused if none of its inputs changed."""

    def __init__(self, stack: Stack, document: Document, team: str) -> None:
        self._stack, self._document, self._team = stack, document, team
        stored = stack.results.read_json(TEAMS)
        self.teams = Teams.from_json(stored) if stored and stored["teams"] is not None else None
        self.siblings = _Siblings(stack, document.source, team)

    def context(self, suite_files: Sequence[Document] = ()) -> CompileContext:
        settings = self._stack.settings
        return CompileContext(
            variables=settings.variables,
            sibling=self.siblings,
            suite_files=suite_files,
            refusal_of=replace(settings.access_policy, teams=self.teams).refusal_for(self._team),
            catalogs=self.teams.catalogs if self.teams else (),
        )

    def compile(self, suite_files: Sequence[Document] = (), versions: _Versions | None = None) -> Contract:
        """Raises Refused."""
        stack, cache = self._stack, self._stack.compiled
        documents = [(document.source, document.raw_fingerprint) for document in (self._document, *suite_files)]
        inputs = repr((documents, self._team, self.teams, versions or {}))
        contract, siblings = cache.pop(inputs, (None, {}))
        self.siblings = _Siblings(stack, self._document.source, self._team)
        if contract is None or any(self.siblings.current_in(file) != upload for file, upload in siblings.items()):
            self.siblings = _Siblings(stack, self._document.source, self._team)  # to record only what is looked up now

            def versions_for(suite_file: Document) -> Iterator[Document]:
                return (stored_document(stack, upload) for upload in (versions or {}).get(suite_file.source, ()))

            contract = compile_contract(self._document, replace(self.context(suite_files), versions_for=versions_for))
        cache[inputs] = contract, dict(self.siblings.found)
        if len(cache) > _CACHED:
            del cache[next(iter(cache))]
        return contract


def key_of(upload: Upload) -> ContractKey:
    return ContractKey(upload.team, upload.id or "")


def stored_document(stack: Stack, upload: Upload) -> Document:
    key = key_of(upload).document(upload.raw_fingerprint)
    if (raw := stack.results.read(key)) is None:
        raise FileNotFoundError(f"the stored document {key} is gone")
    return _parsed(raw, upload.key, upload.fingerprint)


def stored_contract(stack: Stack, upload: Upload, suite_files: Sequence[Document] = ()) -> Contract:
    return Compiler(stack, stored_document(stack, upload), upload.team).compile(suite_files)


def load(stack: Stack, key: ContractKey) -> StoredContract | None:
    """The current version with its suite files, limited to the data that its team may reach now."""
    sources = stack.registry.sources(key)
    if sources.current is None:
        return None
    compiler, versions = (
        Compiler(stack, stored_document(stack, sources.current), key.team),
        _versions(stack, key, sources),
    )
    suite_files = [stored_document(stack, upload) for upload in sources.suite_files]
    contract = compiler.compile(suite_files, versions)
    parents = [upload for upload in compiler.siblings.found.values() if upload and upload != sources.current]
    related_files = set(compiler.siblings.found)
    # The suite files of a relationship's parent may say where the parent's table is.
    if of_parents := [link for parent in parents for link in stack.registry.sources(key_of(parent)).suite_files]:
        suite_files += [stored_document(stack, upload) for upload in of_parents]
        contract = compiler.compile(suite_files, versions)
        related_files |= compiler.siblings.found.keys()
    uploads = [sources.current, *sources.suite_files, *parents, *of_parents]
    role = compiler.teams.role_of(key.team) if compiler.teams else None
    definition = definition_digest(contract, [upload.fingerprint for upload in uploads], role)
    return StoredContract(
        key, contract, sources, compiler.context(suite_files), sorted(related_files), definition, role
    )


def _versions(stack: Stack, key: ContractKey, sources: Sources) -> _Versions:
    """For each suite file: the version that was in force when it was uploaded, then the older ones, then the newer."""
    timeline = stack.results.read_json(key.versions) if sources.suite_files else None
    uploads = [Upload(**entry["upload"]) for entry in (timeline or {}).get("versions", ())]
    return {
        suite_file.key: [
            *(upload for upload in reversed(uploads) if upload.at <= suite_file.at),
            *(upload for upload in uploads if upload.at > suite_file.at),
        ]
        for suite_file in sources.suite_files
    }
