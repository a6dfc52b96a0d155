"""Whether a contract's own rules have settled that an object may, or may not, have no rows."""

from collections.abc import Iterable
from fractions import Fraction

from lakepact.checks.metrics import Check, RowCount
from lakepact.contracts.ledger import Clause
from lakepact.model.fields import SchemaObject


def settled_objects(clauses: Iterable[Clause]) -> set[SchemaObject]:
    """Those that need no `notEmpty`. A check that a suite file adds takes nothing from the contract."""
    own = (clause for clause in clauses if not clause.added and clause.enforcement != "disabled")
    return {clause.object for clause in own if clause.object and clause.check and _settles(clause.check)}


def _settles(check: Check) -> bool:
    if check.metric != RowCount():
        return False
    if broken := [limit for limit in check.thresholds if not limit.holds(Fraction(0))]:
        return any((limit.severity or check.severity) != "warn" for limit in broken)
    return any(0 in limit.values for limit in check.thresholds)
