"""Stop a query on DuckDB that takes far longer than its data can explain."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from lakepact.engines.engine import QueryFailed
from lakepact.errors import Refused
from lakepact.words import counted

VARIABLE = "LAKEPACT_QUERY_SECONDS"
BASE_SECONDS = 30
_BYTES_A_SECOND = 1_000_000  # a scan is some thirty times as fast
_POLL_SECONDS = 0.2
_Result = TypeVar("_Result")


def seconds_allowed(input_bytes: int) -> int:
    if not (stated := os.environ.get(VARIABLE)):
        return BASE_SECONDS + input_bytes // _BYTES_A_SECOND
    if not (stated.isascii() and stated.isdecimal() and 0 < len(stated.lstrip("0")) < 10):
        raise Refused(f"{VARIABLE} must be a whole number of seconds, such as 600")
    return int(stated)


def within(seconds: int, work: Callable[[], _Result], interrupt: Callable[[], None]) -> _Result:
    """By the clock and by the processor both, so that a busy machine does not stop a sound query.

    DuckDB does not look at signals while it works, so this thread only waits, and Ctrl-C reaches it.
    """
    start = time.process_time()
    with ThreadPoolExecutor(1) as worker:
        running = worker.submit(work)
        try:
            wait([running], seconds)
            while not running.done() and time.process_time() - start < seconds:
                wait([running], _POLL_SECONDS)
            if running.done():
                return running.result()
        finally:
            while not running.done():
                interrupt()
                wait([running], _POLL_SECONDS)
    advice = f"it was stopped after {counted(seconds, 'second')}; simplify the rule, or set {VARIABLE}"
    raise QueryFailed("Time limit", advice, may_quote_data=False)
