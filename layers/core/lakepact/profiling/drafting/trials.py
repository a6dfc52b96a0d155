"""Check a draft on all of the data, and correct whatever it gets wrong."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.documents.document import read_document
from lakepact.engines.engine import LimitReached, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field, SchemaObject
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.readings import STRING
from lakepact.profiling.drafting.sampling import sampled_columns
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.context import RunContext
from lakepact.runner.suite import run_suite, unverified_run

MAX_GUESSES = 5  # after these, a column that is still misread becomes a string

_OPTIONAL = ("required", "unique", "minimum", "format", "enum")  # dropping one changes no other clause's result


def compiled(draft: Draft, *, is_trial: bool, budget: Budget | None = None) -> Contract:
    document = draft.document(is_trial=is_trial)
    if budget and budget.left is not None:  # a setting must be above zero, and no query costs as little as this
        document["customProperties"] = [{"property": "lakepact.budget", "value": max(float(budget.left), 1e-9)}]
    written = read_document(json.dumps(document).encode(), "the draft")
    contract = compile_contract(written, CompileContext(folder=Path.cwd()))
    of = contract.suites[0].object
    of.target = draft.target or of.target
    return contract


def object_of(draft: Draft) -> SchemaObject:
    """As it was last tried, and so as its table is already open."""
    draft.object = draft.object or compiled(draft, is_trial=True).suites[0].object
    return draft.object


def why_not(error: Exception) -> str:
    """With no value, which an engine's own message may quote."""
    if isinstance(error, LimitReached):
        return "the budget or one of Athena's limits was reached"
    return f"a query failed with {error.kind}" if isinstance(error, QueryFailed) else str(error)


def fill_in(draft: Draft, run_context: RunContext, budget: Budget) -> list[ClauseResult]:
    """Adds the columns. Returns the failures that no draft could avoid, such as a broken line. Raises CannotVerify."""
    draft.columns = sampled_columns(object_of(draft), run_context, budget)
    if draft.server.get("format") == "xlsx":
        for column in draft.columns:
            column.see_midnights()
    trials = 0
    while True:
        trials += 1
        results = _tried(draft, run_context, budget)
        of = object_of(draft)
        if results[present := f"{of.name}:present"].state != "pass":
            return _unread(draft, _masked(draft, [results[present]], run_context, budget))
        if counted := results.pop(f"{of.name}:notEmpty", None):
            draft.rows = int(counted.observed or 0)
        broken = {key: result for key, result in results.items() if result.state != "pass"}
        scopes = {of.scope_of(field): column for field, column in _pairs(of.fields, draft.columns)}
        revised = [
            _revise(column, scope, broken, may_guess_again=trials <= MAX_GUESSES) for scope, column in scopes.items()
        ]
        if any(revised):
            continue
        for scope, column in scopes.items():
            column.repeats = int(repeated.observed or 0) if (repeated := broken.get(f"{scope}:unique")) else 0
            column.refuted |= {key for key in _OPTIONAL if broken.pop(f"{scope}:{key}", None)}
        draft.key = tuple(key for key in draft.possible_keys() if not key.refuted & {"unique", "required"})[:1]
        return _masked(draft, list(broken.values()), run_context, budget)


def _tried(draft: Draft, run_context: RunContext, budget: Budget) -> dict[str, ClauseResult]:
    contract = compiled(draft, is_trial=True, budget=budget)
    (suite,) = contract.suites
    # A check with no thresholds is only measured, so no further query looks for samples of what breaks it.
    checks = {
        key: replace(check, thresholds=()) if key.endswith(_OPTIONAL) else check for key, check in suite.checks.items()
    }
    run = run_suite(contract, replace(suite, checks=checks), run_context)
    budget.count(run)
    draft.object = suite.object
    return {clause.id: clause for clause in run.clauses}


def from_catalog_alone(draft: Draft, run_context: RunContext, reason: str) -> list[ClauseResult]:
    """Reads no rows. Raises CannotVerify if there is no catalog."""
    contract = compiled(draft, is_trial=True)
    draft.columns = sampled_columns(object_of(draft), run_context, None)
    return _unread(draft, unverified_run(contract, contract.suites[0], run_context, reason).clauses[:1])


def _unread(draft: Draft, failures: list[ClauseResult]) -> list[ClauseResult]:
    """What a catalog says of a table is worth printing even to someone who may not query it."""
    if draft.server.get("type") != "athena":
        raise CannotVerify(failures[0].reason)
    draft.rows = None
    for column in draft.walk():
        column.refuted |= {*_OPTIONAL}
    return failures


def _masked(draft: Draft, results: list[ClauseResult], run_context: RunContext, budget: Budget) -> list[ClauseResult]:
    """A trial's reasons may quote any column, so they are found again with the sensitive ones classified."""
    if not results or not any(column.is_sensitive for column in draft.walk()):
        return results
    contract = compiled(draft, is_trial=False, budget=budget)
    again = run_suite(contract, contract.suites[0], run_context, only=[result.id for result in results])
    budget.count(again)
    return [result for result in again.clauses if result.state != "pass"] or [
        structs.replace(results[0], reason="the data changed")
    ]


def _pairs(fields: list[Field], columns: list[DraftColumn]) -> Iterator[tuple[Field, DraftColumn]]:
    by_name = {(column.role, column.name): column for column in columns}
    for field in fields:
        column = by_name[field.role, field.name]
        yield field, column
        yield from _pairs(field.children, [*column.children.values()])


def _revise(column: DraftColumn, scope: str, broken: dict[str, ClauseResult], *, may_guess_again: bool) -> bool:
    """Whether the column is now read in another way, which calls for another trial."""
    present, typed = (broken.get(f"{scope}:{key}") for key in ("present", "type"))
    if present and present.state == "fail" and "present" not in column.refuted:
        column.refuted.add("present")
        return True
    if typed is None or typed.state != "fail" or "type" in column.refuted:
        return False
    reading, spellings = next(column.readings(), None), column.null_spellings
    if typed.observed is None and "physicalType" not in column.refuted and not column.container:
        column.refuted.add("physicalType")  # the files differ in it
    elif typed.observed is None or reading in (None, STRING):
        column.refuted.add("physicalType")
        column.give_up_type()
    elif reading and may_guess_again:
        for sample in typed.samples:
            column.see_text(sample.get("value"))
        if (next(column.readings(), None), column.null_spellings) == (reading, spellings):
            column.refuted.add(reading)  # the values have its form, but there is no such day
    else:
        column.types, column.suggested = set(), "string"
    return True
