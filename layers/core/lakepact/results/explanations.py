"""What `check --explain` reports: the queries that a run would execute, and the most that they can cost."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated

from msgspec import Struct

from lakepact.contracts.compiler import Contract
from lakepact.records import ContractIdentity, Versioned, doc
from lakepact.results.cost import dollars_for
from lakepact.results.reports import identity
from lakepact.results.runs import EngineName, Snapshot

MostDollars = Annotated[float | None, doc("An upper bound, in dollars. Null if a table's size is not known.")]


class QueryRecord(Struct, frozen=True, kw_only=True):
    sql: str
    purpose: str
    certain: Annotated[bool, doc("If false, it is asked only where earlier answers call for it.")]
    most_bytes: Annotated[int | None, doc("Null on DuckDB, and if a table's size is not known.")]
    most_dollars: MostDollars


class PlanRecord(Struct, frozen=True, kw_only=True):
    name: str
    target: str | None
    engine: EngineName
    snapshot: Snapshot | None
    queries: list[QueryRecord]
    reused: Annotated[list[str], doc("The clauses whose measurements are stored.")]
    most_dollars: MostDollars
    budget: float | None
    obstacle: Annotated[str | None, doc("Why the run would not start.")]


class ExplainRecord(Versioned, frozen=True, kw_only=True):
    contract: ContractIdentity
    most_dollars: MostDollars
    suites: list[PlanRecord]


@dataclass(frozen=True)
class ExplainedQuery:
    sql: str
    purpose: str
    is_certain: bool  # otherwise it runs only if earlier results call for it
    most_bytes: int | None  # None if the size of a table is not known

    @property
    def most_dollars(self) -> Decimal | None:
        return None if self.most_bytes is None else dollars_for(self.most_bytes)


@dataclass(frozen=True)
class SuitePlan:
    suite: str
    target: str | None
    engine: str | None = None
    snapshot: Snapshot | None = None
    queries: list[ExplainedQuery] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)  # the clauses that need no scan
    is_billed: bool = False
    budget: Decimal | None = None
    obstacle: str | None = None  # why it would not start

    @property
    def most_dollars(self) -> Decimal | None:
        """A run that starts keeps to its budget, by skipping the queries that would exceed it."""
        costs = [query.most_dollars for query in self.queries] if self.is_billed else []
        most = None if None in costs else sum(filter(None, costs), Decimal(0))
        return most if self.budget is None or self.obstacle else min(self.budget if most is None else most, self.budget)

    def record(self) -> PlanRecord:
        queries = [
            QueryRecord(
                sql=query.sql,
                purpose=query.purpose,
                certain=query.is_certain,
                most_bytes=query.most_bytes,
                most_dollars=_number(query.most_dollars) if self.is_billed else 0,
            )
            for query in self.queries
        ]
        return PlanRecord(
            name=self.suite,
            target=self.target,
            engine=self.engine,
            snapshot=self.snapshot,
            queries=queries,
            reused=self.reused,
            most_dollars=_number(self.most_dollars),
            budget=_number(self.budget),
            obstacle=self.obstacle,
        )


@dataclass(frozen=True)
class Explanation:
    contract: Contract
    suites: list[SuitePlan]

    @property
    def most_dollars(self) -> Decimal | None:
        costs = [suite.most_dollars for suite in self.suites]
        return None if None in costs else sum(filter(None, costs), Decimal(0))

    @property
    def would_start(self) -> bool:
        return not any(suite.obstacle for suite in self.suites)

    def record(self) -> ExplainRecord:
        plans = [suite.record() for suite in self.suites]
        return ExplainRecord(contract=identity(self.contract), most_dollars=_number(self.most_dollars), suites=plans)


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)
