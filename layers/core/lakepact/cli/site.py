"""`--out`: a copy of the dashboard in a folder."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from lakepact.words import printable

if TYPE_CHECKING:
    from lakepact.results.reports import CheckReport


def site_at(folder: Path | None) -> "Callable[[CheckReport], None]":
    """Gives the function that adds a run. A folder that will not do is refused now, before any data is read."""
    if folder is None:
        return lambda _: None
    from lakepact.local.site_folder import SiteFolder

    site = SiteFolder(folder)

    def add(report: "CheckReport") -> None:
        why = site.add(report)
        outcome = f"The dashboard keeps its result: {why}" if why else "Added to the dashboard"
        serve = f"python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(folder))}"
        print(printable(f"{outcome}. To see it: {serve}"), file=sys.stderr)

    return add
