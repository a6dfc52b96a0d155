"""`lakepact evidence report`."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli.arguments import memory_in_bytes
from lakepact.cli.options import GATE_MEMORY, MemoryLimit, Output
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.text import badge, coverage, say
from lakepact.errors import Refused
from lakepact.evidence import report_releases
from lakepact.evidence.report_releases import Verification
from lakepact.gate.files import local_path

SHOWN_ROWS = 20

reports = typer.Typer(
    help="Freeze a figure with the releases that it comes from, and reproduce it.", no_args_is_help=True
)


@reports.command()
def freeze(
    metric: Annotated[Path, typer.Argument(metavar="METRIC.sql", help="A file with one SELECT.")],
    releases: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]RELEASE...", help="A release's folder, or a gate's folder for its latest release."
        ),
    ],
    out: Annotated[str, typer.Option(metavar="FILE", help="The report to write.")],
    output: Output = Format.TEXT,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="The time that now() returns in the SQL.")] = None,
    memory_limit: MemoryLimit = GATE_MEMORY,
) -> None:
    """Compute a metric from releases, and record its SQL, its inputs, their checks and its value."""
    with refusals_reported(output), spinner() as progress:
        progress(f"computing {metric}")
        given, report = [*map(_release_argument, releases)], Path(local_path(out, "--out"))
        frozen = report_releases.freeze(metric, given, report, as_of_time(as_of), memory_in_bytes(memory_limit))
    _finish(frozen, output, f"{report} is frozen; keep its digest elsewhere: {frozen.digest}")


@reports.command()
def verify(
    report: Annotated[Path, typer.Argument(metavar="FILE")],
    releases: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=RELEASE]...", help="Inputs that have moved.")
    ] = None,
    digest: Annotated[str | None, typer.Option(metavar="SHA256", help="The digest that `freeze` printed.")] = None,
    output: Output = Format.TEXT,
    memory_limit: MemoryLimit = GATE_MEMORY,
) -> None:
    """Check that a report's inputs are unchanged, and recompute its value from them."""
    with refusals_reported(output), spinner() as progress:
        progress(f"recomputing {report}")
        given = [*map(_release_argument, releases or ())]
        if loose := [path for name, path in given if name is None]:
            raise Refused(f"which input is {loose[0]}? Write NAME={loose[0]}")
        moved = {name: path for name, path in given if name}
        found = report_releases.verify(report, moved, digest, memory_in_bytes(memory_limit))
    _finish(found, output, f"{report} is reproduced; its digest is {'the one given' if digest else found.digest}")


def _release_argument(argument: str) -> tuple[str | None, Path]:
    name, sign, path = argument.partition("=")
    if not (name and sign) or "/" in name or Path(argument).exists():
        return None, Path(local_path(argument, "a release"))
    return name, Path(local_path(path, f"the release of {name}")).expanduser()


def _finish(result: Verification, output: Format, success: str) -> None:
    if output == Format.JSON:
        print_json(result.record())
    elif result.findings or result.report is None:
        for finding in result.findings:
            say(badge(finding.state), finding.message)
    else:
        report, value = result.report, result.report.value
        for release in report.inputs:
            say(badge(release.state), f"{release.name} is release {release.release_id}: {coverage(release.counts)}")
        for line in _lines([column.name for column in report.columns], value if isinstance(value, list) else [[value]]):
            say(badge("value"), line)
        say(badge("pass"), success)
    raise typer.Exit(exit_code(result.record().state))


def _lines(names: list[str], rows: list[list[str | None]]) -> list[str]:
    lines = [
        ", ".join(f"{name} = {'null' if cell is None else cell}" for name, cell in zip(names, row, strict=True))
        for row in rows[:SHOWN_ROWS]
    ]
    return [*lines, f"and {len(rows) - SHOWN_ROWS:,} more rows"] if len(rows) > SHOWN_ROWS else lines or ["no row"]
