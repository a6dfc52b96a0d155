"""`profile` on the command line: take profiles, store each as a new version, and compare it with its baseline."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.lint.collecting import looks_like_a_document
from lakepact.model.targets import Access, Unresolved
from lakepact.profiling.comparison import Limits, compare
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.sources import draft_for
from lakepact.profiling.drafting.trials import compiled, fill_in
from lakepact.profiling.profile import take_profile
from lakepact.profiling.profile_folder import PREVIOUS, ProfileFolder
from lakepact.results.profiles import Profile, ProfilingRecord, StoredProfile, UnreadableObject
from lakepact.runner.context import RunContext


@dataclass(frozen=True)
class ProfileOptions:
    root: Path
    baseline: str | None
    limits: Limits

    def baseline_in(self, folder: ProfileFolder) -> Profile | None:
        return None if self.baseline is None else folder.baseline(self.baseline)

    def store(self, folder: ProfileFolder, profile: Profile, baseline: Profile | None) -> StoredProfile:
        path, stored = folder.add(profile)
        comparison = compare(baseline, stored, self.limits) if baseline else None
        return StoredProfile(path=str(path), profile=stored, comparison=comparison)


def names_a_contract(source: str) -> bool:
    """JSON may be a contract or may be data."""
    name = source.lower()
    return name.endswith((".yaml", ".yml")) or (name.endswith(".json") and looks_like_a_document(Path(source)))


def profile_contract(contract: Contract, run_context: RunContext, options: ProfileOptions) -> ProfilingRecord:
    """If paths were given, only the objects that they are for are profiled."""
    suites = [suite for suite in contract.suites if not isinstance(run_context.targets.get(suite.object), Unresolved)]
    if not suites:
        raise Refused(f"the contract {contract.id} has no object to profile")
    if len(suites) > 1 and options.baseline not in (None, PREVIOUS) and not str(options.baseline).isdecimal():
        raise Refused("a file is the baseline of one object, and there are several; give a version, or `previous`")
    folders = {suite.name: ProfileFolder(options.root, contract.id, suite.name) for suite in suites}
    baselines = {name: options.baseline_in(folder) for name, folder in folders.items()}  # before a byte is paid for
    stored, unreadable = [], []
    for suite in suites:
        try:
            profile = take_profile(contract, suite, run_context)
        except (CannotVerify, Unavailable) as why:
            unreadable.append(UnreadableObject(suite=suite.name, reason=str(why)))
        else:
            stored.append(options.store(folders[suite.name], profile, baselines[suite.name]))
    return ProfilingRecord(profiles=stored, unreadable=unreadable)


def profile_data(source: str, name: str | None, run_context: RunContext, options: ProfileOptions) -> ProfilingRecord:
    """For data with no contract. The one that `init` would draft says what is a number and what may be sensitive."""
    draft = draft_for(source, name, Access())
    folder = ProfileFolder(options.root, draft.name)
    baseline = options.baseline_in(folder)
    fill_in(draft, run_context, Budget(None, run_context.progress))
    # A column whose values once looked personal stays sensitive, even if they do not this time.
    earlier = [column for old in (baseline, folder.baseline(PREVIOUS)) if old for column in old.columns]
    sensitive = {column.name.lower() for column in earlier if column.sensitive}
    for column in draft.columns:
        column.is_sensitive |= column.name.lower() in sensitive
    contract = compiled(draft, is_trial=False)
    profile = structs.replace(take_profile(contract, contract.suites[0], run_context), contract=None)
    return ProfilingRecord(profiles=[options.store(folder, profile, baseline)], unreadable=[])
