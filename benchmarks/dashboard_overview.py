"""Open the overview of many contracts in Chromium, and report its size and its speed against a page of fifty."""

import argparse
import gzip
import json
import mimetypes
import random
import shutil
import statistics
import string
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from msgspec import structs
from playwright.sync_api import Browser, sync_playwright

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.documents.document import read_document
from lakepact.local.serving import serving
from lakepact.local.site_folder import DASHBOARD, record_of
from lakepact.monitoring.compliance import ComplianceInputs, contract_compliance
from lakepact.monitoring.history import KEPT_DAYS, with_run
from lakepact.monitoring.models import ComplianceSummary, Index
from lakepact.monitoring.overview import index_of, summary_of
from lakepact.records import encode
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import before_any_run

MOST_BYTES = 300_000
MOST_SLOWDOWN = 5
ONE_PAGE = 50  # as many as the list draws at once

Json = dict[str, Any]

# Each is timed until the page has been laid out again.
NOTE_WHEN_DRAWN = """window.drawn = new Promise((done) => new MutationObserver((_, observer) => {
    if (!document.querySelector("tbody") || !document.body.offsetHeight) return;
    done(performance.now());
    observer.disconnect();
}).observe(document, {childList: true, subtree: true}));"""
ACTIONS = {
    "Type in the search": """const box = document.querySelector("input");
        box.value = round % 2 ? "" : "a"; box.dispatchEvent(new Event("input"));""",
    "Sort by name": """await new Promise((done) => {
        onhashchange = done; location.hash = round % 2 ? "/?sort=name" : "/?sort=-name"; });""",
}


def varied_contracts(chance: random.Random) -> Iterator[Contract]:
    """Names are drawn from many made-up words, so that they compress no better than real ones."""
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(600)]
    shapes = []
    for number in range(60):
        options: list[Json] = [{"required": True}, {"unique": True}, {"logicalType": "integer"}, {}]
        columns = [{"name": name, **chance.choice(options)} for name in chance.sample(words, chance.randint(3, 25))]
        content = {
            "apiVersion": "v3.2.0",
            "kind": "DataContract",
            "id": "shape",
            "version": "1",
            "status": "active",
            "domain": words[number % 12],
            "tags": chance.sample(words[:30], 2),
            "team": {"members": [{"username": f"{chance.choice(words)}@example.com", "role": "owner"}]},
            "schema": [{"name": name, "properties": columns} for name in chance.sample(words, chance.randint(1, 3))],
        }
        shapes.append(compile_contract(read_document(json.dumps(content).encode(), "shape.json"), CompileContext()))
    while True:
        name, version = chance.sample(words, 3), f"{chance.randint(1, 4)}.{chance.randint(0, 12)}.0"
        yield replace(chance.choice(shapes), id="-".join(name), name=" ".join(name).capitalize(), version=version)


def summary(contract: Contract, chance: random.Random) -> ComplianceSummary:
    now, team, runs, histories = datetime.now(UTC), f"team-{chance.randint(1, 40)}", [], {}
    for suite in contract.suites:
        checks = [clause for clause in contract.clauses if clause.id in suite.checks and not clause.depends_on_storage]
        clauses = [structs.replace(before_any_run(check), state="pass") for check in checks]
        if chance.random() < 0.08:
            reason = f"{chance.randint(1, 9999):,} of {chance.randint(10**4, 10**8):,} rows have a value that is null"
            broken, state = chance.randrange(len(clauses)), chance.choice(["fail", "warn", "unverified"])
            clauses[broken] = structs.replace(clauses[broken], state=state, reason=reason)
        as_of = now - timedelta(seconds=chance.randint(0, 3000))
        runs.append(record_of(SuiteRun(suite.name, as_of, clauses), contract, team))
        # The overview reads only each day's state, so the days are made up rather than run one by one.
        dates = [f"{now - timedelta(days=day):%Y-%m-%d}" for day in reversed(range(KEPT_DAYS))]
        states = "".join(chance.choices("pwufc", weights=[94, 2, 1, 2.5, 0.5], k=KEPT_DAYS))
        history = with_run(None, runs[-1])
        histories[suite.name] = structs.replace(history, days=structs.replace(history.days, at=dates, states=states))
    return summary_of(contract_compliance(contract, team, ComplianceInputs(runs), histories), histories)


def measure(browser: Browser, index: Index) -> dict[str, float]:
    sent: dict[str, int] = {}
    files = {f"/{file.relative_to(DASHBOARD).as_posix()}": file.read_bytes() for file in DASHBOARD.rglob("*.*")}
    files["/data/index.json"] = encode(index)
    compressed = {path: gzip.compress(body, 6) for path, body in files.items()}

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        path = environ["PATH_INFO"]
        sent[path] = len(compressed[path])
        start_response("200 OK", [("Content-Type", mimetypes.guess_type(path)[0] or ""), ("Content-Encoding", "gzip")])
        return [compressed[path]]

    with serving(application) as address, browser.new_page() as page:
        page.add_init_script(NOTE_WHEN_DRAWN)
        loads = []
        for _ in range(5):
            page.goto(f"{address}/index.html")
            loads.append(page.evaluate("window.drawn"))
        found = {"bytes": sum(sent.values()), "Load": statistics.median(loads)}
        for name, action in ACTIONS.items():
            timed = f"""async (round) => {{ const start = performance.now(); {action}
                document.body.offsetHeight; return performance.now() - start; }}"""
            found[name] = statistics.median(page.evaluate(timed, turn) for turn in range(10))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contracts", type=int, default=2000)
    count, chance = parser.parse_args().contracts, random.Random(1)
    contracts = varied_contracts(chance)
    summaries = [summary(next(contracts), chance) for _ in range(count)]
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        few, many = (measure(browser, index_of(shown)) for shown in (summaries[:ONE_PAGE], summaries))
    print(f"| Overview, with {KEPT_DAYS} days of history | {ONE_PAGE} contracts | {count:,} contracts | Target |")
    print("|---|---|---|---|")
    sizes = [f"{size / 1000:.0f} KB" for size in (few["bytes"], many["bytes"], MOST_BYTES)]
    print(f"| All that is fetched, gzipped | {sizes[0]} | {sizes[1]} | under {sizes[2]} |")
    slowdowns = {name: many[name] / few[name] for name in ("Load", *ACTIONS)}
    for name, ratio in slowdowns.items():
        print(f"| {name} | {few[name]:.0f} ms | {many[name]:.0f} ms ({ratio:.1f}x) | under {MOST_SLOWDOWN}x |")
    return 0 if many["bytes"] < MOST_BYTES and max(slowdowns.values()) < MOST_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
