"""The digest of all that a contract's results depend on. A stored run is current for as long as it has the same one.

The text that is hashed is a stored format: change a word of it, and every stack checks every table again.
"""

from collections.abc import Iterable, Iterator

from lakepact.contracts.compiler import Contract
from lakepact.model.targets import CatalogTable, LocalFiles, S3Path, Target, Unresolved
from lakepact.results.paths import digest

_MASKED_BY_EVERY_RELEASE = {"confidential", "restricted", "pii", "sensitive", "secret"}


def definition_digest(contract: Contract, fingerprints: Iterable[str], role: str | None) -> str:
    reasons = [f"{clause.id} {clause.reason}" for clause in contract.clauses]
    meaning = [*contract.changes_of_meaning, *_sensitive_columns(contract)]
    targets = [_target_text(suite.object.target) for suite in contract.suites]
    return digest(*fingerprints, *reasons, *meaning, *targets, role or "", length=20)


def _sensitive_columns(contract: Contract) -> Iterator[str]:
    """Those whose values a run by an earlier release may show."""
    for suite in contract.suites:
        for field in suite.object.walk():
            stated = {part.node.get("classification").text.strip().lower() for part in field.lineage}
            if field.is_sensitive and not stated & _MASKED_BY_EVERY_RELEASE:
                yield f"{suite.name}.{field.path} is sensitive"


def _target_text(target: Target) -> str:
    match target:
        case CatalogTable(catalog, database, table, access):
            where = f"region={access.region!r}, workgroup={access.workgroup!r}, staging_dir={access.staging_dir!r}"
            return f"CatalogTable(catalog={catalog!r}, database={database!r}, table={table!r}, access=Access({where}))"
        case S3Path(uri, file_format):
            return f"S3Path(uri={uri!r}, format={file_format!r})"
        case LocalFiles(paths):
            return f"LocalFiles(paths={paths!r})"
        case Unresolved(reason):
            return f"Unresolved(reason={reason!r})"
        case _:
            return f"{target.source_type}:{target}"
