"""How to connect. Credentials go only to a host that the user has named, since a pull request can change a contract."""

import os
import re
from contextlib import suppress
from pathlib import Path

from psycopg import pq

from lakepact.errors import CannotVerify
from lakepact.model.hosted_tables import Address

_ENTRY = re.compile(":".join([r"((?:[^:\\]|\\.)*)"] * 5))
_NO_FILE = os.path.join(os.devnull, "none")  # noqa: PTH118
# libpq then answers no request for a password or a Kerberos ticket, and offers no certificate.
_ANONYMOUS = {"require_auth": "none", "sslcertmode": "disable", "gssencmode": "disable"}

HOW_TO_NAME = "name it in PGHOST, or give it a line in the password file"


def connection_settings(address: Address, database: str) -> dict[str, str]:
    """To add to libpq's own variables and files. Raises CannotVerify."""
    own = {option.keyword.decode(): os.fsdecode(option.val or b"") for option in pq.Conninfo.get_defaults()}
    settings = {
        "host": address.host,
        "port": str(address.port),
        "dbname": database,
        "client_encoding": "UTF8",
        "connect_timeout": own["connect_timeout"] or "10",
        "fallback_application_name": "lakepact",
    }
    if address.is_named_by(own["host"], "" if own["port"] == "5432" and "PGPORT" not in os.environ else own["port"]):
        return settings | ({"hostaddr": ""} if "," in own["hostaddr"] else {})
    # PGHOSTADDR and PGPASSWORD are for another host, and so is a line of the password file whose host is a star.
    settings |= {"hostaddr": "", "password": "", "passfile": _NO_FILE}
    if password := _password_in(own["passfile"], address, database, own["user"]):
        return settings | {"password": password}
    if not address.may_be_called_unnamed:
        raise CannotVerify(f"the server uses variables, so {address} is called only if you {HOW_TO_NAME}")
    return settings | _ANONYMOUS


def _password_in(written: str, address: Address, database: str, user: str) -> str | None:
    """From the first line that matches and spells out the host. libpq ignores a file that others may read."""
    usual = Path(os.environ.get("APPDATA", ""), "postgresql", "pgpass.conf") if os.name == "nt" else Path("~/.pgpass")
    with suppress(OSError, RuntimeError):
        path = Path(written) if written else usual.expanduser()
        if os.name == "posix" and path.stat().st_mode & 0o077:
            return None
        for found in filter(None, map(_ENTRY.match, os.fsdecode(path.read_bytes()).splitlines())):
            host, *rest, password = (re.sub(r"\\(.)", r"\1", part) for part in found.groups())
            wanted = zip(rest, (str(address.port), database, user), strict=True)
            if host == address.host and all(stated in ("*", value) for stated, value in wanted):
                return password
    return None
