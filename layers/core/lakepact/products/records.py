"""The product graph's records. A summary describes one document; a node adds what only the whole graph can tell."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Struct, field

from lakepact.records import Fingerprint, Versioned, doc

NodeKind = Literal["contract", "product"]
EdgeKind = Literal["input", "output", "relationship"]

NodeKey = Annotated[str, doc("The kind, a colon and the id.")]
Team = Annotated[str | None, doc("The prefix that it was uploaded under.")]
IsResolved = Annotated[bool, doc("False for a contract that is named and has not arrived.")]
_IsPortResolved = Annotated[bool, doc("False if it names no contract, or one that has not arrived.")]


class ContractSummary(Struct, frozen=True, kw_only=True):
    id: str
    version: str | None = None
    status: str | None = None
    name: str | None = None
    team: str | None = None
    references: list[str] = []  # the ids of the contracts that its relationships lead to
    tables: dict[str, str] = {}  # in a stack, the table id of each object that it checks on a schedule


class Member(Struct, frozen=True, kw_only=True):
    username: str | None
    name: str | None
    role: str | None


class SupportChannel(Struct, frozen=True, kw_only=True):
    name: str
    url: str | None


class Port(Struct, frozen=True, kw_only=True):
    name: str
    version: str | None
    contract: str | None
    deprecated: bool


class InputContract(Struct, frozen=True, kw_only=True):
    contract: str
    version: str | None


class Sbom(Struct, frozen=True, kw_only=True):
    """A link to a software bill of materials."""

    type: str | None
    url: str | None


class OutputPort(Port, frozen=True, kw_only=True):
    type: str | None
    description: str | None
    input_contracts: Sequence[InputContract]
    sbom: list[Sbom]


class ManagementPort(Struct, frozen=True, kw_only=True):
    name: str | None
    content: str | None
    type: str | None
    url: str | None
    channel: str | None


class ProductSummary(Struct, frozen=True, kw_only=True):
    id: str
    version: str | None
    status: str | None
    domain: str | None
    name: str
    team: Team
    fingerprint: Fingerprint
    purpose: str | None
    tags: list[str]
    owner: str | None
    members: list[Member]
    support: list[SupportChannel]
    input_ports: Sequence[Port]
    output_ports: Sequence[OutputPort]
    management_ports: list[ManagementPort]


class LinkedPort(Port, frozen=True, kw_only=True):
    resolved: _IsPortResolved


class LinkedInputContract(InputContract, frozen=True, kw_only=True):
    resolved: bool


class LinkedOutputPort(OutputPort, frozen=True, kw_only=True):
    input_contracts: Sequence[LinkedInputContract]
    resolved: _IsPortResolved


class ContractNode(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", tag="contract"):
    key: NodeKey
    id: str
    name: str
    team: Team
    version: str | None
    status: str | None
    resolved: IsResolved
    hidden: Annotated[bool, doc("It exists, and the reader may see only its id.")] = False


class ProductNode(ProductSummary, frozen=True, kw_only=True, tag_field="kind", tag="product"):
    input_ports: Sequence[LinkedPort]
    output_ports: Sequence[LinkedOutputPort]
    key: NodeKey
    resolved: IsResolved


GraphNode = ContractNode | ProductNode


class Edge(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Annotated[
        EdgeKind,
        doc("input: contract to product. output: product to contract. relationship: a key's target to its holder."),
    ]
    source: str = field(name="from")
    target: str = field(name="to")
    ports: Annotated[
        list[str] | None, doc("The names of the ports. None for an input that only inputContracts names.")
    ] = None
    feeds: Annotated[list[str] | None, doc("Of an input: the keys of the product's outputs that are made from it.")] = (
        None
    )


class Graph(Versioned, frozen=True, kw_only=True):
    nodes: list[GraphNode]
    edges: list[Edge]
