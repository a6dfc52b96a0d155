"""What `lakepact import` prints."""

from typing import Annotated, Literal

from msgspec import Struct

from lakepact.records import Count, Versioned, doc

FileState = Literal["created", "updated", "unchanged", "kept", "conflict"]


class ImportedContract(Struct, frozen=True, kw_only=True):
    id: str
    file: str
    state: Annotated[
        FileState,
        doc("A file that was edited is left as it is: `kept` if the import has nothing new for it, else `conflict`."),
    ]


class ImportedTest(Struct, frozen=True, kw_only=True):
    name: Annotated[str, doc("As its tool reports it.")]
    kind: Annotated[str, doc("Such as `not_null`, `dbt_utils.recency`, `constraint` or `missing_count`.")]
    contract: Annotated[str | None, doc("The contract's id. Null if the test is of no table that has one.")]
    clauses: Annotated[list[str], doc("Its verdict is the worst of these clauses' states. Empty if it is not carried.")]
    reason: Annotated[str | None, doc("Why it is not carried.")]
    file: str
    line: Count | None


class ImportRemark(Struct, frozen=True, kw_only=True):
    message: str
    file: str
    line: Count | None


class ImportRecord(Versioned, frozen=True, kw_only=True):
    tool: str
    contracts: list[ImportedContract]
    tests: list[ImportedTest]
    warnings: list[ImportRemark]
