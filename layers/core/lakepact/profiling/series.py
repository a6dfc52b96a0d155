"""`profile` on the command line: take profiles, store each as a new version, and compare it with its baseline."""

from dataclasses import dataclass
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.formats import Json
from lakepact.lint.collecting import looks_like_a_document
from lakepact.model.targets import Access, Unresolved
from lakepact.profiling.comparison import Limits, compare
from lakepact.profiling.drafting.sources import draft_for
from lakepact.profiling.drafting.trials import compiled, settle
from lakepact.profiling.profile import take_profile
from lakepact.profiling.profile_folder import PREVIOUS, ProfileSeries
from lakepact.records import FORMAT_VERSION
from lakepact.runner.context import RunContext


@dataclass(frozen=True)
class Storing:
    root: Path
    baseline: str | None
    limits: Limits

    def baseline_in(self, series: ProfileSeries) -> Json | None:
        return None if self.baseline is None else series.baseline(self.baseline)

    def store(self, series: ProfileSeries, profile: Json, baseline: Json | None) -> Json:
        path, stored = series.add(profile)
        return {"path": str(path), "profile": stored, "comparison": baseline and compare(baseline, stored, self.limits)}


def names_a_contract(source: str) -> bool:
    """JSON may be a contract or may be data."""
    name = source.lower()
    return name.endswith((".yaml", ".yml")) or (name.endswith(".json") and looks_like_a_document(Path(source)))


def profile_contract(contract: Contract, run_context: RunContext, storing: Storing) -> Json:
    """Where paths were given, only the objects that they are for."""
    suites = [suite for suite in contract.suites if not isinstance(run_context.targets.get(suite.object), Unresolved)]
    if not suites:
        raise Refused(f"the contract {contract.id} has no object to profile")
    if len(suites) > 1 and storing.baseline not in (None, PREVIOUS) and not str(storing.baseline).isdecimal():
        raise Refused("a file is the baseline of one object, and there are several; give a version, or `previous`")
    series = {suite.name: ProfileSeries(storing.root, contract.id, suite.name) for suite in suites}
    baselines = {name: storing.baseline_in(each) for name, each in series.items()}  # before a byte is paid for
    stored, unreadable = [], []
    for suite in suites:
        try:
            profile = take_profile(contract, suite, run_context)
        except (CannotVerify, Unavailable) as why:
            unreadable.append({"suite": suite.name, "reason": str(why)})
        else:
            stored.append(storing.store(series[suite.name], profile, baselines[suite.name]))
    return {"format_version": FORMAT_VERSION, "profiles": stored, "unreadable": unreadable}


def profile_data(source: str, name: str | None, run_context: RunContext, storing: Storing) -> Json:
    """Under the contract that `init` would draft, which says what is a number and what may be sensitive."""
    draft = draft_for(source, name, Access())
    series = ProfileSeries(storing.root, draft.name)
    baseline = storing.baseline_in(series)
    settle(draft, run_context)
    # A column that was sensitive by its values stays so when, this time, they do not look it.
    earlier = [column for known in (baseline, series.baseline(PREVIOUS)) if known for column in known["columns"]]
    secrets = {each["name"].lower() for each in earlier if each.get("sensitive")}
    for column in draft.columns:
        column.is_sensitive |= column.name.lower() in secrets
    contract = compiled(draft, is_trial=False)
    profile = take_profile(contract, contract.suites[0], run_context) | {"contract": None}
    return {"format_version": FORMAT_VERSION, "profiles": [storing.store(series, profile, baseline)], "unreadable": []}
