"""One pass over a table, or over some of its parts, for many checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lakepact.sql.builder import TRUE, Binding, Sql, all_of, bindings_of, identifier, joined, named, select, sql
from lakepact.sql.metric_query import Row, ScanAggregates
from lakepact.sql.partitions import Partition, PartitionListing, Values
from lakepact.sql.rows import Rows

# Athena takes 262,144 bytes, and Trino compiles 2,000 aggregates but not 4,000.
MAX_QUERY_BYTES = 240_000
MAX_AGGREGATES = 1000

_ROOM_FOR_A_GUARD = 80  # bytes around an aggregate that is wanted only of the whole table


@dataclass(frozen=True)
class ScanResult:
    """For each check, by clause id."""

    totals: dict[str, Row]
    by_partition: dict[str, dict[Values, Row]]


@dataclass(frozen=True)
class Scan:
    rows: Rows
    metric_queries: Mapping[str, ScanAggregates]  # all with the same `joined`
    partition_listing: PartitionListing | None = None  # with one, each part is measured alone
    only: frozenset[Partition] | None = None
    may_total: bool = True  # beside its parts, measure the whole where those might not give it

    @property
    def joined(self) -> Sql | None:
        return next((metric_query.joined for metric_query in self.metric_queries.values()), None)

    def _is_by_partition(self, metric_query: ScanAggregates) -> bool:
        return self.partition_listing is not None and metric_query.state is not None

    def _is_totalled(self, metric_query: ScanAggregates) -> bool:
        if self.partition_listing is None or metric_query.state is None:
            return True
        return self.only is None and self.may_total and not metric_query.state.always_merges

    def _aggregates_of(self, metric_query: ScanAggregates) -> list[Sql]:
        by_partition = metric_query.state.aggregates if metric_query.state and self.partition_listing else ()
        return [*by_partition, *(metric_query.aggregates if self._is_totalled(metric_query) else ())]

    @cached_property
    def _aggregates(self) -> list[Sql]:
        """Equal ones are computed once."""
        return list(
            dict.fromkeys(
                aggregate
                for metric_query in self.metric_queries.values()
                for aggregate in self._aggregates_of(metric_query)
            )
        )

    @cached_property
    def _keys(self) -> list[Sql]:
        is_grouped = self.partition_listing and any(map(self._is_by_partition, self.metric_queries.values()))
        return (
            [named(key.value) for key in self.partition_listing.keys] if self.partition_listing and is_grouped else []
        )

    @cached_property
    def _where(self) -> Sql:
        return all_of(
            self.partition_listing.choosing(self.only) if self.partition_listing and self.only else TRUE,
            self.rows.in_slice,
        )

    @cached_property
    def query(self) -> Sql:
        relation, keys = self.joined or self.rows.table.relation, joined(self._keys)
        if not self._keys:
            return select(self._aggregates, relation, self._where)
        has_total = any(map(self._is_totalled, self.metric_queries.values()))
        is_total = sql("grouping({}) > 0", keys) if has_total else sql("FALSE")
        of_parts = {
            aggregate
            for metric_query in self.metric_queries.values()
            if metric_query.state
            for aggregate in metric_query.state.aggregates
        }
        # A user's expression may divide by what is zero in one part.
        columns = [
            aggregate if aggregate in of_parts else sql("IF({}, {})", is_total, aggregate)
            for aggregate in self._aggregates
        ]
        texts = [sql("CAST({} AS VARCHAR)", key) for key in self._keys]
        groups = sql("GROUPING SETS (({}), ())", keys) if has_total else keys
        return sql("{} GROUP BY {}", select([*columns, is_total, *texts], relation, self._where), groups)

    def read(self, answer: Sequence[Row]) -> ScanResult:
        places, count = {each: at for at, each in enumerate(self._aggregates)}, len(self._aggregates)
        whole = next((row for row in answer if not self._keys or row[count]), None)
        parts = {tuple(row[count + 1 :]): row for row in answer if row is not whole}
        if self.partition_listing and not self._keys and whole:
            parts = {(): whole}
        found = ScanResult({}, {})
        for clause_id, metric_query in self.metric_queries.items():
            if whole and self._is_totalled(metric_query):
                found.totals[clause_id] = [whole[places[aggregate]] for aggregate in metric_query.aggregates]
            if metric_query.state and self.partition_listing:
                own = [places[aggregate] for aggregate in metric_query.state.aggregates]
                found.by_partition[clause_id] = {values: [row[at] for at in own] for values, row in parts.items()}
        return found

    def of(self, clause_ids: Sequence[str]) -> "Scan":
        return replace(self, metric_queries={key: self.metric_queries[key] for key in clause_ids})

    def ungrouped(self) -> "Scan":
        return Scan(self.rows, self.metric_queries)

    def within_limits(self) -> Iterator["Scan"]:
        """As few scans as fit in a query each."""
        frame = select(self._keys * 3, self.joined or self.rows.table.relation, self._where)
        room = MAX_QUERY_BYTES - min(len(frame.text.encode()), MAX_QUERY_BYTES // 2)
        beside = 2 + (_ROOM_FOR_A_GUARD + len(joined(self._keys).text.encode()) if self._keys else 0)
        batch: list[str] = []
        sizes: dict[Sql | Binding, int] = {}
        size = 0
        for clause_id, metric_query in self.metric_queries.items():
            aggregates = self._aggregates_of(metric_query)
            needed: dict[Sql | Binding, int] = {
                aggregate: len(aggregate.text.encode()) + beside for aggregate in aggregates
            }
            needed |= {binding: len(binding.value.text.encode()) + 20 for binding in bindings_of(*aggregates)}
            more = sum(length for part, length in needed.items() if part not in sizes)
            if batch and (size + more > room or len(sizes) + len(needed) > MAX_AGGREGATES):
                yield self.of(batch)
                batch, sizes, size, more = [], {}, 0, sum(needed.values())
            batch.append(clause_id)
            sizes |= needed
            size += more
        if batch:
            yield self.of(batch)

    def lighter(self) -> list["Scan"]:
        """To try when it has run out of resources. Distinct counts hold every value, so each goes apart."""
        heavy = [
            key
            for key, metric_query in self.metric_queries.items()
            if any("DISTINCT " in aggregate.text for aggregate in metric_query.aggregates)
        ]
        if heavy and len(self.metric_queries) > 1:
            light = [key for key in self.metric_queries if key not in heavy]
            return [self.of(keys) for keys in (light, *([key] for key in heavy)) if keys]
        simpler = (replace(self, may_total=False), self.ungrouped()) if len(self.metric_queries) == 1 else ()
        return [each for each in simpler if each.query != self.query][:1]

    def reading_every_column(self) -> Sql:
        """To tell a table that cannot be read from a check that fails. Parquet answers counts from its footers."""
        declared = {field.column.lower() for field in self.rows.object.fields}
        readings = [
            sql(
                "count({})" if of.parts or of.kind == "binary" else "max(length(CAST({} AS VARCHAR)))", identifier(name)
            )
            for name, of in self.rows.table.columns.parts
            if name.lower() in declared
        ]
        return replace(self.rows, in_slice=self._where).select([self.rows.count(), *readings[:MAX_AGGREGATES]])
