"""The files under a site's data/, as one viewer may see them. The reader function and `lakepact local` serve these."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from lakepact.documents.writing import as_yaml
from lakepact.formats import Json
from lakepact.monitoring.history import History
from lakepact.monitoring.models import Compliance, RefusedUpload
from lakepact.monitoring.visibility import SharedObjects, Viewer, WholeContract, view_of, visible_graph, visible_index
from lakepact.records import encode
from lakepact.stack.published import Published
from lakepact.words import counted

_SEGMENT = "[a-z0-9_][a-z0-9._-]{0,99}"
_CONTRACT_FILE = re.compile(
    rf"contracts/({_SEGMENT}/{_SEGMENT})\.json|exports/({_SEGMENT}/{_SEGMENT})\.yaml"
    rf"|history/({_SEGMENT}/{_SEGMENT})/{_SEGMENT}\.json"
)


@dataclass(frozen=True)
class SiteFile:
    body: bytes
    content_type: str = "application/json"


def read_file(published: Published, viewer: Viewer, path: str) -> SiteFile | None:
    """None if the file does not exist or may not be seen. A viewer cannot tell which."""
    if path == "index.json":
        return SiteFile(encode(visible_index(published.summaries(), published.refusals(), viewer)))
    if path == "graph.json":
        graph = visible_graph(published.product_nodes(), published.contract_nodes(), published.summaries(), viewer)
        return SiteFile(encode(graph))
    if not (match := _CONTRACT_FILE.fullmatch(path)):
        return None
    href = f"contracts/{next(filter(None, match.groups()))}.json"
    if not (view := _view(published, viewer, href)):
        return None
    if path == href:
        return _page_file(view, published.refusals())
    return _linked_file(published, view, path) if path in _links(view.compliance) else None


def all_files(published: Published, viewer: Viewer) -> Iterator[tuple[str, SiteFile]]:
    """The index comes last, so that a copy in progress links to nothing that it lacks."""
    refusals = published.refusals()
    for entry in visible_index(published.summaries(), [], viewer).contracts:
        if view := _view(published, viewer, entry.href):
            yield entry.href, _page_file(view, refusals)
            yield from (
                (path, file) for path in _links(view.compliance) if (file := _linked_file(published, view, path))
            )
    yield from ((path, file) for path in ("graph.json", "index.json") if (file := read_file(published, viewer, path)))


def _view(published: Published, viewer: Viewer, href: str) -> WholeContract | SharedObjects | None:
    compliance = published.files.read(href, Compliance)
    return view_of(compliance, viewer) if compliance else None


def _page_file(view: WholeContract | SharedObjects, refusals: Iterable[RefusedUpload]) -> SiteFile:
    """A refusal changes nothing in the contract, so it is added on the way out, and only for the contract's team."""
    page = view.compliance
    if isinstance(view, WholeContract):
        own = (refusal for refusal in refusals if (refusal.team, refusal.contract) == (page.team, page.id))
        page = replace(page, refusals=sorted(own, key=lambda refusal: (refusal.at, refusal.key), reverse=True))
    return SiteFile(encode(page))


def _links(compliance: Compliance) -> list[str]:
    histories = [suite.history for suite in compliance.suites if suite.history]
    return [compliance.export, *histories, *(former.history for former in compliance.former_suites)]


def _linked_file(published: Published, view: WholeContract | SharedObjects, path: str) -> SiteFile | None:
    if path == view.compliance.export:
        export = published.files.read_export(f"{path.removesuffix('.yaml')}.json")
        return _yaml(view.export(export), view.compliance.hidden_suites) if export else None
    history = published.files.read(path, History)
    return SiteFile(encode(view.history(history))) if history else None


def _yaml(export: Json, hidden_objects: int) -> SiteFile:
    note = f"# Not the whole contract: it leaves out {counted(hidden_objects, 'object')} that you may not see.\n"
    return SiteFile(f"{note if hidden_objects else ''}{as_yaml(export)}".encode(), "application/yaml")
