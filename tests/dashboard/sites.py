"""Sites to look at. The latest results are real checks; the days before them are made up from those."""

import json
import random
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.contracts.diff.compare import diff
from lakepact.documents.document import read_document
from lakepact.engines.engine import AthenaOptions
from lakepact.local.site_folder import SiteFolder, record_of
from lakepact.local.site_incidents import site_incidents
from lakepact.model.targets import LocalFiles
from lakepact.model.timestamps import iso
from lakepact.monitoring.compliance import ComplianceInputs
from lakepact.monitoring.models import ContractVersion, DeliverySummary, IncidentSummary
from lakepact.monitoring.publisher import Publication
from lakepact.products.graph import graph_of
from lakepact.products.summaries import contract_summary, product_summary
from lakepact.profiling.comparison import compare
from lakepact.profiling.profile import take_profile
from lakepact.records import from_json, to_json
from lakepact.results.profiles import LatestProfile
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract, objects_read_by
from lakepact.sources.source import Sources
from tests.support.documents import document
from tests.support.schemas import valid


def ago(**span):
    return iso(datetime.now(UTC) - timedelta(**span))


class Site:
    def __init__(self, folder):
        self.folder, self._site, self._contracts, self._others = folder, SiteFolder(folder), [], {}

    def compile(self, content, *suite_files):
        """A relationship finds an earlier contract as <id>.odcs.yaml."""
        self._others[f"{content['id']}.odcs.yaml"] = found = document(content)
        around = CompileContext(sibling=self._others.get, suite_files=[*map(document, suite_files)])
        return compile_contract(found, around)

    def add(self, contract, team, data, *, days=1, well_until=0, age=timedelta(minutes=4), profiled=False, **inputs):
        """`data` has a path for each object. The contract has been as it is now for `well_until` days.

        The input `incident` holds what a stack would add to its incidents.
        """
        targets = {
            table: LocalFiles((str(data[table.name]),)) for table in objects_read_by(contract) if table.name in data
        }
        with Sources(AthenaOptions()) as sources:
            run_context = RunContext(sources, datetime.now(UTC) - age, targets=targets)
            checked = check_contract(contract, run_context).runs
            profiles = {suite.name: _profile(contract, suite, run_context) for suite in contract.suites if profiled}
        runs = [_as_on_athena(record_of(run, contract, team)) for run in checked]
        by_stack = {"opened_at": iso(run_context.as_of - timedelta(days=well_until)), "can_respond": True}
        by_stack |= inputs.pop("incident", {})
        inputs["table_incidents"] = [replace(part, **by_stack) for part in site_incidents(contract, runs, [])]
        inputs["charts"] = {run.suite: run.watch for run in checked}
        past = [earlier for run in runs for earlier in _past(run, contract.id, days, well_until)]
        inputs = ComplianceInputs(runs, profiles=profiles, **inputs)
        self._site.publish(contract, team, Publication(inputs, past_runs=past))
        self._contracts.append(contract_summary(contract, team, self._others.get))

    def add_products(self, *products):
        summaries = [product_summary(document(content), team) for team, content in products]
        self.write("graph.json", valid("graph", to_json(graph_of(summaries, self._contracts))))

    def refuse(self, key, text):
        errors = [vars(diagnostic) for diagnostic in read_document(text.encode(), key).diagnostics]
        upload = {"key": key, "version_id": "1", "at": ago(minutes=25), "team": key.split("/")[1]}
        index = self.read("index.json")
        index["refusals"].append({**upload, "errors": len(errors), "diagnostics": errors})
        self.write("index.json", valid("index", index))

    def write(self, href, value):
        self._site.files.write(href, value)

    def read(self, href):
        return json.loads((self.folder / "data" / href).read_text())


def _profile(contract, suite, run_context):
    latest = take_profile(contract, suite, run_context)
    return LatestProfile(latest=latest, comparison=compare(replace(latest, rows=latest.rows * 2), latest))


def _as_on_athena(run):
    table = run.target and ".".join(part.partition(".")[0] for part in run.target.split("/")[-2:])
    return replace(run, target=table, bytes_scanned=1_840_000_000, estimated_dollars=0.0092)


def _past(run, seed, days, well_until):
    chance = random.Random(seed)
    for day in range(days - 1, 0, -1):
        as_of = iso(datetime.fromisoformat(run.as_of) - timedelta(days=day))
        clauses = [_earlier(clause, chance, is_well=day > well_until) for clause in run.clauses]
        if day > well_until + 1 and chance.random() < 0.02 + day / 500:
            state = chance.choice(["fail", "fail", "warn", "warn", "unverified"])
            observed = None if state == "unverified" else chance.randint(1, 9)
            clauses[-1] = replace(clauses[-1], state=state, observed=observed)
        yield replace(run, run_id=as_of, as_of=as_of, started=as_of, clauses=clauses)


def _earlier(clause, chance, *, is_well):
    observed = clause.observed
    if is_well and clause.state != "pass":
        observed = 0 if clause.expected == "exactly 0" or clause.groups else observed and observed * 0.6
    observed = observed and type(observed)(max(1, observed * chance.uniform(0.85, 1.15)))
    return replace(clause, state="pass" if is_well else clause.state, observed=observed)


def delivery(contract, object_name, file, *, hours, findings=()):
    key = f"deliveries/shop/{contract.id}/{object_name}/{file}"
    rows = {"in": 1204, "released": 1201, "quarantined": 3}
    summary = {
        "upload": {"key": key, "version_id": "1", "at": ago(hours=hours), "team": "shop"},
        "contract": {"id": contract.id, "version": contract.version, "fingerprint": contract.document.fingerprint},
        "object": object_name,
        "state": "fail" if findings else "pass",
        "counts": {"fail": len(findings)},
        "release": None if findings else {"id": "0" * 20, "is_latest": True, "rows": rows},
        "location": f"s3://results/{'quarantine' if findings else 'releases'}/{key.partition('/')[2]}",
        "findings": [{"id": clause, "state": "fail", "reason": reason, "lines": [3]} for clause, reason in findings],
    }
    return from_json(summary, DeliverySummary, key)


def incident(suite, clause, summary, *, opened, closed=None, muted=None):
    return IncidentSummary(
        id=f"{clause}@{opened}",
        kind="clause",
        suite=suite,
        clause=clause,
        severity="fail",
        summary=summary,
        opened_at=ago(days=opened),
        closed_at=closed and ago(days=closed),
        muted=muted,
    )


def versions(site, *contents):
    """Oldest first."""
    contracts = [site.compile(content) for content in contents]
    return [
        ContractVersion(
            version=new.version,
            fingerprint=new.document.fingerprint,
            at=ago(days=10 * (len(contracts) - index)),
            change="new",
            diff=old and diff(old, new).record(),
        )
        for index, (old, new) in enumerate(zip([None, *contracts], contracts, strict=False))
    ]
