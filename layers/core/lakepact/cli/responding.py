"""What `ack` and `snooze` share."""

import getpass
import shlex
from typing import Annotated

import msgspec
import typer

from lakepact.cli.incident_text import response_in_words
from lakepact.cli.output import Format, print_json
from lakepact.cli.text import badge, say
from lakepact.errors import Refused
from lakepact.stack.receipts import Answer
from lakepact.stack.responses import ResponseFile

By = Annotated[
    str | None,
    typer.Option(metavar="NAME", envvar="LAKEPACT_USER", help="Who is answering. Default: your login name."),
]


def response_file(by: str | None, **fields: str | bool | None) -> ResponseFile:
    try:
        return msgspec.convert({"by": by or getpass.getuser(), **fields}, ResponseFile)
    except (KeyError, OSError):  # a container's user may have no name
        raise Refused("who is answering? Give --by NAME") from None
    except msgspec.ValidationError as error:
        raise Refused(str(error).replace("`$.", "`--")) from None


def print_answer(receipt: Answer, output: Format) -> None:
    if output == Format.JSON:
        print_json(receipt)
    elif response := receipt.response:
        for diagnostic in receipt.diagnostics:
            say(badge("warning"), diagnostic.message)
        say(badge("accepted"), f"Team {receipt.upload.team}: {response_in_words(response)}")
        say((f"To take it back: lakepact withdraw {shlex.quote(response.upload)}", "dim"))
