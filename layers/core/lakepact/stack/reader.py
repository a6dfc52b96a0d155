"""The files under a site's data/, as one person may see them. The reader and `lakepact local` both answer from here."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lakepact.documents.writing import as_yaml
from lakepact.formats import Json
from lakepact.monitoring.visibility import Viewer, view_of, visible_graph, visible_index
from lakepact.records import to_json
from lakepact.stack.published import Published
from lakepact.words import counted

_SEGMENT = "[a-z0-9_][a-z0-9._-]{0,99}"
_OF_A_CONTRACT = re.compile(
    rf"contracts/({_SEGMENT}/{_SEGMENT})\.json|exports/({_SEGMENT}/{_SEGMENT})\.yaml"
    rf"|history/({_SEGMENT}/{_SEGMENT})/{_SEGMENT}\.json"
)


@dataclass(frozen=True)
class SiteFile:
    body: bytes
    content_type: str = "application/json"


def read_file(published: Published, viewer: Viewer, path: str) -> SiteFile | None:
    """None both for what is not there and for what may not be seen, so that neither tells of the other."""
    if path == "index.json":
        return _json(visible_index(published.summaries(), published.refusals(), viewer))
    if path == "graph.json":
        return _json(
            to_json(visible_graph(published.product_nodes(), published.contract_nodes(), published.summaries(), viewer))
        )
    if not (named := _OF_A_CONTRACT.fullmatch(path)):
        return None
    href = f"contracts/{next(filter(None, named.groups()))}.json"
    if not ((compliance := published.read(href)) and (view := view_of(compliance, viewer))):
        return None
    if path == href:
        return _json(view.compliance)
    if path not in _linked_from(view.compliance):
        return None
    if not (stored := published.read(_stored_as(path))):
        return None
    if path.endswith(".yaml"):
        return _yaml(view.export(stored), view.compliance["hidden_suites"])
    return _json(view.history(stored))


def all_files(published: Published, viewer: Viewer) -> Iterator[tuple[str, SiteFile]]:
    """The index comes last, so that a copy in progress lists nothing that it lacks."""
    hrefs = [contract["href"] for contract in visible_index(published.summaries(), [], viewer)["contracts"]]
    for href in [*hrefs, "graph.json", "index.json"]:
        if file := read_file(published, viewer, href):
            yield href, file
            for path in _linked_from(json.loads(file.body)) if href.startswith("contracts/") else ():
                if linked := read_file(published, viewer, path):
                    yield path, linked


def _linked_from(compliance: Json) -> list[str]:
    suites = (*compliance["suites"], *compliance["former_suites"])
    return [compliance["export"], *(suite["history"] for suite in suites if suite["history"])]


def _stored_as(path: str) -> str:
    return f"{path.rpartition('.')[0]}.json"


def _json(value: Json) -> SiteFile:
    return SiteFile(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def _yaml(export: Json, hidden_suites: int) -> SiteFile:
    note = f"# Not the whole contract: it leaves out {counted(hidden_suites, 'suite')} that you may not see.\n"
    return SiteFile(f"{note if hidden_suites else ''}{as_yaml(export)}".encode(), "application/yaml")
