"""The profile that a stack takes each day of an object with `lakepact.profile`."""

from contextlib import suppress
from datetime import timedelta

from msgspec import structs

from lakepact.contracts.compiler import Suite
from lakepact.errors import CannotVerify
from lakepact.profiling.comparison import compare
from lakepact.profiling.profile import take_profile
from lakepact.records import decode, to_json
from lakepact.results.profiles import LatestProfile, Profile
from lakepact.runner.context import RunContext
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import StoredContract

LOOKS_BACK = timedelta(days=400)


def profile_if_due(stack: Stack, registered: StoredContract, suite: Suite, run_context: RunContext) -> None:
    key = f"{registered.key.profiles(suite.name)}{run_context.as_of:%Y-%m-%d}.json"
    if suite.is_profiled and stack.results.read(key) is None:
        with suppress(CannotVerify):  # the run's own checks say why the table cannot be read
            stack.results.write_json_once(key, to_json(take_profile(registered.contract, suite, run_context)))


def shown_profiles(stack: Stack, registered: StoredContract) -> dict[str, LatestProfile]:
    """For each object its latest profile, compared with the one before."""
    shown, since = {}, f"{stack.now() - LOOKS_BACK:%Y-%m-%d}"
    for suite in [suite for suite in registered.contract.suites if suite.is_profiled]:
        keys = list(stack.results.keys(registered.key.profiles(suite.name), after=since))[-2:]
        found = [_masked(decode(raw, Profile, key), suite) for key in keys if (raw := stack.results.read(key))]
        if found:
            comparison = compare(found[0], found[1]) if len(found) == 2 else None
            shown[suite.name] = LatestProfile(latest=found[-1], comparison=comparison)
    return shown


def _masked(profile: Profile, suite: Suite) -> Profile:
    """A column may have been marked sensitive, or left the contract, since the profile was taken."""
    public = {field.path for field in suite.object.walk() if not field.is_sensitive}
    columns = [column if column.name in public else column.as_sensitive() for column in profile.columns]
    return structs.replace(profile, columns=columns)
