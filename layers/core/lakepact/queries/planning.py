"""From a check to its probe."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import assert_never

from lakepact.contracts import checks
from lakepact.contracts.checks import Check
from lakepact.contracts.fields import SchemaObject
from lakepact.errors import CannotVerify
from lakepact.queries import aggregates, row_checks, structure
from lakepact.queries.arrivals import age_despite_doubt
from lakepact.queries.duplicates import duplicates
from lakepact.queries.orphans import orphans
from lakepact.queries.probe import Probe
from lakepact.queries.rows import Rows


def probe_for(  # noqa: C901 - one line for each kind of measure
    check: Check, rows: Rows, rows_of: Callable[[SchemaObject], Rows], arrivals_until: datetime | None
) -> Probe:
    """Raises CannotVerify if the check cannot be measured on this table."""
    match measure := check.measure:
        case checks.TablePresent():
            return structure.table_present(rows)
        case checks.RowCount():
            return structure.row_count(rows)
        case checks.UndeclaredColumns():
            return structure.undeclared_columns(rows)
        case checks.MalformedLines():
            return structure.malformed_lines(rows)
        case checks.UnregisteredPartitions():
            return structure.unregistered_partitions(rows)
        case checks.ColumnPresent(field):
            return structure.column_present(rows, field)
        case checks.OfDeclaredType(field):
            return structure.of_declared_type(rows, field)
        case checks.OfOneOfTypes():
            return structure.of_one_of_types(rows, measure)
        case checks.Offenders():
            is_share = any(limit.share_of == "considered" for limit in check.limits)
            return row_checks.offenders(rows, measure, counts_considered=is_share)
        case checks.BreakingRows():
            return row_checks.breaking_rows(rows, measure)
        case checks.Duplicates():
            return duplicates(rows, measure)
        case checks.Orphans():
            return orphans(rows, rows_of(measure.parent), measure)
        case checks.Aggregate():
            return aggregates.aggregate(rows, measure)
        case checks.ValuesNotFound():
            return aggregates.values_not_found(rows, measure)
        case checks.Age() if measure.field is None:
            age_of = partial(aggregates.age, measure=measure, arrivals_until=arrivals_until)
            return age_despite_doubt(check, rows, arrivals_until, age_of)
        case checks.Age():
            return aggregates.age(rows, measure, arrivals_until)
        case checks.QueryValue():
            from lakepact.queries.statements import query_value

            return query_value(rows, [rows_of(each) for each in measure.query.objects], measure)
        case checks.Unrunnable(reason):
            raise CannotVerify(reason)
        case _:
            assert_never(measure)
