"""`lakepact profile`."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli import BROKEN, UNVERIFIED
from lakepact.cli.arguments import accepted_contract, data_arguments
from lakepact.cli.groups import group_defaulting_to
from lakepact.cli.options import Output, ScratchDatabase, ServerName, SuiteFiles, Variables
from lakepact.cli.output import Format, print_json, refusals_reported, spinner, unreadable_reported
from lakepact.cli.profile_text import print_comparison, print_profiling
from lakepact.documents.node import exact_number
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.profiling import comparison as profiles
from lakepact.profiling.comparison import Limits
from lakepact.profiling.profile_folder import read_profile
from lakepact.profiling.profile_run import ProfileOptions, names_a_contract, profile_contract, profile_data
from lakepact.runner.context import RunContext
from lakepact.runner.data_arguments import assign_data
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore

command = group_defaulting_to("take", "Store a profile of a contract's tables or of files, and compare profiles.")

VolumeLimit = Annotated[str, typer.Option(metavar="PERCENT", help="Alert if the rows grow or fall by more than this.")]
MissingLimit = Annotated[
    str,
    typer.Option(metavar="POINTS", help="Alert if a column's percentage of missing values rises by more than this."),
]


@command.command()
def take(
    source: Annotated[
        str, typer.Argument(metavar="CONTRACT_OR_DATA", help="A contract, a table, a file, a folder or a glob.")
    ],
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="[[OBJECT=]PATH]...", help="The data for a contract's objects, as in `check`."),
    ] = None,
    into: Annotated[Path, typer.Option(metavar="DIR", help="Where profiles are stored.")] = Path("profiles"),
    baseline: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Compare with this version, this file, or `previous`.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The name for data with no contract. Default: its file's name."),
    ] = None,
    max_volume_change: VolumeLimit = "20",
    max_missing_rise: MissingLimit = "5",
    output: Output = Format.TEXT,
    server: ServerName = None,
    variables: Variables = None,
    suite_files: SuiteFiles = None,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="Date it at this ISO 8601 time, not now.")] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Take a profile, and store it as the next version. This is the default."""
    with refusals_reported(output), unreadable_reported():
        options = ProfileOptions(into, baseline, _limits(max_volume_change, max_missing_rise))
        with Sources(AthenaOptions(scratch_database=scratch_database)) as sources, spinner() as progress:
            run_context = RunContext(sources, as_of_time(as_of), progress=progress, store=FolderStore.of_user())
            if names_a_contract(source):
                contract = accepted_contract(Path(source), server, variables, strict=False, suite_files=suite_files)
                run_context.targets = assign_data(contract, data_arguments(data or [], contract))
                report = profile_contract(contract, run_context, options)
            elif data:
                raise Refused(
                    f"{source} is not a contract, so it is profiled alone; for several files, use a folder or a glob"
                )
            else:
                report = profile_data(source, name, run_context, options)
    print_json(report) if output == Format.JSON else print_profiling(report)
    has_alerts = any(stored.comparison and stored.comparison.alerts for stored in report.profiles)
    raise typer.Exit(BROKEN if has_alerts else UNVERIFIED if report.unreadable else 0)


@command.command()
def compare(
    baseline: Annotated[Path, typer.Argument(metavar="BASELINE")],
    later: Annotated[Path, typer.Argument(metavar="LATER")],
    max_volume_change: VolumeLimit = "20",
    max_missing_rise: MissingLimit = "5",
    output: Output = Format.TEXT,
) -> None:
    """Compare two stored profiles. Exit 1 if there is an alert."""
    with refusals_reported(output):
        limits = _limits(max_volume_change, max_missing_rise)
        comparison = profiles.compare(read_profile(baseline), read_profile(later), limits)
    print_json(comparison) if output == Format.JSON else print_comparison(comparison)
    raise typer.Exit(BROKEN if comparison.alerts else 0)


def _limits(volume: str, missing: str) -> Limits:
    def limit(flag: str, text: str) -> Fraction:
        if (number := exact_number(text.removesuffix("%"))) is None or not 0 <= number < 10**9:
            raise Refused(f"{flag} is {text!r}; give a percentage that is not negative, such as 12.5")
        return Fraction(number)

    return Limits(limit("--max-volume-change", volume), limit("--max-missing-rise", missing))
