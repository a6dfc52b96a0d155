"""Which tables and paths a team's contracts may name in a stack."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import unquote

from lakepact.model.targets import GLUE_CATALOG, CatalogTable, LocalFiles, S3Path, Target, split_uri
from lakepact.stack.teams import Team, Teams

_BUCKET = re.compile(r"[A-Za-z0-9._-]+")
_FROM_THE_FIRST_GLOB = re.compile(r"[^/]*[*?\[].*", re.DOTALL)


@dataclass(frozen=True)
class AccessPolicy:
    teams: Teams | None  # None if there is no teams.yaml
    databases: Sequence[str]  # as named at deployment
    buckets: Sequence[str]
    forbidden_databases: Sequence[str] = ()  # the stack's own, which hold every team's data
    forbidden_buckets: Sequence[str] = ()

    def refusal_for(self, team: str) -> Callable[[Target], str | None]:
        """From a target to the reason why the team may not check it, if there is one."""
        return partial(self._refusal, team)

    def _refusal(self, name: str, target: Target) -> str | None:
        if isinstance(target, LocalFiles):
            return "the stack reads no local file"
        # Denied by default. A subclass may reach other data than its fields say, so it is unknown too.
        if not (isinstance(target, CatalogTable | S3Path) and type(target) in (CatalogTable, S3Path)):
            return "the stack checks only tables in a catalog and paths in S3; add an athena, glue or s3 server"
        if reason := self._never(target):
            return reason
        if self.teams is not None:
            if (team := self.teams.by_name.get(name)) is None:
                return f"teams.yaml has no team {name!r}, so it may check nothing; ask an admin to add it"
            if not _covers(team, target):
                return f"teams.yaml does not give {_what(target)} to the team {name!r}; ask an admin to add it"
            if team.role:  # what the stack's own role may read does not bind it
                return None
        if _covers(Team(tuple(self.databases), tuple(f"s3://{bucket}" for bucket in self.buckets)), target):
            return None
        parameter = "LakeBuckets" if isinstance(target, S3Path) else "LakeDatabases"
        return f"{_what(target)} is outside the stack's {parameter}"

    def _never(self, target: CatalogTable | S3Path) -> str | None:
        if isinstance(target, CatalogTable):
            # In any catalog, since another can be a second name for this account's.
            is_ours = target.database.lower() in self.forbidden_databases
        else:
            bucket, key = split_uri(target.uri)
            if not _BUCKET.fullmatch(bucket):
                return f"{target} does not start with the whole name of a bucket"
            # S3 takes these literally, but the file systems that Athena reads it through may not.
            if {".", ".."} & set(re.split(r"[/\\]", unquote(key))):
                return f"{target} has a . or .. in it; write the path in full"
            is_ours = bucket.lower() in self.forbidden_buckets
        return f"{target} belongs to the stack itself, and no contract may read it" if is_ours else None


def _what(target: CatalogTable | S3Path) -> str:
    if isinstance(target, S3Path):
        return target.uri
    return "the database " + f"{target.catalog}.{target.database}".removeprefix(f"{GLUE_CATALOG}.")


def _covers(team: Team, target: CatalogTable | S3Path) -> bool:
    return _has_path(team.prefixes, target) if isinstance(target, S3Path) else _has_table(team.databases, target)


def _has_table(databases: Iterable[str], table: CatalogTable) -> bool:
    named = (database.strip().lower().rpartition(".") for database in databases)
    return any(
        (catalog or GLUE_CATALOG) == table.catalog.lower() and _matches(table.database.lower(), database)
        for catalog, _, database in named
    )


def _has_path(prefixes: Iterable[str], path: S3Path) -> bool:
    """A glob is judged by the folder that is listed for it. A prefix is a whole folder, with or without its slash."""
    bucket, key = split_uri(path.uri)
    folder = _as_folder(_FROM_THE_FIRST_GLOB.sub("", key, count=1))
    return any(
        _matches(bucket, buckets) and _matches(folder, f"{start if start.endswith('*') else _as_folder(start)}*")
        for buckets, start in map(split_uri, prefixes)
    )


def _as_folder(key: str) -> str:
    return key and key.removesuffix("/") + "/"


def _matches(text: str, pattern: str) -> bool:
    """With IAM's wildcards, * and ?, and no others."""
    return fnmatchcase(text, pattern.replace("[", "[[]"))
