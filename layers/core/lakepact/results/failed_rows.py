"""What was written to a file of failing rows, and what could not be."""

from typing import Annotated

from msgspec import Struct

from lakepact.records import Count, doc


class UnlistedClause(Struct, frozen=True, kw_only=True):
    """A clause that does not pass, and whose rows are not all in the file."""

    id: str
    reason: str
    has_rows: Annotated[bool, doc("False if it is about the table as a whole, so that no row is missing.")] = True


class FailedRowsFile(Struct, frozen=True, kw_only=True):
    path: Annotated[str | None, doc("Null if the file could not be written.")]
    rows: Count
    unlisted: list[UnlistedClause]
