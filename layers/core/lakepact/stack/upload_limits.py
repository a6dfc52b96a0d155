"""What a valid document must keep to for a stack to hold it."""

from lakepact.contracts.overrides.suite_files import contract_named_by
from lakepact.documents.document import Document
from lakepact.products.summaries import product_summary
from lakepact.results.reports import LintReport
from lakepact.stack.published import fits_in_graph

LONGEST_NAME = 1000  # of an id or a version, which the registry holds
MOST_OBJECTS = 250  # publishing reads each one's run and history


def exceeded_limit(document: Document, report: LintReport, team: str | None) -> str | None:
    artifact = report.artifact
    names = (artifact.id, artifact.version, contract_named_by(document))
    if any(len(name or "") > LONGEST_NAME for name in names):
        return f"an id or a version may have at most {LONGEST_NAME:,} characters"
    if len({clause.suite for clause in report.clauses} - {None}) > MOST_OBJECTS:
        return f"a contract in a stack may have at most {MOST_OBJECTS} objects; split it"
    if document.family == "odps" and not fits_in_graph(product_summary(document, team)):
        return "this product has more ports than the stack can hold for one; split it"
    return None
