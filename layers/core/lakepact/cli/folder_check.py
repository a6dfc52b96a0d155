"""What `lakepact check` prints for a folder of contracts, and how it exits."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from lakepact.cli import REFUSED, UNVERIFIED
from lakepact.cli.junit import folder_as_junit
from lakepact.cli.output import exit_code, print_json
from lakepact.cli.text import badge, print_check, print_explanation, print_refusal, say
from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.results.explanations import Explanation
from lakepact.results.reports import CheckReport, LintReport
from lakepact.results.verdicts import WORST_FIRST, tally
from lakepact.runner.data_arguments import Targets
from lakepact.runner.data_folder import DataFolder
from lakepact.words import counted

_WORST_FIRST = ("refused", *WORST_FIRST)


def run_all(
    contracts: Iterable[Contract | LintReport],
    data: Sequence[str],
    run: Callable[[Contract, Targets], CheckReport | Explanation],
    output: str,
) -> int:
    """Returns the exit code. Text is printed as each contract ends, since a lake takes a while."""
    if len(data) > 1 or (data and not data[0].strip()):
        raise Refused("a folder of contracts takes one folder of data, with a file or a folder for each object")
    folder = DataFolder(Path(data[0])) if data else None
    outcomes: list[CheckReport | Explanation | LintReport] = []
    for contract in contracts:
        if isinstance(contract, LintReport):
            outcomes.append(contract)
        else:
            try:
                outcomes.append(run(contract, folder.targets_for(contract) if folder else {}))
            except Refused as refusal:
                outcomes.append(LintReport(contract.document, refusal.diagnostics))
        _print_text(outcomes[-1], output)
    counts = tally(map(_state_of, outcomes))
    worst = next(state for state in _WORST_FIRST if state in counts)
    if output == "json":
        print_json([outcome.record() for outcome in outcomes])
    elif output == "junit":
        print(folder_as_junit([outcome for outcome in outcomes if not isinstance(outcome, Explanation)]))
    elif not any(isinstance(outcome, Explanation) for outcome in outcomes):
        totals = ", ".join(f"{counts[state]:,} {state}" for state in _WORST_FIRST if state in counts)
        say(badge(worst), (counted(len(outcomes), "contract"), "bold"), f": {totals}")
    return {"refused": REFUSED, "unverified": UNVERIFIED}.get(worst) or exit_code(worst)


def _state_of(outcome: CheckReport | Explanation | LintReport) -> str:
    if isinstance(outcome, Explanation):
        return "pass" if outcome.would_start else "unverified"
    return outcome.state if isinstance(outcome, CheckReport) else "refused"


def _print_text(outcome: CheckReport | Explanation | LintReport, output: str) -> None:
    if isinstance(outcome, LintReport) and output != "json":
        print_refusal(outcome)
    elif isinstance(outcome, CheckReport) and output == "text":
        print_check(outcome)
        say()
    elif isinstance(outcome, Explanation) and output == "text":
        print_explanation(outcome)
        say()
