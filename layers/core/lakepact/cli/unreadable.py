"""For commands that describe data, and so have no result in which to say that it cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from lakepact.cli.output import UNVERIFIED
from lakepact.errors import CannotVerify


@contextmanager
def unreadable_reported() -> Iterator[None]:
    from lakepact.cli.text import say
    from lakepact.errors import Unavailable

    try:
        yield
    except (CannotVerify, Unavailable) as why:
        say(("error", "bold red"), f": {why}", is_error=True)
        raise typer.Exit(UNVERIFIED) from None
