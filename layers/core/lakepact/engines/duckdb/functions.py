"""Python functions for what DuckDB lacks, or does too leniently."""

import json
import time
from collections.abc import Callable
from contextlib import suppress

from lakepact.model.patterns import for_python

REGEX_SECONDS = 2.0
# What each value, and each of its characters, adds to that. A pattern that does not run away needs a hundredth.
_SECONDS_A_VALUE, _SECONDS_A_CHARACTER = 2e-4, 2e-6
TOO_SLOW = "the pattern takes too long on these values; rewrite it without nested repeats, or without lookarounds"


class _TimedPattern:
    """Once it has used up its time it stays so, so that looking for the guilty check costs no more."""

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
