"""Where the compliance JSON keeps each file: under compliance/ in the results bucket, and under data/ in a site."""

import hashlib
import re

_PLAIN = re.compile(r"(?!.*--)[a-z0-9]([a-z0-9._-]{0,78}[a-z0-9])?")


def digest(*texts: str, length: int = 12) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:length]


def safe(name: str) -> str:
    """One segment of a key, a URL or a path on any file system. Different names give different segments."""
    if _PLAIN.fullmatch(name):
        return name
    return f"{re.sub('[^a-z0-9_]+', '-', name.lower())[:40].strip('-') or 'x'}--{digest(name)}"


def contract_href(team: str, contract_id: str) -> str:
    return f"contracts/{safe(team)}/{safe(contract_id)}.json"


def history_href(team: str, contract_id: str, suite: str) -> str:
    return f"history/{safe(team)}/{safe(contract_id)}/{safe(suite)}.json"


def export_href(team: str, contract_id: str, extension: str) -> str:
    return f"exports/{safe(team)}/{safe(contract_id)}.{extension}"
