"""A stack as the command line sees it: through its outputs, and with the caller's own credentials."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic, sleep
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from lakepact.aws.buckets import S3Bucket
from lakepact.aws.table import DynamoTable
from lakepact.errors import LakepactError, Refused
from lakepact.formats import Json
from lakepact.monitoring.models import Compliance, Index
from lakepact.monitoring.overview import index_of, summary_of
from lakepact.results.paths import safe
from lakepact.stack.activity import Activity
from lakepact.stack.keys import COMPLIANCE, ContractKey, receipt_key
from lakepact.stack.published import Published
from lakepact.stack.registry import Registry
from lakepact.words import did_you_mean

POLL_SECONDS = (0.2, 5.0)  # at first, and at most
LISTING_SECONDS = 30

_NEEDED = ("InboxBucket", "ResultsBucket", "RegistryTable")


class NoAnswer(LakepactError):
    """The stack did not answer in time. It may still do so."""


@dataclass(frozen=True)
class Resource:
    name: str  # in the template
    kind: str
    id: str
    status: str = ""


@dataclass(frozen=True)
class LocalParts:
    """Where a local stack's calls go in place of AWS, and what CloudFormation would list."""

    endpoint: str
    resources: list[Resource]
    athena: str | None = None  # its endpoint, unless the stack's checks run on DuckDB


def _is_of(fingerprint: str, compliance: Json) -> bool:
    return compliance.get("fingerprint") == fingerprint


def announce_deletion(events: Any, bucket: str, key: str) -> None:
    """For a local stack: moto sends no event for a deletion from a versioned bucket."""
    detail = json.dumps({"bucket": {"name": bucket}, "object": {"key": key}})
    events.put_events(Entries=[{"Source": "aws.s3", "DetailType": "Object Deleted", "Detail": detail}])


@contextmanager
def reaching(name: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise Refused(f"the stack {name} cannot be used: {error}") from None


class StackClient:
    def __init__(
        self,
        name: str,
        session: Any,
        outputs: Mapping[str, str],
        local: LocalParts | None = None,
        parameters: Mapping[str, str] | None = None,
    ) -> None:
        if missing := [output for output in _NEEDED if output not in outputs]:
            raise Refused(f"{name} has no output {missing[0]}, so it is not a Lakepact stack, or is not yet deployed")
        self.name, self.outputs, self._session, self.local = name, outputs, session, local
        self.region, self.parameters = session.region_name, parameters or {}
        self._endpoint = local.endpoint if local else None
        s3 = self.service("s3")
        self.inbox, self.results = S3Bucket(s3, outputs["InboxBucket"]), S3Bucket(s3, outputs["ResultsBucket"])
        table = DynamoTable(session.resource("dynamodb", endpoint_url=self._endpoint).Table(outputs["RegistryTable"]))
        self.published, self.registry, self.activity = Published(self.results, table), Registry(table), Activity(table)

    @classmethod
    def deployed(cls, name: str, session: Any) -> "StackClient":
        (stack,) = session.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
        parameters = {given["ParameterKey"]: given.get("ParameterValue", "") for given in stack.get("Parameters", ())}
        return cls(name, session, outputs, None, parameters)

    def resources(self) -> list[Resource]:
        if self.local:
            return self.local.resources
        pages = self.service("cloudformation").get_paginator("list_stack_resources").paginate(StackName=self.name)
        return [
            Resource(
                stack_resource_summary["LogicalResourceId"],
                stack_resource_summary["ResourceType"],
                stack_resource_summary.get("PhysicalResourceId", ""),
                stack_resource_summary["ResourceStatus"],
            )
            for page in pages
            for stack_resource_summary in page["StackResourceSummaries"]
        ]

    @property
    def has_athena(self) -> bool:
        return bool(self.local.athena) if self.local else "WorkGroup" in self.outputs

    def service(self, name: str) -> Any:
        athena = self.local.athena if self.local and name == "athena" else None
        return self._session.client(name, endpoint_url=athena or self._endpoint)

    def find(self, contract_id: str, team: str | None = None) -> ContractKey:
        """With the team given, only that team's own files are read."""
        if team is not None:
            self.compliance(key := ContractKey(team, contract_id))
            return key
        by_id = {key.id: key for key in self.published.contracts()}
        if contract_id not in by_id:
            raise Refused(f"the stack {self.name} has no contract {contract_id!r}{did_you_mean(contract_id, by_id)}")
        return by_id[contract_id]

    def compliance(self, key: ContractKey) -> Compliance:
        if not (self.results.has(COMPLIANCE + key.href) and (found := self.published.compliance(key))):
            raise Refused(f"the team {key.team} has no contract {key.id!r} in the stack {self.name}")
        return found

    def index(self, team: str | None = None) -> Index:
        """With the team given, only that team's own files are read."""
        if team is None:
            return self.published.index()
        hrefs = (key.removeprefix(COMPLIANCE) for key in self.results.keys(f"{COMPLIANCE}contracts/{safe(team)}/"))
        contracts = (self.published.files.read(href, Compliance) for href in hrefs)
        return index_of(summary_of(compliance, {}) for compliance in contracts if compliance)

    def upload(self, key: str, body: bytes, *, replace: bool = False) -> str:
        """Returns the key at which its receipt will be."""
        version_id = self.inbox.upload(key, body, {"replace": "true"} if replace else {})
        if version_id is None:
            raise Refused(f"the bucket {self.inbox.name} keeps no versions, so the upload will get no receipt")
        return receipt_key(key, version_id)

    def delete(self, key: str) -> None:
        self.inbox.delete(key)
        if self.local:
            announce_deletion(self.service("events"), self.inbox.name, key)

    def wait_until_listed(self, receipts: Iterable[Json], seconds: float) -> None:
        """A receipt comes just before its contract is published, where the next command would look for it."""
        deadline = monotonic() + min(seconds, LISTING_SECONDS)
        wanted = {
            ContractKey(receipt["upload"]["team"], receipt["contract"]["id"]): receipt["contract"]["fingerprint"]
            for receipt in receipts
            if receipt.get("suites")
        }
        for key, fingerprint in wanted.items():
            with suppress(NoAnswer):  # it is accepted all the same, and a later upload may have taken its place
                self.wait_for(COMPLIANCE + key.href, deadline - monotonic(), partial(_is_of, fingerprint))

    def wait_for(self, key: str, seconds: float, until: Callable[[Json], bool] = lambda _: True) -> Json:
        deadline, interval = monotonic() + seconds, POLL_SECONDS[0]
        while not (self.results.has(key) and (found := self.results.read_json(key)) and until(found)):
            if (left := deadline - monotonic()) <= 0:
                where = f"s3://{self.results.name}/{key}"
                raise NoAnswer(f"the stack has not answered at {where} in time; `lakepact doctor` may say why")
            sleep(min(interval, left))
            interval = min(interval * 1.5, POLL_SECONDS[1])
        return found
