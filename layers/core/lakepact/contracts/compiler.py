"""Compile a valid document into a contract: its suites and its ledger."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from lakepact.checks.check import Check
from lakepact.checks.metrics import Unrunnable
from lakepact.contracts.ledger import Clause, Ledger, placed_in_object
from lakepact.contracts.legacy.reading import as_odcs
from lakepact.contracts.objects import read_objects
from lakepact.contracts.other_contracts import OtherTables
from lakepact.contracts.overrides.applying import Overrides
from lakepact.contracts.overrides.suite_files import (
    as_empty_contract,
    contract_named_by,
    suite_file_errors,
    suite_setting_errors,
)
from lakepact.contracts.ownership import Channel, channels_of, owner_of
from lakepact.contracts.periods import add_period, share_out_period
from lakepact.contracts.relationships import add_relationships
from lakepact.contracts.rules.quality import add_rule
from lakepact.contracts.rules.rule import Rule
from lakepact.contracts.rules.scopes import with_where
from lakepact.contracts.schedules import suite_schedule
from lakepact.contracts.schema_clauses import add_schema_clauses, settled_objects
from lakepact.contracts.sensitivity import pass_on_sensitivity
from lakepact.contracts.service_levels import add_max_age, add_service_levels
from lakepact.contracts.slices import read_slices
from lakepact.contracts.watch import add_watch
from lakepact.documents.document import Document
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, Diagnostic, Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.schedules import Schedule
from lakepact.model.servers import FederatedCatalog, Server, can_be_checked, choose_server
from lakepact.model.settings import Settings, settings_errors
from lakepact.model.targets import Target, Unresolved

_DESCRIPTIVE = {"apiVersion", "kind", "id", "name", "version", "status", "tenant", "domain", "dataProduct", "tags"}
_DESCRIPTIVE |= {"description", "context", "servers", "support", "price", "team", "roles", "slaDefaultElement"}
_DESCRIPTIVE |= {"authoritativeDefinitions", "contractCreatedTs"}


@dataclass(frozen=True)
class CompileContext:
    """What a contract's meaning depends on, beside its own text."""

    server: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None  # None in the stack, which reads no local file
    # From a file's name, relative to this contract's, to the contract that it holds.
    sibling: Callable[[str], Document | None] = lambda _: None
    suite_files: Sequence[Document] = ()  # those of another contract count only where a relationship leads to it
    # The contract's versions, for a suite file: first the one that it was written for. Only a stack knows them.
    versions_for: Callable[[Document], Iterable[Document]] = lambda _: ()
    refusal_of: Callable[[Target], str | None] = lambda _: None  # why that data may not be read
    catalogs: Sequence[FederatedCatalog] = ()  # through which a stack reads database servers
    where: str | None = None  # in place of every object's `lakepact.where`


@dataclass(frozen=True)
class Suite:
    """The checks of one object."""

    object: SchemaObject
    schedule: Schedule
    checks: dict[str, Check]  # by clause id

    @property
    def name(self) -> str:
        return self.object.name

    @property
    def viewers(self) -> tuple[str, ...]:
        return self.object.settings.texts("viewers")

    @property
    def is_profiled(self) -> bool:
        return self.object.settings.flag("profile")

    def schedule_of(self, clause_id: str) -> Schedule:
        return self.checks[clause_id].schedule or self.schedule

    @property
    def schedules(self) -> list[Schedule]:
        return list(dict.fromkeys(map(self.schedule_of, self.checks)))


@dataclass(frozen=True)
class Contract:
    document: Document
    root: Node  # the document in the shape of ODCS, whatever its family
    id: str
    version: str
    name: str
    status: str
    suites: list[Suite]
    clauses: list[Clause]
    warnings: list[Diagnostic]
    overrides: Overrides

    @property
    def suite_files(self) -> list[Document]:
        return [fit.document for fit in self.overrides.fits if fit.document and fit.document is not self.document]

    @property
    def suite_warnings(self) -> dict[str, list[Diagnostic]]:
        """What does not fit, by the source of each suite file, with the lines of that file."""
        return {fit.document.source: fit.warnings for fit in self.overrides.fits if fit.document}

    @property
    def changes_of_meaning(self) -> list[str]:
        """For the definition digest: what affects its results, but is not in its documents or its clauses' reasons."""
        unverified = [f"{clause.id} is unverified" for clause in self.clauses if clause.enforcement == "unverified"]
        return [*unverified, *self.overrides.followed]

    @property
    def server_obstacle(self) -> str | None:
        """Why none of its servers can be checked, if it has any and an object needs one."""
        servers = self.root.get("servers").items
        if any(map(can_be_checked, servers)) or not servers:
            return None
        targets = (suite.object.target for suite in self.suites)
        return next((target.reason for target in targets if isinstance(target, Unresolved)), None)

    @property
    def is_retired(self) -> bool:
        return self.status.strip().lower() == "retired"

    @property
    def alerts(self) -> bool:
        return self.status.strip().lower() not in ("draft", "proposed")

    @property
    def domain(self) -> str | None:
        return self.root.get("domain").text or None

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(item.text for item in self.root.get("tags").items if item.text)

    @property
    def owner(self) -> str | None:
        return owner_of(self.root)

    @property
    def support(self) -> tuple[Channel, ...]:
        return channels_of(self.root)

    @property
    def receipt_warnings(self) -> list[Diagnostic]:
        """A missing owner matters only where there are alerts."""
        fix = {"datacontract": "set `info.owner`", "custom": "set `owner`"}.get(
            self.document.family, "give a member of `team` the role `owner`"
        )
        ownerless = Diagnostic(f"there is no owner for alerts to name; {fix}", self.root.line, level="warning")
        return self.warnings if self.owner else [*self.warnings, ownerless]


def compile_contract(document: Document, compile_context: CompileContext) -> Contract:
    """Raises Refused, with every diagnostic, if the document is not a contract that can be run."""
    return _compile(document, compile_context, unsettled=())


def _compile(document: Document, compile_context: CompileContext, unsettled: Collection[str]) -> Contract:
    """`unsettled` names the objects that get `notEmpty` whatever their rules say."""
    ledger = Ledger()
    root, server, objects, overrides = _read_schema(document, compile_context, ledger)
    others = cache(partial(_objects_of_sibling, compile_context))
    pass_on_sensitivity(objects, others)
    other_tables = OtherTables(objects, others)
    read_slices(objects, server, compile_context.where, ledger)
    for of in objects:
        on_object = Rule(of.node, None, of, objects, server)
        for owner in [None, *of.walk()]:
            for node in (owner or of).node.get("quality").items:
                add_rule(Rule(node, owner, of, objects, server, other_tables), ledger)
        add_relationships(of, objects, others, partial(with_where, on_object), ledger)
        add_max_age(of, ledger)
        add_watch(on_object, ledger)
        add_period(of, ledger, is_alone=len(objects) == 1)
    settled = {of for of in settled_objects(ledger.clauses()) if of.name not in unsettled}
    for of in objects:
        add_schema_clauses(of, ledger, is_emptiness_settled=of in settled)
    add_service_levels(root, objects, ledger)
    ledger.rest("contract", root, read={"schema", "slaProperties", "customProperties"}, descriptive=_DESCRIPTIVE)
    ledger.custom_properties("contract", root, "contract")
    overrides.add_checks(server, other_tables, ledger)
    _deny_access(objects, compile_context)  # only now, since SQL may name a table by its target

    contract_id, clauses = (
        root.get("id").text,
        overrides.applied_to([placed_in_object(clause, objects) for clause in ledger.clauses()]),
    )
    if loosened := settled - settled_objects(clauses):  # a suite file has weakened the rule that stood in for notEmpty
        return _compile(document, compile_context, {*unsettled, *(of.name for of in loosened)})
    if not contract_id.strip():
        ledger.diagnostics.append(root.get("id").remark("the id is empty"))
    suites = {
        schema_object: Suite(schema_object, suite_schedule(schema_object, contract_id, ledger), {})
        for schema_object in objects
    }
    for clause in clauses:
        if clause.object and clause.check and clause.enforcement == "enforced":
            suites[clause.object].checks[clause.id] = clause.check
        elif clause.enforcement == "unverified":
            placeholder = Check(Unrunnable(clause.reason or ""), f"{clause.id} can be run", "conformity", ())
            for of in [clause.object] if clause.object else objects:
                suites[of].checks[clause.id] = placeholder
    diagnostics = list(dict.fromkeys([*document.diagnostics, *ledger.diagnostics, *overrides.warnings_for(document)]))
    if any(diagnostic.level == "error" for diagnostic in diagnostics):
        raise Refused(*diagnostics)
    version, name, status = (root.get(key).text for key in ("version", "name", "status"))
    name = name or contract_id
    return Contract(
        document, root, contract_id, version, name, status, [*suites.values()], clauses, diagnostics, overrides
    )


def _read_schema(
    document: Document, compile_context: CompileContext, ledger: Ledger
) -> tuple[Node, Server, list[SchemaObject], Overrides]:
    root = _as_odcs(document, ledger)
    if errors := [*settings_errors(root)] or [*suite_setting_errors(root)]:
        raise Refused(*document.diagnostics, *errors)
    server = choose_server(
        root.get("servers"),
        compile_context.server,
        lambda node: Server(node, compile_context.variables, compile_context.folder, compile_context.catalogs),
    )
    settings = Settings({}).within(root, "contract")
    if (encoding := server.encoding).text:  # it overrides the contract's setting, but not an object's own
        settings = Settings(settings.values | {"encoding": encoding})
    is_v30 = (document.read_as or "").startswith("3.0")
    objects = list(read_objects(root.get("schema"), settings, server, is_v30=is_v30))
    share_out_period(objects)
    if document.family == "custom":
        objects[0].target = Unresolved("the suite file has no `target`")
    overrides = Overrides(
        document, compile_context.suite_files, objects, partial(_objects_of_versions, compile_context)
    )
    overrides.set_targets(server)
    return root, server, objects, overrides


def _objects_of_versions(compile_context: CompileContext, suite_file: Document) -> Iterator[list[SchemaObject]]:
    for version in compile_context.versions_for(suite_file):
        with suppress(Refused):
            yield _read_schema(version, CompileContext(), Ledger())[2]


def _as_odcs(document: Document, ledger: Ledger) -> Node:
    root = document.root
    if root is None or not document.is_valid:
        raise Refused(*document.diagnostics)
    if document.family == "odps":
        raise Refused(root.get("kind").remark("this is a data product, which has no data of its own to check"))
    if document.family != "custom":
        return as_odcs(root, ledger) if document.family == "datacontract" else root
    if errors := suite_file_errors(document):
        raise Refused(*errors)
    if named := contract_named_by(document):
        fix = "give that contract, and this file with --suite"
        raise Refused(root.first_of("contract", "link").remark(f"this suite file belongs to {named!r}; {fix}"))
    return as_empty_contract(root)


def _deny_access(objects: list[SchemaObject], compile_context: CompileContext) -> list[SchemaObject]:
    for schema_object in objects:
        if not isinstance(schema_object.target, Unresolved) and (
            reason := compile_context.refusal_of(schema_object.target)
        ):
            schema_object.target = Unresolved(reason)
    return objects


def _objects_of_sibling(compile_context: CompileContext, file: str) -> list[SchemaObject]:
    if "://" in file:
        raise CannotRun(f"its target is in {file}, and nothing is fetched; name a file beside this contract")
    document = compile_context.sibling(file)
    if document is None:
        raise CannotRun(f"its target is in {file}, and no contract is found there")
    servers = [item.get("server").text for item in document.root.get("servers").items] if document.root else []
    theirs = replace(
        compile_context,
        server=compile_context.server if compile_context.server in servers else None,
        folder=compile_context.folder and (compile_context.folder / file).parent,
    )
    try:
        return _deny_access(_read_schema(document, theirs, Ledger())[2], compile_context)
    except Refused:
        raise CannotRun(f"its target is in {file}, which is not a valid contract") from None
