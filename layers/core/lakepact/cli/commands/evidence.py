"""`lakepact evidence`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli import BROKEN
from lakepact.cli.arguments import assigned
from lakepact.cli.commands.evidence_report import reports
from lakepact.cli.groups import group_defaulting_to
from lakepact.cli.options import DEFAULT_STACK, Output, ServerName, StackName, Variables
from lakepact.cli.output import Format, print_json, refusals_reported
from lakepact.cli.text import badge, coverage, say
from lakepact.errors import Refused
from lakepact.evidence.archive import changes_in, read_digest
from lakepact.evidence.bundle import Bundle, bundle_of
from lakepact.evidence.from_files import attachment_in, evidence_in, results_in
from lakepact.evidence.records import EvidenceRecord
from lakepact.storage.write_once import read_whole, write_once

command = group_defaulting_to("bundle", "Write or verify a bundle of what was promised and what was checked.")
command.add_typer(reports, name="report")


@command.command()
def bundle(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Documents, or folders of them. Default: those in the stack."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The bundle to write. An existing file is never overwritten.")
    ] = Path("evidence.zip"),
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="The JSON of check or gate, a manifest or a profile; or a folder of them."),
    ] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A result of datacontract-cli, as JSON or JUnit XML.")
    ] = None,
    output: Output = Format.TEXT,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Date it at this ISO 8601 time. Later results do not count.")
    ] = None,
    server: ServerName = None,
    variables: Variables = None,
    stack: StackName = DEFAULT_STACK,
    team: Annotated[
        str | None, typer.Option("--team", metavar="NAME", help="Take only this team's documents from the stack.")
    ] = None,
) -> None:
    """Write a bundle, and print the digest to keep elsewhere. This is the default."""
    with refusals_reported(output):
        at = as_of_time(as_of)
        if paths:
            evidence = evidence_in(paths, server, {**os.environ, **assigned(variables)})
        else:
            from lakepact.aws.evidence import evidence_on  # boto3 is slow to import
            from lakepact.cli.stacks import open_stack

            with open_stack(stack) as client:
                evidence = evidence_on(client, team, assigned(variables))
        evidence.results += [result for path in results or () for result in results_in(path)]
        evidence.attachments += map(attachment_in, attach or ())
        made = bundle_of(evidence, at, is_replay=as_of is not None)
        if not write_once(out, made.content) and (out.is_dir() or read_whole(out) != made.content):
            raise Refused(f"{out} exists, and evidence is never overwritten; name a new file with --out")
    if output == Format.JSON:
        print_json(EvidenceRecord(bundle=str(out), digest=made.digest))
    else:
        refused = [artifact.document.source for artifact in evidence.artifacts if not artifact.report.accepted]
        _print_bundle(made, out, refused)


@command.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    digest: Annotated[
        str, typer.Argument(metavar="DIGEST", help="The digest that was printed when the bundle was written.")
    ] = "",
    named_digest: Annotated[str, typer.Option("--digest", metavar="DIGEST", help="The digest, as a flag.")] = "",
    output: Output = Format.TEXT,
) -> None:
    """Exit 1 if a bundle is not, byte for byte, the one that the digest was printed for."""
    with refusals_reported(output):
        if bool(digest) == bool(named_digest):
            raise Refused(
                "give the digest that was printed when the bundle was written, once; a bundle cannot vouch for itself"
            )
        wanted = read_digest(digest or named_digest)
        changes = changes_in(read_whole(file), wanted)
    if output == Format.JSON:
        print_json(EvidenceRecord(bundle=str(file), digest=wanted, intact=not changes, changes=changes))
    else:
        for change in changes or ["it is unchanged"]:
            say(badge("fail" if changes else "pass"), (str(file), "bold"), f": {change}")
    raise typer.Exit(BROKEN if changes else 0)


def _print_bundle(made: Bundle, out: Path, refused: list[str]) -> None:
    for source in refused:
        say(badge("refused"), (source, "bold"), ": it is in the bundle, with the reasons")
    for result in made.results:
        if not result.is_proof and result.kind != "profile":
            say(("warning", "bold yellow"), f": {result.source} proves nothing: {result.reason}")
    for entry in made.ledger:
        if entry.state:
            name = f"{entry.id} {entry.version or ''}".strip()
            say(badge(entry.state), (name, "bold"), f": {coverage(entry.counts)}; {entry.verified:,} verified")
    say(f"Wrote {out}. Keep its digest somewhere else:")
    say((made.digest, "bold"))
