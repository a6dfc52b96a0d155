"""`lakepact diff`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli import BROKEN, REFUSED
from lakepact.cli.diff_text import folder_diff_as_markdown, print_diff, print_folder_diff
from lakepact.cli.output import print_json, refusals_reported
from lakepact.contracts.diff.compare import diff
from lakepact.errors import Refused
from lakepact.lint.loading import accept, compile_context_of, read_file
from lakepact.pull_requests.compare_folders import compare_with_base


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="OLD NEW | DIR", help="Two files, or with --base a folder.")],
    base: Annotated[
        str | None, typer.Option(metavar="GIT_REF", help="Compare every contract in DIR with this branch or commit.")
    ] = None,
    allow_major: Annotated[
        bool, typer.Option("--allow-major", help="Pass a breaking change if the major version rose.")
    ] = False,
    output: Annotated[DiffFormat, typer.Option("--format")] = DiffFormat.TEXT,
) -> None:
    """List the changes between two versions of a contract, or of a folder. Exits with 1 if one breaks consumers."""
    with refusals_reported(output):
        if len(paths) != (2 if base is None else 1):
            raise Refused("give two files, OLD NEW, or one folder with --base GIT_REF")
        if base is None:
            raise typer.Exit(_compare_files(paths[0], paths[1], output, allow_major=allow_major))
        raise typer.Exit(_compare_folder(paths[0], base, output, allow_major=allow_major))


def _compare_files(old: Path, new: Path, output: DiffFormat, *, allow_major: bool) -> int:
    if output == DiffFormat.MARKDOWN:
        raise Refused("--format markdown goes with --base")
    here, there = compile_context_of(new, None, {}), compile_context_of(old, None, {})
    # The old version is often a copy out of Git, far from the files that it names.
    as_if_here = replace(here, sibling=lambda name: there.sibling(name) or here.sibling(name))
    found = diff(accept(read_file(old), as_if_here), accept(read_file(new), here))
    if output == DiffFormat.JSON:
        print_json(found.record())
    else:
        print_diff(found)
    return BROKEN if found.is_breaking and not (allow_major and found.bump_made == "major") else 0


def _compare_folder(folder: Path, base: str, output: DiffFormat, *, allow_major: bool) -> int:
    found = compare_with_base(folder, base, allow_major=allow_major)
    if output == DiffFormat.JSON:
        print_json(found.record())
    elif output == DiffFormat.MARKDOWN:
        print(*folder_diff_as_markdown(found), sep="\n")
    else:
        print_folder_diff(found)
    return REFUSED if found.refused else BROKEN if found.blocked else 0
