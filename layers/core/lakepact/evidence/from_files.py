"""Gather a bundle's evidence from files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Refused
from lakepact.evidence.attachments import Attachment, read_attachment
from lakepact.evidence.bundle import Evidence
from lakepact.evidence.results import Result, read_result
from lakepact.lint.collecting import collect, files_under
from lakepact.products.artifacts import graph_among
from lakepact.results.stored import kind_of, read_json
from lakepact.storage.write_once import read_whole
from lakepact.words import listed


def evidence_in(paths: Sequence[Path], server: str | None, variables: Mapping[str, str]) -> Evidence:
    artifacts = collect(paths, server, variables)
    for artifact in artifacts:
        if kind_of(read_json(artifact.raw)):
            raise Refused(f"{artifact.document.source} is a result, not a document; give it with --results")
        if len(artifact.raw) > MAX_BYTES:
            raise Refused(f"{artifact.document.source} is larger than {MAX_BYTES:,} bytes, so it is no document")
    if not artifacts:
        raise Refused(f"there is no contract, product or suite file in {listed(paths)}")
    return Evidence(artifacts, graph_among(artifacts))


def results_in(path: Path) -> Iterator[Result]:
    """A file that is named must be a result. In a folder, such as the gate's, other files are skipped."""
    files = [file for file in files_under(path) if file.suffix == ".json"] if path.is_dir() else [path]
    found = False
    for file in files:
        if result := read_result(read_whole(file), str(file)):
            found = True
            yield result
    if not found:
        wanted = "the JSON of `check`, `gate` or `run`, a release's manifest, a run or a profile"
        raise Refused(f"{path} holds no result; give {wanted}. For a result of datacontract-cli, use --attach")


def attachment_in(path: Path) -> Attachment:
    return read_attachment(read_whole(path), str(path))
