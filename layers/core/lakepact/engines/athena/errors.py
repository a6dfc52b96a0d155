"""Why Athena failed a query: by its numeric ErrorType first, since a message's wording changes and may quote data."""

import re

from pyathena.model import AthenaQueryExecution

from lakepact.engines.engine import LimitReached, QueryFailed
from lakepact.engines.trino.errors import ABOUT_THE_TABLE, FOUND_BEFORE_READING

# https://docs.aws.amazon.com/athena/latest/ug/error-reference.html
_OUT_OF_RESOURCES = range(9)
_TIMED_OUT = (206, 210)
_THROTTLED = range(1400, 1407)
_DENIED = (1500, 1501)

_SAYS_THROTTLED = re.compile(r"Slow ?Down|ThrottlingException|Please reduce your request rate")
_SAYS_DENIED = re.compile("Access denied|Insufficient (Lake Formation )?permission", re.IGNORECASE)
_ABOUT_A_VALUE = re.compile(r"INVALID_\w+_ARGUMENT|GENERIC_USER_ERROR|HIVE_BAD_DATA")

_UNNAMED = "Athena error"
_NEWEST_ICEBERG_FORMAT = 2
_MAY_BE_THE_FORMAT = re.compile(rf"ICEBERG_\w+|HIVE_\w+|GENERIC_INTERNAL_ERROR|NOT_SUPPORTED|{_UNNAMED}")


def is_retryable(execution: AthenaQueryExecution) -> bool:
    """Whether the same query may work if it is started again."""
    kind, detail = _kind_and_detail(execution)
    says_so = not _ABOUT_A_VALUE.fullmatch(kind) and _SAYS_THROTTLED.search(detail)
    return bool(execution.retryable or execution.error_type in _THROTTLED or (says_so and not _is_known(execution)))


def failure_of(execution: AthenaQueryExecution, iceberg_format: int = 0) -> QueryFailed:
    """`iceberg_format` is the highest format version among the Iceberg tables that the query reads."""
    reason, scanned = execution.state_change_reason or "no reason given", execution.data_scanned_in_bytes or 0
    if execution.error_type in _TIMED_OUT or reason == "Query timeout":
        return LimitReached("the query reached Athena's time limit", reason, scanned)
    if execution.state == "CANCELLED":
        is_cut_off = re.search("bytes scanned|data usage", reason, re.IGNORECASE)
        kind = "the query reached the workgroup's byte cut-off" if is_cut_off else "the query was cancelled"
        return LimitReached(kind, reason, scanned)
    kind, detail = _kind_and_detail(execution)
    is_denied = execution.error_type in _DENIED or (not _is_known(execution) and bool(_SAYS_DENIED.match(reason)))
    failure = QueryFailed(
        kind,
        detail,
        may_quote_data=not (is_denied or FOUND_BEFORE_READING.fullmatch(kind)),
        stops_every_query=bool(is_denied or is_retryable(execution) or ABOUT_THE_TABLE.fullmatch(kind)),
    )
    if _is_known(execution) or _ABOUT_A_VALUE.fullmatch(kind):
        failure.is_out_of_resources = execution.error_type in _OUT_OF_RESOURCES
    has_other_cause = _is_known(execution) or is_denied or failure.is_out_of_resources
    if iceberg_format > _NEWEST_ICEBERG_FORMAT and _MAY_BE_THE_FORMAT.fullmatch(kind) and not has_other_cause:
        why = f"Athena cannot read Iceberg format version {iceberg_format}; write the table with format-version 2"
        return QueryFailed(kind, why, may_quote_data=False, stops_every_query=True)
    return failure


def _is_known(execution: AthenaQueryExecution) -> bool:
    """Other types are broad, such as "internal error", so the wording may still tell more."""
    return execution.error_type in (*_OUT_OF_RESOURCES, *_TIMED_OUT, *_THROTTLED, *_DENIED)


def _kind_and_detail(execution: AthenaQueryExecution) -> tuple[str, str]:
    reason = execution.state_change_reason or "no reason given"
    named = re.match(r"([A-Z_]+): (.*)", reason, re.DOTALL)
    return (named[1], named[2]) if named else (_UNNAMED, reason)
