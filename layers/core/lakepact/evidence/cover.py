"""A bundle's README.txt, which a person reads first."""

from collections.abc import Iterator

from lakepact.evidence.records import BundleArtifacts, BundleLedger, BundleResults, LedgerEntry, Proof
from lakepact.products.graph import downstream, kind_of
from lakepact.products.records import Graph
from lakepact.results.verdicts import WORST_FIRST
from lakepact.words import counted, listed, printable

_GUIDE = """\
documents/      The contracts, products and suite files, byte for byte
artifacts.json  What each document is, and whether it is valid
ledger.json     Every clause, its state, and the result that the state comes from
graph.json      Which products read and publish which contracts
results.json    The results under results/ and attachments/, and whether each proves anything
manifest.json   The hash of every other member

A clause is verified only if Lakepact measured it on a named snapshot of the data, under this very text of the contract.
Everything else is the author's word: retention, roles and classification always are.

To find any change to this bundle, take the digest that was printed when it was made, from wherever that was kept:

    lakepact evidence verify BUNDLE DIGEST
"""


def cover_page(at: str, documents: BundleArtifacts, ledger: BundleLedger, results: BundleResults, graph: Graph) -> str:
    lines = [f"Lakepact evidence, as of {at}", ""]
    for entry in ledger.documents:
        if entry.state:
            lines += [*_contract(entry, graph), ""]
    if remarks := [*_remarks(documents, results, graph)]:
        lines += [*remarks, ""]
    return "".join(f"{printable(line)}\n" for line in lines) + _GUIDE


def _contract(entry: LedgerEntry, graph: Graph) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {state.replace('_', ' ')}" for state, count in entry.counts.items())
    yield f"{entry.id} {entry.version or ''}".strip() + f": {entry.state}"
    yield f"  clauses: {counts}; {entry.verified:,} verified"
    yield from dict.fromkeys(f"  checked: {_data(proof)}" for proof in entry.proofs.values() if proof.target)
    for clause in entry.clauses:
        if clause.state in (*WORST_FIRST[:-1], "not_enforced"):
            yield f"  {clause.state.replace('_', ' ')}: {clause.id}: {clause.reason}"
    if kinds := dict.fromkeys(declaration.kind for declaration in entry.declarations):
        yield f"  declared, and not checked: {listed(kinds)}"
    if nodes := [dependent.node for dependent in downstream(graph, entry.id or "")]:
        yield "  downstream: " + listed((f"{node.id} ({kind_of(node)})" for node in nodes), 20)


def _data(proof: Proof) -> str:
    snapshot = f"snapshot {proof.snapshot.id}" if proof.snapshot else "no snapshot"
    where = f", only where {proof.slice}" if proof.slice else ""
    return f"{proof.target}{where}, on {proof.engine or 'no engine'}, as of {proof.as_of}, {snapshot}"


def _remarks(documents: BundleArtifacts, results: BundleResults, graph: Graph) -> Iterator[str]:
    for document in documents.artifacts:
        if not document.accepted:
            yield f"Refused: {document.artifact.source}"
    if unresolved := [node.id for node in graph.nodes if not node.resolved]:
        yield f"Unresolved: ports lead to {counted(len(unresolved), 'unknown contract')}: {listed(unresolved, 20)}"
    for result in results.results:
        if not result.is_proof:
            yield f"Proves nothing: {result.path}: {result.reason}"
    for attachment in results.attachments:
        claim = f"{attachment.origin} reports {attachment.claimed_result} for {attachment.contract.id}"
        yield f"Attached, and not verified by Lakepact: {attachment.path}: {claim}"
