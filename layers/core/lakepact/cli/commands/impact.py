"""`lakepact impact`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli import UNVERIFIED
from lakepact.cli.options import DEFAULT_STACK, Output, StackName
from lakepact.cli.output import Format, print_json, refusals_reported
from lakepact.cli.text import say
from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES
from lakepact.lint.collecting import collect
from lakepact.lint.loading import read_file
from lakepact.products.artifacts import graph_among
from lakepact.products.impact import ImpactRecord, impact_of
from lakepact.words import counted, listed


def command(
    contract: Annotated[str, typer.Argument(metavar="CONTRACT_ID", help="A contract's id, or its file.")],
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A folder of contracts and products. Default: ask the stack.")
    ] = None,
    output: Output = Format.TEXT,
    stack: StackName = DEFAULT_STACK,
) -> None:
    """List the products and contracts that are downstream of a contract."""
    with refusals_reported(output):
        impact = _in_folder(_id_of(contract), folder) if folder else _in_stack(_id_of(contract), stack)
    if output == Format.JSON:
        print_json(impact)
    else:
        _print(impact)
    raise typer.Exit(0 if impact.complete else UNVERIFIED)


def _id_of(argument: str) -> str:
    is_file = argument.lower().endswith(DOCUMENT_SUFFIXES) and os.path.isfile(argument)  # noqa: PTH113 - any text
    root = read_file(Path(argument)).root if is_file else None
    return (root.get("id").text if root else "") or argument


def _in_folder(contract_id: str, folder: Path) -> ImpactRecord:
    artifacts = collect([folder], None, os.environ)
    return impact_of(graph_among(artifacts), contract_id, f"the folder {folder}", artifacts)


def _in_stack(contract_id: str, name: str) -> ImpactRecord:
    from lakepact.cli.stacks import open_stack  # boto3 is slow to import

    try:
        with open_stack(name) as stack:
            graph = stack.published.graph()
    except Refused as refusal:
        raise Refused(f"{refusal}. To read files instead, name their folder after the id") from None
    return impact_of(graph, contract_id, f"the stack {name}")


def _print(impact: ImpactRecord) -> None:
    for file in impact.left_out:
        say(file.source, ": ", ("warning", "bold yellow"), f": left out, since {file.reason}", is_error=True)
    width = min(40, max((len(node.id) for node in impact.downstream), default=0))
    for node in impact.downstream:
        verb = {"input": "reads", "output": "made by", "relationship": "has keys into"}[node.through]
        details = [node.team and f"team {node.team}", node.owner and f"owner {node.owner}"]
        details += [None if node.status == "active" else node.status]
        about = ", ".join([f"{verb} {node.via.partition(':')[2]}", *filter(None, details)])
        warning = "" if node.resolved else "  unresolved: no such contract is known"
        warning += f"  unresolved ports to {listed(node.unresolved)}" if node.unresolved else ""
        say(f"{node.depth:>3}  {node.kind:<8}  ", (f"{node.id:<{width}}", "bold"), f"  {about}", (warning, "yellow"))
    kinds: list[str] = [node.kind for node in impact.downstream]
    totals = " and ".join(counted(kinds.count(kind), kind) for kind in ("product", "contract")) if kinds else "nothing"
    subject = impact.contract.id + ("" if impact.contract.resolved else " (unresolved)")
    say((subject, "bold"), f": {totals} downstream", "" if impact.complete else "; a refused file may add more")
