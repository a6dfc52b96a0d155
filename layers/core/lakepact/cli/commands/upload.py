"""`lakepact upload`."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli import REFUSED
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team, Timeout
from lakepact.cli.output import Format, print_json, refusals_reported, spinner
from lakepact.cli.stack_text import print_receipt
from lakepact.cli.stacks import inbox_key, open_stack
from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Refused


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    team: Team = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a stored contract that has the same version.")
    ] = False,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 300,
    output: Output = Format.TEXT,
) -> None:
    """Upload contracts, suite files or data products to a stack, and print each receipt."""
    with refusals_reported(output):
        uploads = [(inbox_key(file, team), _content(file)) for file in files]
        keys = [key for key, _ in uploads]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise Refused(f"two of the files would be {repeated[0]}; rename one")
        with open_stack(stack_name) as stack, spinner() as progress:
            places = [stack.upload(key, content, replace=replace) for key, content in uploads]
            progress("waiting for the receipt")
            receipts = [stack.wait_for(place, timeout) for place in places]
            progress("waiting for the stack to list it")
            stack.wait_until_listed(receipts, timeout)
    if output == Format.JSON:
        print_json(receipts[0] if len(receipts) == 1 else receipts)
    else:
        for file, receipt in zip(files, receipts, strict=True):
            print_receipt(str(file), receipt)
    raise typer.Exit(0 if all(receipt["accepted"] for receipt in receipts) else REFUSED)


def _content(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refused(f"{file} cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise Refused(f"{file} has more than the {MAX_BYTES:,} bytes that a document may have")
    return content
