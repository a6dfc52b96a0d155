"""A stack's contract, compiled from what its team may read: the published export, and the list of its versions."""

import posixpath
from functools import cache

from lakepact.aws.client import StackClient
from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.documents.document import Document, read_document
from lakepact.documents.node import Node
from lakepact.documents.writing import as_json
from lakepact.errors import Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import Server
from lakepact.model.targets import Target, Unresolved
from lakepact.stack.keys import ContractKey
from lakepact.stack.ports import variables_in


def published_contract(stack: StackClient, key: ContractKey) -> tuple[Contract, dict[SchemaObject, Target]]:
    """With its suite files applied, and with no target for the objects that the stack itself does not read."""

    @cache
    def file_of(contract: ContractKey) -> str:
        versions = (stack.results.read_json(contract.versions) or {}).get("versions")
        return str(versions[-1]["upload"]["key"]) if versions else ""

    @cache
    def sibling(name: str) -> Document | None:
        file = posixpath.normpath(posixpath.join(posixpath.dirname(file_of(key)), name))
        others = (ContractKey(key.team, entry.id) for entry in stack.index(key.team).contracts)
        return next((_export_of(stack, other) for other in others if file_of(other) == file), None)

    variables = variables_in(stack.parameters.get("Variables", ""))
    contract = compile_contract(_export_of(stack, key), CompileContext(variables=variables, sibling=sibling))
    objects, targets = {suite.name: suite.object for suite in contract.suites}, dict[SchemaObject, Target]()
    for suite in stack.compliance(key).suites:
        if (of := objects.get(suite.name)) and suite.unresolved:
            targets[of] = Unresolved(suite.unresolved)
        elif of and suite.target and isinstance(of.target, Unresolved):  # teams.yaml maps it to a federated catalog
            targets[of] = Server(Node({}), {}, None).named_target(suite.target, None)
    return contract, targets


def _export_of(stack: StackClient, key: ContractKey) -> Document:
    if (export := stack.published.export(key)) is None:
        raise Refused(f"the stack {stack.name} has not yet published {key.id!r}; try again in a moment")
    return read_document(as_json(export).encode(), f"{key.id}.json")
