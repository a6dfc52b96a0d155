"""Where OpenLineage events go: a file of JSON lines, or an endpoint that the user names.

OpenLineage's own HTTP transport is not used: it follows redirects, and its errors quote the whole address.
"""

import json
from collections.abc import Callable
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lakepact.errors import LakepactError, Refused

TIMEOUT_SECONDS = 5
DEFAULT_PATH = "/api/v1/lineage"

Sink = Callable[[dict[str, Any]], None]


class NotSent(LakepactError):
    """The message holds neither the key nor the address's path and query, which may be secrets."""


def sink_for(destination: str, api_key: str | None) -> Sink:
    """Raises Refused."""
    if "://" in destination:
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise Refused("OPENLINEAGE_API_KEY holds a character that a header cannot")
        return partial(_post, _endpoint(destination), api_key)
    if not destination.strip():
        raise Refused("--lineage is empty; name a file, or an http or https address")
    try:
        _append_bytes(Path(destination), b"")
    except NotSent as why:
        raise Refused(f"--lineage: {why}") from None
    return lambda event: _append_bytes(Path(destination), json.dumps(event).encode() + b"\n")


def _append_bytes(path: Path, line: bytes) -> None:
    """In one write, so that the lines of runs that share the file do not mix."""
    try:
        with path.open("ab", buffering=0) as file:
            file.write(line)
    except OSError as error:
        raise NotSent(f"{path} cannot be written to: {error.strerror}") from None


def _endpoint(address: str) -> str:
    try:
        parts = urlsplit(address)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not all("!" <= char <= "~" for char in address):
        raise Refused("--lineage must be a file, or an http or https address in ASCII with no spaces")
    if "@" in parts.netloc:
        raise Refused("--lineage cannot hold a user or a password; set OPENLINEAGE_API_KEY")
    return parts._replace(path=parts.path if parts.path.strip("/") else DEFAULT_PATH).geturl()


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the API key to an address that the user did not name."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(url: str, api_key: str | None, event: dict[str, Any]) -> None:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
    request, host = Request(url, json.dumps(event).encode(), headers), urlsplit(url).netloc
    try:
        build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
    except HTTPError as error:
        error.close()
        raise NotSent(f"{host} answered with the status {error.code}") from None
    except (OSError, HTTPException, UnicodeError) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise NotSent(f"{host} did not answer: {cause}") from None
