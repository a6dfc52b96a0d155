"""teams.yaml: the databases and S3 prefixes that each team may check, and the role that its queries assume."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from lakepact.documents.node import Node
from lakepact.documents.parsing import decode, parse
from lakepact.documents.standard import Standard
from lakepact.documents.validation import validate
from lakepact.errors import Diagnostic, Refused
from lakepact.model.servers import FederatedCatalog
from lakepact.model.targets import GLUE_CATALOG

_NAMES = {"type": "array", "items": {"type": "string"}}
_NAME = {"type": "string", "minLength": 1}
SCHEMA = {
    "type": "object",
    "required": ["teams"],
    "properties": {
        "format_version": {"const": 1},
        "catalogs": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["host", "database", "catalog"],
                "properties": {"host": _NAME, "port": {"type": "integer"}, "database": _NAME, "catalog": _NAME},
                "additionalProperties": False,
            },
        },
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
    catalogs: tuple[FederatedCatalog, ...] = ()

    def role_of(self, team: str) -> str | None:
        return self.by_name.get(team, Team()).role

    def to_json(self) -> dict[str, Any]:
        """A teams.yaml that means the same."""
        teams = {
            name: {"databases": [*team.databases], "prefixes": [*team.prefixes]}
            | ({"role": team.role} if team.role else {})
            for name, team in self.by_name.items()
        }
        catalogs = [{key: value for key, value in asdict(one).items() if value is not None} for one in self.catalogs]
        return {"format_version": 1, "teams": teams} | ({"catalogs": catalogs} if catalogs else {})

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Teams":
        return cls(
            {
                name: Team(tuple(team.get("databases", ())), tuple(team.get("prefixes", ())), team.get("role"))
                for name, team in document["teams"].items()
            },
            tuple(
                FederatedCatalog(**{**one, "port": one.get("port") and int(one["port"])})
                for one in document.get("catalogs", ())
            ),
        )


def read_teams(raw: bytes) -> Teams:
    """Raises Refused, with every mistake and its line."""
    root = parse(decode(raw))
    if errors := validate(root, Standard(SCHEMA)) or [
        *_mistakes(root.get("teams")),
        *_catalog_mistakes(root.get("catalogs")),
    ]:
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


def _catalog_mistakes(catalogs: Node) -> Iterator[Diagnostic]:
    ports: dict[tuple[str, str], list[str]] = {}
    for entry in catalogs.items:
        name, port = entry.get("catalog"), entry.get("port").text
        if not re.fullmatch(r"[\w@-]+", name.text) or name.text.lower() == GLUE_CATALOG:
            yield name.remark(f"{name.text!r} is not the name of an Athena federated catalog")
        earlier = ports.setdefault((entry.get("host").text.lower(), entry.get("database").text), [])
        if any(other == port or "" in (other, port) for other in earlier):
            yield entry.remark("an earlier entry already maps this host, port and database")
        earlier.append(port)
