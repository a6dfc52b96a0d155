"""Compare a folder of contracts with a Git commit, and find what a stack that holds that commit would refuse."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lakepact.contracts.compiler import CompileContext
from lakepact.errors import Diagnostic, Refused
from lakepact.lint.collecting import DocumentFile, files_under, lint_files, read_document_file, team_of_file
from lakepact.lint.loading import compile_context_of
from lakepact.products.artifacts import Artifact, precedence
from lakepact.pull_requests.folder_diff import FolderDiff, contract_changes
from lakepact.pull_requests.git_folder import GitFolder
from lakepact.stack.teams import read_teams
from lakepact.stack.upload_limits import exceeded_limit
from lakepact.stack.versions import Claim, Upload, Withdrawal, replay
from lakepact.storage.write_once import read_whole


def compare_with_base(folder: Path, ref: str, *, allow_major: bool) -> FolderDiff:
    if folder.is_file():
        raise Refused(f"--base compares a folder, and {folder} is a file")
    repository = GitFolder(folder)
    commit = repository.branch_point(ref)
    with TemporaryDirectory(prefix="lakepact-") as scratch:
        old, new = _artifacts(repository.check_out(commit, Path(scratch)), folder), _artifacts(folder, folder)
    if not (old or new):
        raise Refused(f"{folder} holds no contract, either now or at {ref}")
    refused = defaultdict[str, list[Diagnostic]](list)
    for file, error in (*_lint_errors(new), *_version_conflicts(old, new), *_teams_errors(folder / "teams.yaml")):
        refused[file].append(error)
    return FolderDiff(commit, [*contract_changes(old, new)], dict(refused), allow_major)


def _artifacts(copy: Path, folder: Path) -> list[Artifact]:
    """Reads `copy` as if it were `folder`, so that teams and relative paths mean the same on both sides."""
    documents = []
    for file in files_under(copy) if copy.is_dir() else []:
        place = folder / file.relative_to(copy)
        team = team_of_file(place)
        is_uploaded = team == place.absolute().parent.name and place.suffix.lower() != ".json"  # JSON may be data
        if loaded := read_document_file(file, is_named=is_uploaded):
            documents.append(DocumentFile(loaded.raw, replace(loaded.document, source=str(place)), team))

    def compile_context(loaded: DocumentFile) -> CompileContext:
        place = Path(loaded.document.source)
        return replace(compile_context_of(copy / place.relative_to(folder), None, {}), folder=place.parent)

    return lint_files(documents, compile_context)


def _lint_errors(artifacts: Sequence[Artifact]) -> Iterator[tuple[str, Diagnostic]]:
    for artifact in artifacts:
        source = artifact.document.source
        yield from ((source, error) for error in artifact.report.errors)
        if artifact.report.accepted and (limit := exceeded_limit(artifact.document, artifact.report, artifact.team)):
            yield source, Diagnostic(limit, 1)


def _version_conflicts(old: Sequence[Artifact], new: Sequence[Artifact]) -> Iterator[tuple[str, Diagnostic]]:
    """Replays the uploads by the stack's own rules: a version's content is fixed, and an id belongs to one team."""
    stored, proposed = _uploads(old, "base"), _uploads(new, "proposed")
    for claim, uploads in proposed.items():
        before = stored.get(claim, [])
        gone = sorted({upload.key for upload in before} - {upload.key for upload in uploads})
        unchanged = {(upload.key, upload.fingerprint) for upload in before}
        changed = [upload for upload in uploads if (upload.key, upload.fingerprint) not in unchanged]
        if not all(upload.team for upload in (*before, *changed)):  # the upload's --team will say whose they are
            before, changed = ([replace(upload, team="") for upload in side] for side in (before, changed))
        decisions = replay([*before, *(Withdrawal(key, "") for key in gone), *changed]).decisions
        for upload in changed:
            if decisions[upload].change == "refused":
                yield upload.key, Diagnostic(decisions[upload].note, 1)


def _uploads(artifacts: Sequence[Artifact], side: str) -> dict[Claim | None, list[Upload]]:
    by_claim = defaultdict[Claim | None, list[Upload]](list)
    for artifact in sorted(artifacts, key=precedence):
        if artifact.report.accepted:
            document, about = artifact.document, artifact.report.artifact
            upload = Upload(document.source, side, "", artifact.team or "", about.id, about.version or "")
            upload = replace(upload, family=document.family, fingerprint=document.fingerprint or "")
            by_claim[upload.claim].append(upload)
    return by_claim


def _teams_errors(file: Path) -> Iterator[tuple[str, Diagnostic]]:
    try:
        if file.is_file():
            read_teams(read_whole(file))
    except Refused as refusal:
        yield from ((str(file), error) for error in refusal.diagnostics)
