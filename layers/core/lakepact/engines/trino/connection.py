"""How to connect. Credentials go only to a host that the user has named, since a pull request can change a contract."""

import os

import requests
from trino.auth import Authentication, BasicAuthentication, JWTAuthentication
from trino.dbapi import Connection

from lakepact.errors import CannotVerify
from lakepact.model.hosted_tables import Address

HOW_TO_NAME = "name it in TRINO_HOST, and set TRINO_PASSWORD or TRINO_TOKEN if it needs one"
_TLS_PORTS = (443, 8443)
_SECONDS_FOR_A_REQUEST = 60


def connect(address: Address) -> Connection:
    """Makes no request. Raises CannotVerify."""
    own = os.environ
    is_named = address.is_named_by(own.get("TRINO_HOST", ""), own.get("TRINO_PORT", ""))
    if not (is_named or address.may_be_called_unnamed):
        raise CannotVerify(f"the server uses variables, so {address} is called only if you {HOW_TO_NAME}")
    user, auth = own.get("TRINO_USER") or "lakepact", None
    if is_named:
        auth = _authentication(user)
    session = requests.Session()
    # Otherwise requests would send what ~/.netrc has for any host, and again after a redirect.
    session.auth, session.max_redirects = (lambda request: request), 0
    return Connection(
        f"[{address.host}]" if ":" in address.host else address.host,
        address.port,
        user,
        source="lakepact",
        http_scheme="https" if auth or address.port in _TLS_PORTS else "http",
        auth=auth,
        http_session=session,
        timezone="UTC",
        request_timeout=_SECONDS_FOR_A_REQUEST,
    )


def _authentication(user: str) -> Authentication | None:
    if token := os.environ.get("TRINO_TOKEN", "").strip():
        return JWTAuthentication(token)
    return BasicAuthentication(user, password) if (password := os.environ.get("TRINO_PASSWORD")) else None
