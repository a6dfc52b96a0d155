"""One query that computes many aggregates of a table, each grouped by any keys.

A request gets rows as GROUP BY would give them: the values of its keys as text, then its aggregates. With no keys that
is one row. A scan that has the table's partitions groups by their keys as well, and gives each partition's state.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lakepact.sql.builder import TRUE, Binding, Sql, all_of, any_of, bindings_of, identifier, joined, named, select, sql
from lakepact.sql.metric_query import MetricState, Row, TimeDependence, WholeScan
from lakepact.sql.partitions import KeyValues, Partition, PartitionListing
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table

# Athena takes 262,144 bytes, and Trino compiles 2,000 aggregates but not 4,000.
MAX_QUERY_BYTES = 240_000
MAX_AGGREGATES = 1000

_GUARD_BYTES = 80  # around an aggregate that only some grouping sets need

_GroupingSet = frozenset[Sql]


@dataclass(frozen=True)
class ScanRequest:
    """What one check, or one column of a profile, asks of a scan."""

    aggregates: Sequence[Sql]
    group_by: Sequence[Sql] = ()  # any expressions, but no bare number, which SQL takes for a column's position
    state: MetricState | None = None  # with one, unchanged partitions need not be read again
    time_dependence: TimeDependence | None = None
    joined: Sql | None = None  # scanned in place of the table
    other_tables: Sequence[Table] = ()  # that `joined` reads
    is_user_sql: bool = False  # so it is the first suspect when a scan fails
    is_sensitive: bool = False  # if its values or its keys may be. Nothing of it is then stored
    is_optional: bool = False  # no verdict depends on it, so no effort is spent on finding why it failed
    fails_with: str | None = None  # the request whose expressions an optional one repeats
    may_store: Callable[[Row], bool] = lambda _: True  # given one group's aggregates
    max_rows: int | None = None  # for keys that may have many values: it gets its own scan, which fails past this

    @property
    def scan_key(self) -> Hashable:
        """Equal for the requests that can share a scan."""
        return self.joined, self.max_rows and (self.max_rows, *self.group_by)


@dataclass(frozen=True)
class ScanResult:
    """By the name of the request."""

    rows: dict[str, list[Row]]
    states: dict[str, dict[KeyValues, list[Row]]]  # for each partition that has rows: group keys, then the state


@dataclass(frozen=True)
class Scan:
    rows: Rows
    requests: Mapping[str, ScanRequest]  # all with the same `scan_key`
    listing: PartitionListing | None = None  # with one, each request that has a state gets it for each partition
    only: frozenset[Partition] | None = None  # None reads every partition
    with_fallback: bool = True  # beside a state that might not merge, compute the request's aggregates too

    @property
    def joined(self) -> Sql | None:
        return next((request.joined for request in self.requests.values()), None)

    @property
    def max_rows(self) -> int | None:
        return next((request.max_rows for request in self.requests.values()), None)

    @cached_property
    def query(self) -> Sql:
        return self._unlimited() if self.max_rows is None else sql("{} LIMIT {}", self._unlimited(), self.max_rows + 1)

    def _unlimited(self) -> Sql:
        relation, texts = self.joined or self.rows.table.relation, [*map(_as_text, self._keys)]
        if len(self._grouping_sets) <= 1:
            query = select([*self._aggregates, *texts], relation, self._where)
            return sql("{} GROUP BY {}", query, joined(self._keys)) if self._keys else query
        grouping = sql("grouping({})", joined(self._keys))
        states = {
            aggregate for request in self.requests.values() if request.state for aggregate in request.state.aggregates
        }

        def column(aggregate: Sql, wanted_in: set[_GroupingSet]) -> Sql:
            if aggregate in states or len(wanted_in) == len(self._grouping_sets):
                return aggregate
            # A user's expression may divide by what is zero in a group that it was not asked for.
            is_wanted = any_of(*(sql("{} = {}", grouping, number) for number in sorted(map(self._number, wanted_in))))
            return sql("IF({}, {}, NULL)", is_wanted, aggregate)

        columns = [column(*entry) for entry in self._aggregates.items()]
        sets = (sql("({})", joined(key for key in self._keys if key in keys)) for keys in self._grouping_sets)
        query = select([*columns, *texts, grouping], relation, self._where)
        return sql("{} GROUP BY GROUPING SETS ({})", query, joined(sets))

    def read(self, returned: Sequence[Row]) -> ScanResult:
        positions = {column: at for at, column in enumerate([*self._aggregates, *map(_as_text, self._keys)])}
        by_number: dict[int, list[Row]] = defaultdict(list)
        for row in returned:
            by_number[row[-1] if len(self._grouping_sets) > 1 else 0].append(row)

        def selected(keys: Sequence[Sql], aggregates: Sequence[Sql]) -> list[Row]:
            wanted = [positions[column] for column in (*map(_as_text, keys), *aggregates)]
            return [[row[at] for at in wanted] for row in by_number[self._number(frozenset(keys))]]

        result, width = ScanResult({}, {}), len(self._partition_keys)
        for name, request in self.requests.items():
            keys = [*map(_as_column, request.group_by)]
            if whole := self._whole_scan(request):
                partitions = selected(self._partition_keys, whole.aggregates)
                total, found = whole.read([row[width:] for row in partitions])
                result.rows[name] = [total]
                result.states[name] = {tuple(row[:width]): [own] for row, own in zip(partitions, found, strict=True)}
                continue
            if self._computes_aggregates(request):
                result.rows[name] = selected(keys, request.aggregates)
            if self.listing and request.state:
                states = result.states[name] = {}
                for row in selected([*self._partition_keys, *keys], request.state.aggregates):
                    states.setdefault(tuple(row[:width]), []).append(row[width:])
        return result

    def of(self, names: Sequence[str]) -> "Scan":
        return replace(self, requests={name: self.requests[name] for name in names})

    def unpartitioned(self) -> "Scan":
        return Scan(self.rows, self.requests)

    def within_limits(self, max_distinct_counts: int = MAX_AGGREGATES) -> Iterator["Scan"]:
        """As few scans as fit in a query each."""
        frame = select(self._keys * 3, self.joined or self.rows.table.relation, self._where)
        room = MAX_QUERY_BYTES - min(len(frame.text.encode()), MAX_QUERY_BYTES // 2)
        overhead = 2 + (_GUARD_BYTES + len(joined(self._keys).text.encode()) if self._keys else 0)
        batch: list[str] = []
        sizes: dict[Sql | Binding, int] = {}
        size = distinct_counts = 0
        for name, request in self.requests.items():
            aggregates = [aggregate for _, aggregate in self._needs(request)]
            needed: dict[Sql | Binding, int] = {column: len(column.text.encode()) + overhead for column in aggregates}
            needed |= {binding: len(binding.value.text.encode()) + 20 for binding in bindings_of(*aggregates)}
            more = sum(length for expression, length in needed.items() if expression not in sizes)
            is_full = size + more > room or len(sizes) + len(needed) > MAX_AGGREGATES
            if batch and (is_full or distinct_counts + _counts_distinct(request) > max_distinct_counts):
                yield self.of(batch)
                batch, sizes, size, distinct_counts, more = [], {}, 0, 0, sum(needed.values())
            batch.append(name)
            sizes |= needed
            size += more
            distinct_counts += _counts_distinct(request)
        if batch:
            yield self.of(batch)

    def lighter(self) -> list["Scan"]:
        """Scans to try if this one runs out of resources. A distinct count holds every value, so each runs alone."""
        heavy = [name for name, request in self.requests.items() if _counts_distinct(request)]
        if heavy and len(self.requests) > 1:
            light = [name for name in self.requests if name not in heavy]
            return [self.of(names) for names in (light, *([name] for name in heavy)) if names]
        simpler = (replace(self, with_fallback=False), self.unpartitioned()) if len(self.requests) == 1 else ()
        return [scan for scan in simpler if scan.query != self.query][:1]

    def reading_every_column(self) -> Sql:
        """To tell an unreadable table from a failing check. Counts alone would be answered from Parquet's footers."""
        declared = {field.column.lower() for field in self.rows.object.fields}
        readings = [
            sql(
                "count({})" if of.parts or of.kind == "binary" else "max(length(CAST({} AS VARCHAR)))", identifier(name)
            )
            for name, of in self.rows.table.columns.parts
            if name.lower() in declared
        ]
        return replace(self.rows, in_slice=self._where).select([self.rows.count(), *readings[:MAX_AGGREGATES]])

    def _computes_aggregates(self, request: ScanRequest) -> bool:
        if self.listing is None or request.state is None:
            return True
        wants_fallback = self.with_fallback and self.rows.dialect.prefers_one_scan
        return self.only is None and wants_fallback and not request.state.always_merges

    def _whole_scan(self, request: ScanRequest) -> WholeScan | None:
        is_whole = self._where == TRUE and not request.group_by and self.with_fallback
        return request.state.whole_scan if is_whole and request.state and self._partition_keys else None

    def _needs(self, request: ScanRequest) -> list[tuple[_GroupingSet, Sql]]:
        """Each aggregate that the request needs computed, with the keys to group it by."""
        if whole := self._whole_scan(request):
            return [(frozenset(self._partition_keys), aggregate) for aggregate in whole.aggregates]
        keys = frozenset(map(_as_column, request.group_by))
        state = request.state.aggregates if self.listing and request.state else ()
        final = request.aggregates if self._computes_aggregates(request) else ()
        by_partition = keys.union(self._partition_keys)
        return [*((by_partition, aggregate) for aggregate in state), *((keys, aggregate) for aggregate in final)]

    @cached_property
    def _aggregates(self) -> dict[Sql, set[_GroupingSet]]:
        """Equal ones are computed once."""
        found: dict[Sql, set[_GroupingSet]] = defaultdict(set)
        for request in self.requests.values():
            for keys, aggregate in self._needs(request):
                found[aggregate].add(keys)
        return found

    @cached_property
    def _grouping_sets(self) -> list[_GroupingSet]:
        return sorted({keys for wanted_in in self._aggregates.values() for keys in wanted_in}, key=self._number)

    def _number(self, keys: _GroupingSet) -> int:
        """What SQL's grouping() gives in a set's rows: a bit for each key that the set leaves out."""
        return sum(1 << at for at, key in enumerate(reversed(self._keys)) if key not in keys)

    @cached_property
    def _partition_keys(self) -> list[Sql]:
        has_state = any(request.state for request in self.requests.values())
        return [_as_column(key.value) for key in self.listing.keys] if self.listing and has_state else []

    @cached_property
    def _keys(self) -> list[Sql]:
        requested = (_as_column(key) for request in self.requests.values() for key in request.group_by)
        return list(dict.fromkeys([*self._partition_keys, *requested]))

    @cached_property
    def _where(self) -> Sql:
        return all_of(self.listing.filter_for(self.only) if self.listing and self.only else TRUE, self.rows.in_slice)


def _as_column(key: Sql) -> Sql:
    """Trino's grouping() takes only the names of columns."""
    return named(sql("({})", key) if " " in key.text and "(" not in key.text else key)


def _as_text(key: Sql) -> Sql:
    return sql("CAST({} AS VARCHAR)", key)


def _counts_distinct(request: ScanRequest) -> bool:
    return any("DISTINCT " in aggregate.text for aggregate in request.aggregates)
