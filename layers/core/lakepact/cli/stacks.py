"""Reach the stack that `--stack` names: a deployed one, or the one that `lakepact local` runs."""

import json
import os
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3
import typer

from lakepact.aws.client import LocalParts, NoAnswer, Resource, StackClient, reaching
from lakepact.cli import UNVERIFIED
from lakepact.cli.text import badge, say
from lakepact.errors import Refused
from lakepact.local.loopback import environment, only_loopback

LOCAL_PORT = 8642
LOCAL_DESCRIPTION = "/stack.json"


@contextmanager
def open_stack(name: str) -> Iterator["StackClient"]:
    """Whatever AWS refuses while this is open becomes a refusal. If the stack does not answer, the exit code is 3."""
    try:
        with reaching(name):
            yield _client(name)
    except NoAnswer as silence:
        say(badge("unverified"), str(silence), is_error=True)
        raise typer.Exit(UNVERIFIED) from None


@contextmanager
def lake_of(stack: StackClient) -> Iterator[None]:
    """While this is open, tables are read where the stack reads them: a local stack's are on this machine."""
    if stack.local is None:
        yield
        return
    athena = {"AWS_ENDPOINT_URL_ATHENA": stack.local.athena} if stack.local.athena else {}
    with only_loopback(stack.local.endpoint, stack.region), environment(athena):
        yield


def inbox_key(file: Path, team: str | None) -> str:
    """A file that is kept under contracts/<team>/ says its own team, and keeps its place there."""
    parts = Path(os.path.normpath(file.absolute())).parts
    starts = [at for at, part in enumerate(parts[:-2]) if part == "contracts" and team in (None, parts[at + 1])]
    if starts:
        return "/".join(parts[starts[-1] :])
    if team is None and file.name == "teams.yaml":
        return file.name
    if not team or "/" in team:
        raise Refused(f"which team is {file} for? Give --team NAME, or keep it in a folder contracts/<team>/")
    return f"contracts/{team}/{file.name}"


def _client(name: str) -> StackClient:
    if name != "local" and "://" not in name:
        return StackClient.deployed(name, boto3.Session())
    about = _description(f"http://127.0.0.1:{LOCAL_PORT}" if name == "local" else name)
    resources = [Resource(*resource) for resource in about["resources"]]
    parts = LocalParts(
        _on_this_machine(about["endpoint"]), resources, about["athena"] and _on_this_machine(about["athena"])
    )
    session = boto3.Session("testing", "testing", region_name=about["region"])
    return StackClient(name, session, about["outputs"], parts, about["parameters"])


def _description(address: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(_on_this_machine(address).rstrip("/") + LOCAL_DESCRIPTION, timeout=10) as reply:
            about = json.load(reply)
        needed = {key: about[key] for key in ("region", "endpoint", "athena", "outputs", "resources")}
        return {**needed, "parameters": about.get("parameters")}
    except (OSError, ValueError, KeyError, TypeError):
        raise Refused(f"no local stack answers at {address}; start one with `lakepact local`") from None


def _on_this_machine(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
        raise Refused(f"{address} is not on this machine; for a deployed stack, give its name")
    return address
