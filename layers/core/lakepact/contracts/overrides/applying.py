"""Apply suite files to a contract. A part that does not fit never refuses it, but may leave it unverified."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, count

from lakepact.contracts.diff.implication import Signed, implies
from lakepact.contracts.diff.signatures import Signer
from lakepact.contracts.ledger import Clause, Ledger, placed_in_object
from lakepact.contracts.near_misses import asks_for_a_check
from lakepact.contracts.other_contracts import OtherTables
from lakepact.contracts.overrides import links
from lakepact.contracts.overrides.accepted import renamed
from lakepact.contracts.overrides.changes import Override, UnappliedEdit, changed_settings
from lakepact.contracts.overrides.clauses import Edit, edited, may_tighten, read_edit
from lakepact.contracts.overrides.renames import FormerNames
from lakepact.contracts.overrides.suite_files import as_rule, contract_named_by, suite_file_errors
from lakepact.contracts.rules.quality import add_rule
from lakepact.contracts.rules.rule import Rule
from lakepact.documents.document import Document
from lakepact.documents.node import Node, placed
from lakepact.errors import CannotRun, Diagnostic
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import Server
from lakepact.model.settings import setting_name
from lakepact.model.targets import Unresolved
from lakepact.words import did_you_mean, listed


@dataclass(eq=False)
class Fit:
    """A suite file, or an exported object's `lakepact.suite`, and what came of it."""

    root: Node
    document: Document | None = None  # None in the contract itself
    object: SchemaObject | None = None
    clauses: list[Clause] = field(default_factory=list)  # an entry for each of its parts, which points at that part
    warnings: list[Diagnostic] = field(default_factory=list)
    misfits: list[Clause] = field(default_factory=list)  # the parts that were left out, and asked for a check
    unapplied: list[UnappliedEdit] = field(default_factory=list)  # every part that was left out

    @property
    def file(self) -> str | None:
        return self.document.source if self.document else None

    def note(self, clause: Clause, node: Node) -> None:
        self.clauses.append(replace(clause, pointer=node.pointer, line=node.line, covers=()))

    def leave_out(self, clause_id: str, node: Node, why: str, *, checks_less: bool) -> None:
        """With `checks_less`, bad data might pass without this part, so the contract is unverified."""
        clause = Clause(clause_id, node.pointer, node.line, "unverified" if checks_less else "not_enforced", why)
        self.clauses.append(clause)
        self.unapplied.append(UnappliedEdit(clause=clause_id, reason=why, file=self.file, line=node.line))
        if checks_less:
            reason = f"{self.file or 'lakepact.suite'} cannot be applied: {why}"
            self.misfits.append(replace(clause, reason=reason, node=node, added=self.document is not None))
        self.warnings.append(node.remark(f"this is not applied: {why}", "warning"))


_Written = tuple[Fit, str, Node]  # where a suite file says something of the clause with this id


@dataclass
class Overridden:
    """What suite files have changed in one object."""

    target: Fit | None = None
    is_linked: bool = False
    rules: list[Node] = field(default_factory=list)
    edits: dict[str, Edit] = field(default_factory=dict)  # by clause id
    written_as: dict[str, str] = field(default_factory=dict)  # a clause may be edited as the check that answers it


class Overrides:
    def __init__(
        self,
        contract: Document,
        files: Sequence[Document],
        objects: list[SchemaObject],
        versions_for: Callable[[Document], Iterable[Sequence[SchemaObject]]],
    ) -> None:
        """Where files disagree, the first by id wins. Any of them wins over what an export left in the contract."""
        self._objects = objects
        self._names = cache(lambda fit: FormerNames(objects, versions_for(fit.document) if fit.document else ()))
        self.followed: list[str] = []  # the renames that suite files have followed
        self.misfits_of_files: list[Clause] = []
        self.changes: list[Override] = []
        self._added: list[tuple[Fit, Node]] = []
        self.of = {schema_object: Overridden() for schema_object in objects}
        self.fits = [*self._of_files(contract, files)]
        self.fits += [
            Fit(node, None, schema_object)
            for schema_object in objects
            if (node := schema_object.settings.values.get("suite"))
        ]

    def _of_files(self, contract: Document, files: Sequence[Document]) -> Iterator[Fit]:
        if contract.root and contract.family == "custom":
            yield Fit(contract.root, contract, self._objects[0])
        contract_id = (contract.root or Node(None)).get("id").text
        roots = [(file.root, file) for file in files if file.root and contract_named_by(file) == contract_id]
        for root, document in sorted(roots, key=lambda pair: (pair[0].get("id").text, pair[1].source)):
            if errors := suite_file_errors(document):
                fit = Fit(placed(root, {}), document)
                fit.leave_out("suite:id", root, f"the suite file is not valid ({errors[0]})", checks_less=True)
            else:
                fit = Fit(root, document)
                self._attach(fit)
            yield fit

    def _attach(self, fit: Fit) -> None:
        root, names = fit.root, [schema_object.name for schema_object in self._objects]
        name = root.get("object").text
        name = name and self._follow(fit, root.get("object"), name, self._names(fit).scope(name))
        named = [schema_object for schema_object in self._objects if not name or schema_object.name == name]
        named = named or [
            schema_object
            for schema_object in self._objects
            if name.lower() in (schema_object.name.lower(), schema_object.physical_name)
        ]
        if len(named) == 1:
            fit.object = named[0]
        elif name or root.members.keys() & {"target", "checks", "link"}:
            problem = f"the contract has no object {name!r}" if name else "`object` must say which object it is for"
            why = f"{problem}; its objects are: {listed(names) or 'none'}{did_you_mean(name, names)}"
            parts = {f"suite:{key}": root.get(key) for key in ("object", "link", "target") if key in root.members}
            parts |= {f"{name or 'suite'}:{item.get('id').text}": item for item in root.get("checks").items}
            for clause_id, part in parts.items():
                fit.leave_out(clause_id, part, why, checks_less=True)
        for custom in filter(setting_name, root.get("customProperties").items):
            why = "settings count only while a suite stands alone; put it in the contract"
            fit.leave_out(
                f"suite:{custom.get('property').text}", custom, why, checks_less=asks_for_a_check(setting_name(custom))
            )

    def _follow(self, fit: Fit, node: Node, written: str, now: str) -> str:
        if now != written:
            self.followed.append(f"{written} is now {now}")
            fit.warnings.append(node.remark(f"{written} is now {now}, which this is applied to; write that", "warning"))
        return now

    def set_targets(self, server: Server) -> None:
        for fit in self.fits:
            if not (fit.object and (target := fit.root.get("target")).text):
                continue
            overridden = self.of[fit.object]
            if overridden.target is None:
                overridden.target, fit.object.declared_target = fit, fit.object.target
                fit.object.target = server.named_target(target.text, fit.root.get("format").text or None)
            elif fit.document and overridden.target.document:
                fit.leave_out(
                    "suite:target",
                    target,
                    f"{overridden.target.document.source} sets this object's target",
                    checks_less=False,
                )

    def add_checks(self, server: Server, other_tables: OtherTables, ledger: Ledger) -> None:
        for fit, of in [(fit, fit.object) for fit in self.fits if fit.object]:
            for rule in map(as_rule, fit.root.get("checks").items):
                before = len(ledger.diagnostics)
                add_rule(Rule(rule, None, of, self._objects, server, other_tables), ledger, is_added=True)
                fit.warnings += ledger.diagnostics[before:]  # their lines are the suite file's
                del ledger.diagnostics[before:]
                self.of[of].rules.append(rule)
                self._added.append((fit, rule))

    def applied_to(self, clauses: list[Clause]) -> list[Clause]:
        by_id, added = (
            {clause.id: clause for clause in clauses},
            {clause.node: clause.id for clause in clauses if clause.added},
        )
        for fit in self.fits:
            if fit.object and ("link" in fit.root.members or fit.root.get("linked").value is True):
                self.of[fit.object].is_linked = True
        linked = [schema_object for schema_object in self._objects if self.of[schema_object].is_linked]
        answers = {
            key: answer for schema_object in linked for key, answer in links.answers_for(schema_object, clauses).items()
        }
        by_id |= {answer: links.answered(by_id[answer], by_id.pop(key)) for key, answer in answers.items()}
        edits = self._edits(by_id, lambda key: answers.get(key, key))
        for fit, of in [(fit, fit.object) for fit in self.fits if fit.object and "link" in fit.root.members]:
            taken = links.clauses_of_columns(of, fit.root.get("columns").members, clauses)
            self.of[of].edits = {key: {} for key in taken} | self.of[of].edits
        for key, clause in by_id.items():
            if not clause.object:
                if clause.enforcement == "unverified" and key in self._edits_of(clause):
                    by_id[key] = edited(clause, self._edits_of(clause)[key])
                continue
            if (edit := self.of[clause.object].edits.get(key)) is not None:
                by_id[key] = edited(clause, edit)
            elif clause.object in linked and not clause.added and key not in answers.values():
                by_id[key] = links.unanswered(clause, clause.object)
            if _says_that_a_moved_table_is_present(clause, clause.object):
                by_id[key] = replace(by_id[key], drifted=True)
                self._note_target(key, clause.object)
        for fit, rule in self._added:
            if (key := added[rule]).rpartition("#")[2].isdigit() and key not in answers:
                taken_id = f"{key.rpartition('#')[0]} is taken, so this check runs as {key}; give it another id"
                fit.warnings.append(rule.get("id").remark(taken_id, "warning"))
            fit.note(by_id[answers.get(key, key)], rule)
        for fit, key, node in edits:
            fit.note(by_id[key], node)
        answering = [(fit, answers[added[rule]], rule) for fit, rule in self._added if added[rule] in answers]
        self._note_changes({clause.id: clause for clause in clauses}, by_id, edits, answering)
        self._add_misfits(by_id)
        return [*by_id.values()]

    def _note_target(self, clause_id: str, of: SchemaObject) -> None:
        if fit := self.of[of].target:
            was, now, line = str(of.declared_target), str(of.target), fit.root.get("target").line
            self.changes.append(
                Override(clause=clause_id, setting="target", was=was, now=now, reason=None, file=fit.file, line=line)
            )

    def _note_changes(
        self, before: dict[str, Clause], after: dict[str, Clause], edits: list[_Written], answering: list[_Written]
    ) -> None:
        """A setting comes from the first edit that has it, else from the linked check that answers the clause."""
        origins = {(key, name): (fit, node) for fit, key, node in answering for name in ("threshold", "severity")}
        origins |= {(key, name): (fit, node) for fit, key, node in reversed(edits) for name in read_edit(node)}
        for key in dict.fromkeys(key for key, _ in origins):
            for setting, was, now in changed_settings(before[key], after[key]):
                if (key, setting) in origins:
                    fit, node = origins[key, setting]
                    why = node.get("reason").text or None
                    self.changes.append(
                        Override(
                            clause=key, setting=setting, was=was, now=now, reason=why, file=fit.file, line=node.line
                        )
                    )

    def _edits_of(self, clause: Clause) -> dict[str, Edit]:
        """The edits of a clause that belongs to no object are stored with the first object."""
        return self.of[clause.object or self._objects[0]].edits if self._objects else {}

    def _is_already_enforced(self, edit: Edit, clause: Clause | None) -> bool:
        """Whether the clause, as other files have edited it, already stops all that this edit would."""
        if clause is None or clause.check is None:
            return False
        try:
            in_force = edited(clause, self._edits_of(clause).get(clause.id, {}))
            wanted = edited(in_force, edit).check
        except CannotRun:
            return False
        if not (in_force.check and wanted) or in_force.enforcement == "disabled":
            return False
        return implies(Signed(in_force.check, Signer()), Signed(wanted, Signer()))

    def _add_misfits(self, by_id: dict[str, Clause]) -> None:
        for fit in self.fits:
            for misfit in fit.misfits:
                numbered = (f"{misfit.id}#{number}" for number in count(2))
                key = next(key for key in chain([misfit.id], numbered) if key not in by_id)
                of = fit.object if key.startswith("suite:") else None
                by_id[key] = placed_in_object(replace(misfit, id=key, object=of), self._objects)
                if fit.document:
                    self.misfits_of_files.append(by_id[key])

    def warnings_for(self, contract: Document) -> Iterator[Diagnostic]:
        """Those of another file name it, since their lines are not the contract's."""
        for fit in self.fits:
            for warning in fit.warnings:
                if fit.document is None or fit.document is contract:
                    yield warning
                else:
                    yield Diagnostic(f"{fit.document.source}:{warning.line}: {warning.message}", level="warning")

    def _edits(self, by_id: dict[str, Clause], final_id: Callable[[str], str]) -> list[_Written]:
        """Records the edits that can be applied, and returns where each was written."""
        written: list[_Written] = []
        setters: dict[tuple[str, str], Fit] = {}
        for fit in self.fits:
            for name, node in fit.root.get("clauses").members.items():
                written_id = self._follow(fit, node, name, self._names(fit).clause_id(name)) if fit.document else name
                key, edit = final_id(written_id), read_edit(node)
                if fit.document and "accepted" in edit and key in by_id and (of := by_id[key].object):
                    name_now = partial(self._names(fit).property_path, of.name, name)
                    edit["accepted"] = {"accepted": renamed(node.get("accepted"), name_now)}
                conflicts = [(aspect, setters[key, aspect].document) for aspect in edit if (key, aspect) in setters]
                try:
                    of = _object_that_takes(edit, key, by_id, self._objects)
                    for aspect, earlier in conflicts:
                        if fit.document and earlier and aspect != "reason":
                            raise CannotRun(f"{earlier.source} already sets `{aspect}` for {key}")
                except CannotRun as why:
                    checks_less = may_tighten(edit) and not self._is_already_enforced(edit, by_id.get(key))
                    fit.leave_out(written_id, node, str(why), checks_less=checks_less)
                    continue
                self.of[of].edits[key] = edit | self.of[of].edits.get(key, {})
                self.of[of].written_as.setdefault(key, written_id)
                setters = {(key, aspect): fit for aspect in edit} | setters
                written.append((fit, key, node))
                if _is_first_only_by_place(key, by_id):
                    risk = f"{key}#2 would take this edit if the two changed places; give them ids in the contract"
                    fit.warnings.append(node.remark(risk, "warning"))
        return written


def _object_that_takes(
    edit: Edit, clause_id: str, by_id: dict[str, Clause], objects: list[SchemaObject]
) -> SchemaObject:
    if clause_id not in by_id or not objects:
        near = did_you_mean(clause_id, [key for key, clause in by_id.items() if clause.check], 0.8)
        raise CannotRun(f"the contract has no clause {clause_id}{near}")
    return edited(by_id[clause_id], edit).object or objects[0]


def _is_first_only_by_place(clause_id: str, by_id: dict[str, Clause]) -> bool:
    pair = [by_id[key] for key in (clause_id, f"{clause_id}#2") if key in by_id]
    return len(pair) == 2 and all(
        clause.node.members and not clause.node.first_of("id", "name").text for clause in pair
    )


def _says_that_a_moved_table_is_present(clause: Clause, of: SchemaObject) -> bool:
    """A suite file that points the object at another table overrides its `present` clause."""
    was_resolved = not isinstance(of.declared_target, Unresolved | None)
    return clause.id == f"{of.name}:present" and was_resolved and str(of.declared_target) != str(of.target)
