"""`lakepact local`: start the stack on this machine, and say what it finds."""

import json
import os
import signal
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import FrameType
from typing import TextIO
from wsgiref.types import WSGIApplication

import typer
from werkzeug import Request, Response

from lakepact.cli import UNVERIFIED
from lakepact.cli.local_report import Reporter
from lakepact.cli.output import spinner
from lakepact.cli.stacks import LOCAL_DESCRIPTION, LOCAL_PORT
from lakepact.cli.text import badge, say
from lakepact.errors import Refused
from lakepact.local.cloud import local_cloud
from lakepact.local.example import write_example
from lakepact.local.saved_state import SavedState, saved_state
from lakepact.local.serving import LOOPBACK, serving
from lakepact.local.site import site_application, write_site
from lakepact.local.stack import LocalStack
from lakepact.local.watching import FolderWatcher

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class LocalOptions:
    folder: Path | None  # None for the example
    with_trino: bool
    parameters: dict[str, str]  # of the template
    alerts: Path | None
    state: Path | None


@dataclass(frozen=True)
class _Running:
    stack: LocalStack
    folder: Path
    watcher: FolderWatcher
    reporter: Reporter
    state: SavedState | None

    def report_and_save(self) -> None:
        """In this order, a crash may repeat an alert but cannot lose one."""
        self.reporter.report_changes()
        if self.state:
            self.state.save(self.stack, self.watcher.uploaded)


def run_once(options: LocalOptions, out: Path | None) -> None:
    with _started(options) as running:
        if out:
            write_site(running.stack.stores.published, out)
            say(f"Wrote the dashboard to {out}. To see it: python -m http.server --bind {LOOPBACK} -d {out}")
        if running.stack.dead_letters():
            raise typer.Exit(UNVERIFIED)


def run_until_stopped(options: LocalOptions, port: int | None) -> None:
    port = _free_port(port)
    with (
        suppress(KeyboardInterrupt),
        _started(options, f"http://{LOOPBACK}:{port}" if port else "") as running,
        serving(local_application(running.stack), port) as address,
    ):
        minute = None
        say()
        say("Dashboard: ", (f"{address}/", "bold underline"))
        say(f"Other commands reach this stack with --stack {'local' if port == LOCAL_PORT else address}")
        say(f"Watching {running.folder}. Save a contract or change the lake there; Ctrl-C stops.")
        while True:
            time.sleep(POLL_SECONDS)
            if (now := datetime.now(UTC)).minute != minute:
                running.stack.clock.advance(now)
                minute = now.minute
            with _uninterrupted() if running.state else nullcontext():
                if running.watcher.sync():
                    running.report_and_save()


@contextmanager
def _started(options: LocalOptions, dashboard_url: str = "") -> Iterator[_Running]:
    folder = options.folder
    if folder and not (folder / "contracts").is_dir():
        raise Refused(
            f"{folder} has no contracts/ folder; it should hold contracts/<team>/ and lake/<database>/<table>/"
        )
    with ExitStack() as resources:
        # So that being told to stop also stops Trino.
        resources.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        alerts_file = resources.enter_context(_appending(options.alerts)) if options.alerts else None
        state = resources.enter_context(saved_state(options.state)) if options.state else None
        with spinner() as progress:
            if folder is None:
                folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="lakepact-example-")))
                write_example(folder)
            progress("starting Trino, which takes about half a minute" if options.with_trino else "starting the stack")
            cloud = resources.enter_context(local_cloud(with_trino=options.with_trino))
            stack = LocalStack(
                cloud, on_athena=options.with_trino, parameters=options.parameters, dashboard_url=dashboard_url
            )
            watcher = FolderWatcher(folder, stack, _warn, state.restore(stack) if state else {})
            running = _Running(stack, folder, watcher, Reporter(stack, alerts_file), state)
            progress("loading the lake and checking its contracts")
            if state:
                stack.catch_up()
            watcher.sync()
        running.report_and_save()
        yield running


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Puts off a first Ctrl-C until this ends, so that what the stack has answered is also saved."""
    stops: list[int] = []

    def put_off(number: int, _: FrameType | None) -> None:
        if stops:
            raise KeyboardInterrupt
        stops.append(number)

    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers.callback(signal.signal, number, signal.signal(number, put_off))
        yield
    if stops:
        raise KeyboardInterrupt


def _appending(file: Path) -> TextIO:
    try:
        return file.open("a", encoding="utf-8")
    except OSError as error:
        raise Refused(f"{file} cannot be written: {error.strerror}") from None


def _warn(message: str) -> None:
    say(badge("warning"), message, is_error=True)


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
