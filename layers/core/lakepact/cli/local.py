"""`lakepact local`: start the stack on this machine, and say what it finds."""

import json
import os
import signal
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from wsgiref.types import WSGIApplication

import typer
from werkzeug import Request, Response

from lakepact.cli import UNVERIFIED
from lakepact.cli.output import spinner
from lakepact.cli.stacks import LOCAL_DESCRIPTION, LOCAL_PORT
from lakepact.cli.text import badge, coverage, say
from lakepact.errors import Refused
from lakepact.local.cloud import local_cloud
from lakepact.local.example import write_example
from lakepact.local.serving import LOOPBACK, serving
from lakepact.local.site import site_application, write_site
from lakepact.local.stack import LocalStack
from lakepact.local.watching import FolderWatcher
from lakepact.monitoring.overview import index_of

POLL_SECONDS = 0.5


def run_once(folder: Path | None, out: Path | None, variables: str, *, with_trino: bool) -> None:
    with _started(folder, variables, with_trino=with_trino) as (stack, _, _):
        _Reporter(stack).report_changes()
        if out:
            write_site(stack.stores.published, out)
            say(f"Wrote the dashboard to {out}. To see it: python -m http.server --bind {LOOPBACK} -d {out}")
        if stack.dead_letters():
            raise typer.Exit(UNVERIFIED)


def run_until_stopped(folder: Path | None, port: int | None, variables: str, *, with_trino: bool) -> None:
    port = _free_port(port)
    with (
        suppress(KeyboardInterrupt),
        _started(folder, variables, with_trino=with_trino) as (stack, watcher, watched),
        serving(local_application(stack), port) as address,
    ):
        reporter, minute = _Reporter(stack), None
        reporter.report_changes()
        say()
        say("Dashboard: ", (f"{address}/", "bold underline"))
        say(f"Watching {watched}. Save a contract or change the lake there; Ctrl-C stops.")
        while True:
            time.sleep(POLL_SECONDS)
            if (now := datetime.now(UTC)).minute != minute:
                stack.clock.advance(now)
                minute = now.minute
            watcher.sync()
            reporter.report_changes()


@contextmanager
def _started(
    folder: Path | None, variables: str, *, with_trino: bool
) -> Iterator[tuple[LocalStack, FolderWatcher, Path]]:
    if folder and not (folder / "contracts").is_dir():
        raise Refused(
            f"{folder} has no contracts/ folder; it should hold contracts/<team>/ and lake/<database>/<table>/"
        )
    with ExitStack() as resources:
        # So that being told to stop also stops Trino.
        resources.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        with spinner() as progress:
            if folder is None:
                folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="lakepact-example-")))
                write_example(folder)
            progress("starting Trino, which takes about half a minute" if with_trino else "starting the stack")
            cloud = resources.enter_context(local_cloud(with_trino=with_trino))
            stack = LocalStack(cloud, on_athena=with_trino, variables=variables)
            watcher = FolderWatcher(folder, stack, lambda message: say(badge("warning"), message, is_error=True))
            progress("loading the lake and checking its contracts")
            watcher.sync()
        yield stack, watcher, folder


def local_application(stack: LocalStack) -> WSGIApplication:
    """The dashboard, and what `--stack` reads."""
    site = site_application(stack.stores.published)
    description = Response(json.dumps(stack.description()), content_type="application/json")
    return Request.application(lambda request: description if request.path == LOCAL_DESCRIPTION else site)


def _free_port(asked: int | None) -> int:
    try:
        socket.create_server((LOOPBACK, LOCAL_PORT if asked is None else asked)).close()
    except OSError as error:
        if asked is None:
            return 0
        raise Refused(f"port {asked} cannot be used: {os.strerror(error.errno or 0)}") from None
    return LOCAL_PORT if asked is None else asked


class _Reporter:
    def __init__(self, stack: LocalStack) -> None:
        self._stack = stack
        self._seen = index_of([])
        self._dead_letters = 0

    def report_changes(self) -> None:
        index = self._stack.stores.published.index()
        for entry in [contract for contract in index.contracts if contract not in self._seen.contracts]:
            say(
                badge(entry.shown_state or entry.state),
                (f"{entry.id} {entry.version}", "bold"),
                f": {coverage(entry.counts)}",
            )
            if entry.blocked_deliveries:
                say(badge("blocked"), (entry.id, "bold"), ": its latest delivery was not released")
        for refusal in [refusal for refusal in index.refusals if refusal not in self._seen.refusals]:
            for error in refusal.diagnostics:
                say(badge("refused"), (f"{refusal.key}:{error.line or 1}", "bold"), f": {error.message}")
        self._seen = index
        if (count := self._stack.dead_letters()) > self._dead_letters:
            say(badge("error"), "a function kept failing, so some results are missing; its log is above", is_error=True)
            self._dead_letters = count
