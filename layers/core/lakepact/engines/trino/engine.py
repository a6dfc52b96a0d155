"""A Trino cluster, through its official client."""

import re
from contextlib import closing
from json import JSONDecodeError
from typing import Self

import requests
from trino import exceptions

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.engines.engine import Capabilities, Consumer, QueryFailed, QueryResult
from lakepact.engines.trino.connection import HOW_TO_NAME, connect
from lakepact.engines.trino.errors import ABOUT_THE_TABLE, FOUND_BEFORE_READING
from lakepact.model.hosted_tables import Address
from lakepact.sql.builder import Sql
from lakepact.sql.dialect import Dialect

_ENDS_THE_RUN = re.compile(
    r"\w+_CANCELED|ADMINISTRATIVELY_\w+|QUERY_QUEUE_FULL|SERVER_\w+|EXCEEDED_(TIME|CPU|SCAN)_LIMIT"
)
_CLIENT_ERRORS = (exceptions.Error, exceptions.HttpError, requests.RequestException)


class TrinoEngine:
    name = "trino"
    dialect: Dialect = TrinoDialect()
    capabilities = Capabilities(is_billed=False, is_local=False, rounds_timestamps=False)

    def __init__(self, address: Address) -> None:
        self.address, self._connection = address, connect(address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()  # type: ignore[no-untyped-call]

    def query(self, query: Sql) -> QueryResult:
        return self.stream(query, None)

    def stream(self, query: Sql, consumer: Consumer | None) -> QueryResult:
        try:
            with closing(self._connection.cursor()) as cursor:  # closing cancels a query that was interrupted
                try:
                    cursor.execute(query.text)
                except (AttributeError, JSONDecodeError, KeyError):  # the client trusts any answer of HTTP 200
                    raise self._unreachable("it does not answer as Trino does") from None
                if consumer:
                    consumer(iter(cursor.fetchone, None))
                return QueryResult(cursor.fetchall())
        except exceptions.TrinoQueryError as error:
            kind = error.error_name or "Trino error"
            ends_the_run = bool(_ENDS_THE_RUN.fullmatch(kind))
            raise QueryFailed(
                kind,
                error.message,
                may_quote_data=not (ends_the_run or FOUND_BEFORE_READING.fullmatch(kind)),
                stops_every_query=ends_the_run
                or error.error_type == "EXTERNAL"
                or bool(ABOUT_THE_TABLE.fullmatch(kind)),
            ) from None
        except exceptions.TrinoDataError:
            raise QueryFailed("a result cannot be read", "it is out of range", may_quote_data=False) from None
        except _CLIENT_ERRORS as error:
            raise self._unreachable(_cause(error)) from None

    def _unreachable(self, cause: str) -> QueryFailed:
        kind = f"Trino at {self.address} cannot be reached"
        return QueryFailed(kind, cause, may_quote_data=False, stops_every_query=True)


def _cause(error: Exception) -> str:
    """Never the whole message, which may repeat a header."""
    if status := re.match(r"error ([0-9]{3})", str(error)):
        is_refusal = status[1] in ("401", "403")
        return (
            f"it refused the credentials, or got none; {HOW_TO_NAME}" if is_refusal else f"it answered HTTP {status[1]}"
        )
    known = re.search(r"\[Errno -?\d+\] ([\w ]+)|\[SSL: (\w+)\]|(timed out|Connection aborted|redirects)", str(error))
    return next(filter(None, known.groups())) if known else type(error).__name__
