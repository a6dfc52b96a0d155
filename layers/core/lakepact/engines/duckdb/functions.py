"""Python functions for what DuckDB lacks, or does too leniently."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace

import duckdb

from lakepact.model.patterns import for_python

REGEX_SECONDS = 2.0
# What each value, and each of its characters, adds to that. A pattern that does not run away needs a hundredth.
_SECONDS_A_VALUE, _SECONDS_A_CHARACTER = 2e-4, 2e-6
TOO_SLOW = "the pattern takes too long on these values; rewrite it without nested repeats, or without lookarounds"


class _TimedPattern:
    """Once it has used up its time it stays so, so that finding the check at fault costs no more."""

    def __init__(self, rewritten: str) -> None:
        import regex

        self._compiled = regex.compile(for_python(rewritten))
        self._seconds_left = REGEX_SECONDS

    def matches(self, text: str) -> bool:
        if self._seconds_left > 0:
            self._seconds_left += _SECONDS_A_VALUE + _SECONDS_A_CHARACTER * len(text)
            start = time.thread_time()
            with suppress(TimeoutError, MemoryError):
                found = self._compiled.search(text, timeout=self._seconds_left)
                self._seconds_left -= time.thread_time() - start
                return found is not None
        self._seconds_left = 0
        raise TimeoutError(TOO_SLOW)


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(text, parse_int=str, parse_constant=int)  # int() refuses NaN and Infinity
        return True
    return False


def python_functions() -> dict[str, tuple[Callable[..., bool], int]]:
    """By name in SQL: the function, and how many texts it takes."""
    patterns: dict[str, _TimedPattern] = {}

    def matches(text: str, rewritten: str) -> bool:
        if rewritten not in patterns:
            patterns[rewritten] = _TimedPattern(rewritten)
        return patterns[rewritten].matches(text)

    return {"lakepact_matches": (matches, 2), "lakepact_is_json": (_is_json, 1)}


def register(connection: duckdb.DuckDBPyConnection, name: str, function: Callable[..., bool], texts: int) -> None:
    with _importable_numpy():
        connection.create_function(name, function, [duckdb.sqltype("VARCHAR")] * texts, duckdb.sqltype("BOOLEAN"))


@contextmanager
def _importable_numpy() -> Iterator[None]:
    """DuckDB 2.0 registers no function until it has loaded numpy's core, which a function of plain values never uses.

    numpy would take 49 MiB of a Lambda layer, so where it is not installed, an empty module stands in for that call.
    Where it is installed it must be the real one, since DuckDB keeps the module for the caller's own data frames.
    """
    if find_spec("numpy"):
        yield
        return
    sys.modules["numpy"] = ModuleType("numpy")
    vars(sys.modules["numpy"]).update(__version__="2.0.0", _core=SimpleNamespace(multiarray=None))
    try:
        yield
    finally:
        del sys.modules["numpy"]
