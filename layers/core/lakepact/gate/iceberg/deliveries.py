"""Which deliveries a table holds. The list is in table properties, since those outlive snapshots.

Glue takes at most 512,000 characters in one property. So `lakepact.deliveries` lists the newest, and each time that it
fills, its list moves to `lakepact.deliveries.1`, then `.2`, and so on.
"""

from collections.abc import Iterator
from itertools import count

from pyiceberg.table import Table
from pyiceberg.table.snapshots import ancestors_of

from lakepact.errors import CannotVerify

PROPERTY = "lakepact.deliveries"
SUMMARY_KEY = "lakepact.delivery"
PER_PROPERTY = 10_000


def holds(table: Table, delivery: str) -> bool:
    """Raises CannotVerify if that cannot be known."""
    archived = (listed.split() for name, listed in table.properties.items() if name.startswith(f"{PROPERTY}."))
    if delivery in _newest(table) or any(delivery in deliveries for deliveries in archived):
        return True
    commits = getattr(table.metadata, "last_sequence_number", 0)  # format version 1 does not count them
    if _was_cut_short(table) and not 0 < commits <= len(table.snapshots()):
        raise CannotVerify(
            f"it may have this delivery already: Lakepact 0.1.0 recorded only the last {PER_PROPERTY:,}, and older "
            "snapshots may have expired; if you will gate none of the older ones again, rename the table property "
            f"{PROPERTY} to {next(_unused_names(table))}"
        )
    return False


def properties_with(table: Table, delivery: str) -> dict[str, str]:
    """The properties to set in the commit that appends the delivery."""
    older = [other for other in _newest(table) if other != delivery]
    if len(older) + 1 < PER_PROPERTY:
        return {PROPERTY: " ".join([*older, delivery])}
    lists = (" ".join(older[start : start + PER_PROPERTY]) for start in range(0, len(older), PER_PROPERTY))
    return {**dict(zip(_unused_names(table), lists, strict=False)), PROPERTY: delivery}


def _newest(table: Table) -> list[str]:
    listed: list[str] = table.properties.get(PROPERTY, "").split()
    if not _was_cut_short(table):
        return listed
    summaries = (snapshot.summary for snapshot in ancestors_of(table.current_snapshot(), table.metadata))
    committed = [summary[SUMMARY_KEY] for summary in summaries if summary and summary[SUMMARY_KEY]]
    return [*dict.fromkeys([*reversed(committed), *listed])]


def _was_cut_short(table: Table) -> bool:
    """Only 0.1.0 filled the property, and then dropped its oldest entries. Their snapshots still name them."""
    return len(table.properties.get(PROPERTY, "").split()) >= PER_PROPERTY


def _unused_names(table: Table) -> Iterator[str]:
    return (name for number in count(1) if (name := f"{PROPERTY}.{number}") not in table.properties)
