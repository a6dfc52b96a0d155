"""Reach the stack that `--stack` names: a deployed one, or the one that `lakepact local` runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from lakepact.cli.output import UNVERIFIED
from lakepact.errors import Refused

if TYPE_CHECKING:
    from lakepact.aws.client import StackClient

DEFAULT_STACK = "lakepact"
LOCAL_PORT = 8642
LOCAL_DESCRIPTION = "/stack.json"

StackName = Annotated[
    str,
    typer.Option(
        "--stack",
        metavar="NAME",
        envvar="LAKEPACT_STACK",
        help="A deployed stack's name; or `local`, or the address that `lakepact local` printed.",
    ),
]
Team = Annotated[
    str | None, typer.Option("--team", metavar="NAME", envvar="LAKEPACT_TEAM", help="The team whose contract it is.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for the stack.")]


@contextmanager
def open_stack(name: str) -> Iterator["StackClient"]:
    """Whatever AWS refuses while this is open becomes a refusal. If the stack does not answer, the exit code is 3."""
    from lakepact.aws.client import NoAnswer, reaching
    from lakepact.cli.text import badge, say

    try:
        with reaching(name):
            yield _client(name)
    except NoAnswer as silence:
        say(badge("unverified"), str(silence), is_error=True)
        raise typer.Exit(UNVERIFIED) from None


def _client(name: str) -> "StackClient":
    import boto3

    from lakepact.aws.client import LocalParts, Resource, StackClient

    if name != "local" and "://" not in name:
        return StackClient.deployed(name, boto3.Session())
    about = _description(f"http://127.0.0.1:{LOCAL_PORT}" if name == "local" else name)
    resources = [Resource(*resource) for resource in about["resources"]]
    parts = LocalParts(
        _on_this_machine(about["endpoint"]), resources, about["athena"] and _on_this_machine(about["athena"])
    )
    return StackClient(name, boto3.Session("testing", "testing", region_name=about["region"]), about["outputs"], parts)


def _description(address: str) -> Any:
    import urllib.request

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(_on_this_machine(address).rstrip("/") + LOCAL_DESCRIPTION, timeout=10) as reply:
            about = json.load(reply)
        return {key: about[key] for key in ("region", "endpoint", "athena", "outputs", "resources")}
    except (OSError, ValueError, KeyError, TypeError):
        raise Refused(f"no local stack answers at {address}; start one with `lakepact local`") from None


def _on_this_machine(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
        raise Refused(f"{address} is not on this machine; for a deployed stack, give its name")
    return address
