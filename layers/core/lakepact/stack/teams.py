"""teams.yaml: the databases and S3 prefixes that each team may check, and the role that its queries assume."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lakepact.documents.node import Node
from lakepact.documents.parsing import decode, parse
from lakepact.documents.standard import Standard
from lakepact.documents.validation import validate
from lakepact.errors import Diagnostic, Refused

_NAMES = {"type": "array", "items": {"type": "string"}}
SCHEMA = {
    "type": "object",
    "required": ["teams"],
    "properties": {
        "format_version": {"const": 1},
        "teams": {
            "type": "object",
            "additionalProperties": {
                "type": "object",
                "properties": {"databases": _NAMES, "prefixes": _NAMES, "role": {"type": "string"}},
                "additionalProperties": False,
            },
        },
    },
    "additionalProperties": False,
}

_DATABASE = re.compile(r"([\w@/-]+\.)?[^\s.,/]+")
_PREFIX = re.compile(r"s3://[a-z0-9._*?-]+(/.*)?")
_ROLE = re.compile(r"arn:aws[a-z-]*:iam::[0-9]{12}:role/[\w+=,.@/-]+", re.ASCII)


@dataclass(frozen=True)
class Team:
    databases: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    role: str | None = None


@dataclass(frozen=True)
class Teams:
    by_name: Mapping[str, Team]

    def role_of(self, team: str) -> str | None:
        return self.by_name.get(team, Team()).role

    def to_json(self) -> dict[str, Any]:
        """A teams.yaml that means the same."""
        teams = {
            name: {"databases": [*team.databases], "prefixes": [*team.prefixes]}
            | ({"role": team.role} if team.role else {})
            for name, team in self.by_name.items()
        }
        return {"format_version": 1, "teams": teams}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Teams":
        return cls(
            {
                name: Team(tuple(team.get("databases", ())), tuple(team.get("prefixes", ())), team.get("role"))
                for name, team in document["teams"].items()
            }
        )


def read_teams(raw: bytes) -> Teams:
    """Raises Refused, with every mistake and its line."""
    root = parse(decode(raw))
    if errors := validate(root, Standard(SCHEMA)) or list(_mistakes(root.get("teams"))):
        raise Refused(*errors)
    return Teams.from_json(root.plain())


def _mistakes(teams: Node) -> Iterator[Diagnostic]:
    for name, team in teams.members.items():
        if not name or "/" in name:
            yield team.remark(f"{name!r} cannot name a team, which is one folder under contracts/")
        for node in team.get("databases").items:
            if not _DATABASE.fullmatch(node.text):
                yield node.remark(f"{node.text!r} is not a database, or a catalog, a dot and a database")
        for node in team.get("prefixes").items:
            if not _PREFIX.fullmatch(node.text):
                yield node.remark(f"{node.text!r} is not of the form s3://bucket/folder/")
        if "role" in team.members and not _ROLE.fullmatch(team.get("role").text):
            yield team.get("role").remark("it must be a role's ARN, as in arn:aws:iam::111122223333:role/name")
