"""From the judgement of each load to the outcome of the clause."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from lakepact.results.breakdowns import BrokenPeriod
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.watch import Step
from lakepact.watch.findings import counted_steps, findings_of, label_of
from lakepact.watch.readings import Key
from lakepact.watch.replay import Judgement
from lakepact.watch.seasons import PACES
from lakepact.words import counted, listed


def outcome_of(
    judgements: Sequence[Judgement], step: Step, changed_in: Mapping[str, str], expected: Collection[str]
) -> Outcome:
    """Findings count while their period is recent, or was recently rewritten. `changed_in` says when each was."""
    if not judgements or judgements[-1].lacks:
        return Unmeasured(too_short(judgements, step), "not_enforced")
    recent = [judgement for judgement in judgements[-PACES[step].lookback :] if not judgement.lacks]
    names, newest = {judgement.load.period for judgement in recent}, judgements[-1]
    if step == "delivery" and newest.deviations and newest.load.period in expected:  # so it has been sent again
        return Measurement("what is unusual in this delivery was acknowledged as expected", Fraction(0))
    due = [newest]
    if step not in ("run", "delivery"):
        due += [
            judgement
            for judgement in reversed(_without_adopted(judgements)[:-1])
            if {judgement.load.period, changed_in.get(judgement.load.period)} & names
            and judgement.load.period not in expected
        ]
    found = [(judgement.load, findings_of(judgement, step)) for judgement in due if judgement.deviations]
    findings = [finding for _, own in found for finding in own]
    if not findings:
        return Measurement(_all_is_well(judgements, recent, step), Fraction(0))
    more = f"; and {counted(len(findings) - 1, 'more finding')}" if len(findings) > 1 else ""
    return Measurement(
        findings[0].message + more,
        Fraction(len(findings)),
        findings=tuple(findings),
        broken_periods=tuple(
            BrokenPeriod(period=load.period, observed=len(own), rows=load.rows) for load, own in found
        ),
    )


def too_short(judgements: Sequence[Judgement], step: Step) -> str:
    needed = judgements[-1].lacks if judgements else PACES[step].warm_up + 1
    count, _, noun = counted_steps(needed, step).partition(" ")
    kind = {"run": "", "delivery": "released "}.get(step, "closed ")
    why = "; the table has no period, so it is judged against its earlier runs" if step == "run" else ""
    return f"the watch is still learning, and needs {count} more {kind}{noun}{why}"


def _without_adopted(judgements: Sequence[Judgement]) -> list[Judgement]:
    """A change that has since become the new normal is no longer held against the loads in which it began."""
    excused: dict[int, set[Key]] = {}
    for judgement in judgements:
        for key, loads in judgement.adopted.items():
            for at in loads:
                excused.setdefault(at, set()).add(key)
    return [
        replace(judgement, deviations=[found for found in judgement.deviations if found.key not in excused[at]])
        if at in excused
        else judgement
        for at, judgement in enumerate(judgements)
    ]


def _all_is_well(judgements: Sequence[Judgement], recent: Sequence[Judgement], step: Step) -> str:
    newest = recent[-1].load.period
    span = f"the {counted_steps(len(recent), step)} up to {newest}" if len(recent) > 1 else newest
    reason = f"nothing is unusual in {f'this {step}' if step in ('run', 'delivery') else span}"
    for judgement in reversed(judgements[-4 * PACES[step].new_normal_after :]):
        if judgement.adopted:
            since = judgements[min(loads[0] for loads in judgement.adopted.values())].load.period
            labels = listed(dict.fromkeys(map(label_of, judgement.adopted)), 3)
            return f"{reason}; the change in {labels} since {since} has lasted, and is the new normal"
    return reason
