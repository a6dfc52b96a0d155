"""A suite file linked by hand to an object: its own checks answer what clauses they can, and the rest are missing."""

from collections.abc import Iterable
from dataclasses import replace

from lakepact.checks import metrics
from lakepact.contracts.diff.signatures import Signer
from lakepact.contracts.ledger import Clause
from lakepact.model.fields import SchemaObject


def answers_for(of: SchemaObject, clauses: list[Clause]) -> dict[str, str]:
    """From each added check that measures what a clause does, to that clause. Equal thresholds pair first."""
    own = [(clause, clause.check) for clause in clauses if clause.object is of and clause.check]
    answers: dict[str, str] = {}
    for sign in (Signer().check, Signer().metric):
        waiting = [(clause.id, sign(check)) for clause, check in own if not clause.added]
        for added, signature in [
            (clause, sign(check)) for clause, check in own if clause.added and clause.id not in answers
        ]:
            if found := [key for key, theirs in waiting if theirs == signature and key not in answers.values()]:
                answers[added.id] = found[0]
    return answers


def clauses_of_columns(of: SchemaObject, names: Iterable[str], clauses: list[Clause]) -> list[str]:
    """The presence and type clauses of a suite file's `columns`, which it still checks once it is linked."""
    fields = [field for name in names if (field := of.find(name))]
    wanted = [kind(field) for field in fields for kind in (metrics.ColumnPresent, metrics.OfDeclaredType)]
    return [clause.id for clause in clauses if clause.check and clause.check.metric in wanted]


def answered(clause: Clause, by: Clause) -> Clause:
    if not (clause.check and by.check):
        return clause
    differs = Signer().check(clause.check) != Signer().check(by.check)
    return replace(clause, check=replace(by.check, promise=clause.check.promise), drifted=differs)


def unanswered(clause: Clause, of: SchemaObject) -> Clause:
    if clause.check is None or clause.check.metric.is_implicit or clause.id == f"{of.name}:notEmpty":
        return clause
    reason = "the suite that is linked by hand has no check for it; add one, or name it under `clauses`"
    return replace(clause, enforcement="missing", reason=reason)
