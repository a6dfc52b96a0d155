"""What `lakepact local` prints as its stack works: states, refusals and alerts."""

import json
from typing import TextIO

from lakepact.cli.text import badge, coverage, say
from lakepact.formats import Json
from lakepact.local.stack import LocalStack
from lakepact.local.subscriber import Subscriber
from lakepact.monitoring.overview import index_of

_INDENT = " " * 12


class Reporter:
    def __init__(self, stack: LocalStack, alerts_file: TextIO | None) -> None:
        self._stack, self._alerts_file = stack, alerts_file
        self._subscriber = Subscriber(stack.template.outputs()["AlertsTopic"])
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
        for message in self._subscriber.news():
            if self._alerts_file:
                print(json.dumps(message), file=self._alerts_file, flush=True)
            _print_alert(message)
        if (count := self._stack.dead_letters()) > self._dead_letters:
            say(badge("error"), "a function kept failing, so some results are missing; its log is above", is_error=True)
            self._dead_letters = count


def _print_alert(message: Json) -> None:
    urgency, team = (message["MessageAttributes"][name]["Value"] for name in ("urgency", "team"))
    headline, *lines = message["Message"].split("\n")
    say((f"{'ALERT':<12}", "bold red" if urgency == "page" else "bold"), f"{urgency} {team}: ", (headline, "bold"))
    for line in lines:
        say(_INDENT, line)
