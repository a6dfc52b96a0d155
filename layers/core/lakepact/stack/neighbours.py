"""The contracts around a broken one: those on the same table, those that feed it, and the products that it reaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from msgspec.structs import replace

from lakepact.monitoring.alerts import MAX_PRODUCTS, cut
from lakepact.monitoring.grouping import overlap
from lakepact.monitoring.incident_records import ReachedProduct, UpstreamIncident
from lakepact.monitoring.table_log import Group, Look, object_path
from lakepact.products.graph import affected_products, feeding, graph_of
from lakepact.products.records import ContractSummary, Graph, ProductSummary
from lakepact.stack.keys import ContractKey
from lakepact.stack.ports import Stack
from lakepact.stack.table_logs import read_table_log

LONGEST_WAIT = timedelta(minutes=10)  # for other runs, before a message is sent without what they find


@dataclass(frozen=True)
class Neighbour:
    key: ContractKey
    suite: str
    table_id: str

    @property
    def path(self) -> str:
        return object_path(self.key.team, self.key.id, self.suite)


class Neighbours:
    """Reads the graph only when it is first needed."""

    def __init__(self, stack: Stack, key: ContractKey) -> None:
        self._stack, self._key = stack, key

    @cached_property
    def products(self) -> list[ReachedProduct]:
        affected = affected_products(self._graph, self._key.id)[:MAX_PRODUCTS] if self._products else []
        return [ReachedProduct(id=cut(node.id), name=cut(node.name), team=node.team) for node in affected]

    def of_team_on(self, table_id: str) -> list[Neighbour]:
        return [found for found in self._objects if (found.key.team, found.table_id) == (self._key.team, table_id)]

    def feeding(self, table_id: str) -> list[Neighbour]:
        """The objects of the contracts that are upstream of any contract on this table."""
        upstream = feeding(self._graph, {found.key.id for found in self._objects if found.table_id == table_id})
        return [found for found in self._objects if found.key.id in upstream and found.table_id != table_id]

    def with_upstream(self, table_id: str, group: Group) -> Group:
        """A warning, or a failure that alerts nobody, does not count: this page would then be the only one."""
        for feeder in {found.table_id: found for found in self.feeding(table_id)}.values():
            for other in reversed(read_table_log(self._stack.results, feeder.table_id).groups):
                parts = [part for part in other.parts if part.is_alerting and part.severity != "warn"]
                shared = (
                    period for part in parts for period in part.shown.periods if overlap(period, group.periods[0])
                )
                if period := next(shared, None):
                    table = parts[0].shown.table
                    upstream = UpstreamIncident(id=other.id, contract=feeder.key.id, table=table, period=period)
                    return replace(group, upstream=upstream, upstream_team=feeder.key.team)
        return group

    def unfinished(self, objects: Sequence[Neighbour]) -> Iterator[tuple[Neighbour, Look]]:
        """Those with a run that is owed, in progress or not yet in their table's log."""
        activity, now = self._stack.activity, self._stack.now()
        logs = {
            table_id: read_table_log(self._stack.results, table_id)
            for table_id in {found.table_id for found in objects}
        }
        for found in objects:
            look = logs[found.table_id].looks.get(found.path, Look())
            # A run is noted as the latest before it stops being active. Read in this order, it is one or the other.
            going = {run.run_id for run in activity.going(found.key, now) if run.suite == found.suite}
            latest = [run.key for run in activity.latest_runs(found.key) if run.suite == found.suite]
            is_due = look.next_due and timedelta() <= now - datetime.fromisoformat(look.next_due) < LONGEST_WAIT
            if is_due or going - {look.run_id} or latest[-1:] != [found.key.run(found.suite, look.run_id)]:
                yield found, look

    @cached_property
    def _products(self) -> list[ProductSummary]:
        return self._stack.published.product_nodes()

    @cached_property
    def _contracts(self) -> list[ContractSummary]:
        """Only a product links the contracts of different teams."""
        return self._stack.published.contract_nodes(None if self._products else self._key.team)

    @cached_property
    def _graph(self) -> Graph:
        return graph_of(self._products, self._contracts)

    @cached_property
    def _objects(self) -> list[Neighbour]:
        return [
            Neighbour(ContractKey(node.team or "", node.id), suite, table_id)
            for node in self._contracts
            for suite, table_id in node.tables.items()
        ]
