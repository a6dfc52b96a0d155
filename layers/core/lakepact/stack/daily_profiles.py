"""The profile that a stack takes each day of a suite with `lakepact.profile`."""

from contextlib import suppress
from datetime import timedelta

from lakepact.contracts.compiler import Suite
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.profiling.comparison import compare
from lakepact.profiling.profile import take_profile
from lakepact.runner.context import RunContext
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import StoredContract

LOOKS_BACK = timedelta(days=400)

_RANGES = ("min", "max", "min_length", "max_length")


def profile_if_due(stack: Stack, registered: StoredContract, suite: Suite, run_context: RunContext) -> None:
    key = f"{registered.key.profiles(suite.name)}{run_context.as_of:%Y-%m-%d}.json"
    if suite.is_profiled and stack.results.read(key) is None:
        with suppress(CannotVerify):  # the run's own checks say why the table cannot be read
            stack.results.write_json_once(key, take_profile(registered.contract, suite, run_context))


def shown_profiles(stack: Stack, registered: StoredContract) -> dict[str, Json]:
    """For each suite its latest profile, compared with the one before."""
    shown, since = {}, f"{stack.now() - LOOKS_BACK:%Y-%m-%d}"
    for suite in [suite for suite in registered.contract.suites if suite.is_profiled]:
        keys = list(stack.results.keys(registered.key.profiles(suite.name), after=since))[-2:]
        if found := [_as_it_may_be_shown(each, suite) for each in map(stack.results.read_json, keys) if each]:
            comparison = compare(found[0], found[1]) if len(found) == 2 else None
            shown[suite.name] = {"latest": found[-1], "comparison": comparison}
    return shown


def _as_it_may_be_shown(profile: Json, suite: Suite) -> Json:
    """A column may have been marked sensitive, or left the contract, since the profile was taken."""
    open_to_all = {each.path for each in suite.object.walk() if not each.is_sensitive}
    columns = [
        column
        if column["name"] in open_to_all
        else {key: column[key] for key in column if key not in _RANGES} | {"sensitive": True}
        for column in profile["columns"]
    ]
    return {**profile, "columns": columns}
