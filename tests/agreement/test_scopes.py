"""With `where`, `groupBy` and `nulls`, both engines give what the oracle gives for each group as a table of its own."""

import copy
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta

from hypothesis import Phase
from hypothesis import strategies as st

from tests.agreement.example import Example
from tests.agreement.oracle import UNSPECIFIED, answers
from tests.agreement.oracle_values import is_value, meaning
from tests.agreement.strategies import examples
from tests.agreement.test_agreement import for_each_example, on_both_engines, on_duckdb_alone  # noqa: F401
from tests.support.contracts import settings

FIRST_DAY = date(2026, 6, 1)
# Each as SQL, and in Python with None for null.
CONDITIONS = {
    "w > 0": lambda row: None if row["w"] is None else row["w"] > 0,
    "w IS NULL OR w <> 1": lambda row: row["w"] != 1,
    "w > 5": lambda row: None if row["w"] is None else False,
    "day >= DATE '2026-06-02'": lambda row: None if row["day"] is None else row["day"] > FIRST_DAY,
}


@dataclass
class Scoped:
    """An example whose rules are plain, and the `where` and `groupBy` that each of them gets, by clause id."""

    plain: Example
    scopes: dict

    @property
    def written(self):
        contract = copy.deepcopy(self.plain.contract)
        for clause_id, rule in rules_of(contract):
            scope = self.scopes[clause_id]
            if "metric" in rule:
                rule["arguments"] = rule.get("arguments", {}) | scope
            elif rule["engine"] == "lakepact":
                rule["implementation"] |= scope
            else:
                inner = {key: rule[key] for key in ("engine", "implementation")}
                rule |= {"engine": "lakepact", "implementation": inner | scope}
        return replace(self.plain, contract=contract)

    def __repr__(self):
        return repr(self.written)


def rules_of(contract):
    table = contract["schema"][0]
    for path, holder in [("t", table), *((f"t.{prop['name']}", prop) for prop in table["properties"])]:
        yield from ((f"{path}:{rule['id']}", rule) for rule in holder.get("quality", []))


@st.composite
def scoped_examples(draw):
    example = draw(examples())
    table, conditions = example.contract["schema"][0], st.sampled_from([*CONDITIONS])
    keys = [prop["name"] for prop in table["properties"] if "quality" in prop] + ["w", "day", "day"]
    table["properties"] += [{"name": "w", "logicalType": "integer"}, {"name": "day", "logicalType": "date"}]
    table["customProperties"] = settings(period="day")
    example.types["t"] |= {"w": "INTEGER", "day": "DATE"}
    days = st.sampled_from([None, *(FIRST_DAY + timedelta(days) for days in (0, 0, 1, 1, 3))])
    example.rows["t"] = [
        row | {"w": draw(st.sampled_from([0, 1, 1, 2, None])), "day": draw(days)} for row in example.rows["t"]
    ]
    condition, nulls = draw(conditions), draw(st.sampled_from(["pass", "fail"]))
    forms = {
        "sql": {"predicate": condition, "nulls": nulls},
        "picked": {"failedRows": f"SELECT w FROM t WHERE {condition}"},
    }
    table["quality"] += [
        {"id": name, "type": "custom", "engine": "lakepact", "implementation": form} for name, form in forms.items()
    ]
    group_by = st.lists(st.sampled_from(keys), min_size=1, max_size=2, unique=True)
    shapes = st.sampled_from([["groupBy"], ["where", "groupBy"], ["where"]])
    scopes = {
        clause_id: {key: draw(conditions if key == "where" else group_by) for key in draw(shapes)}
        for clause_id, _ in rules_of(example.contract)
    }
    return Scoped(example, scopes)


def answer_for(example, clause_id, rows):
    """The rule's state and `observed` on a table of just these rows."""
    rules = dict(rules_of(example.contract))
    if rules[clause_id].get("engine") == "lakepact":
        form = rules[clause_id]["implementation"]
        verdicts = [CONDITIONS[form.get("predicate") or form["failedRows"].partition("WHERE ")[2]](row) for row in rows]
        offending = [True] if "failedRows" in form else [False] if form["nulls"] == "pass" else [False, None]
        count = sum(verdict in offending for verdict in verdicts)
        return "fail" if count else "pass", count
    table = example.contract["schema"][0]
    known = table | {"quality": [rule for rule in table["quality"] if rule.get("engine") != "lakepact"]}
    contract = {"schema": [known, *example.contract["schema"][1:]]}
    return answers(Example(contract, example.types, example.rows | {"t": rows}))[clause_id]


def groups_of(example, rows, names):
    properties = {prop["name"]: prop for prop in example.contract["schema"][0]["properties"]}
    groups = defaultdict(list)
    for row in rows:
        values = (meaning(row[name], properties[name]) for name in names)
        groups[tuple(value if is_value(value) else None for value in values)].append(row)
    days = {row["day"] for row in rows if row["day"] and "day" in names}
    empty_days = (max(days) - min(days)).days + 1 - len(days) if days else 0
    return [*groups.values(), *[[]] * empty_days]


def differences_from_oracle(scoped, results):
    differences = {}
    for clause_id, scope in scoped.scopes.items():
        example, found = scoped.plain, results[clause_id]
        rows = [row for row in example.rows["t"] if "where" not in scope or CONDITIONS[scope["where"]](row)]
        state, observed = answer_for(example, clause_id, rows)
        sizes = []
        if "groupBy" in scope:
            groups = groups_of(example, rows, scope["groupBy"])
            sizes = sorted(len(group) for group in groups if answer_for(example, clause_id, group)[0] == "fail")
            if groups:
                state, observed = "fail" if sizes else "pass", len(sizes)
            else:
                observed = None if state == "fail" else 0
        is_same = observed is UNSPECIFIED or found.observed in (observed, observed and float(observed))
        if (found.state, sorted(group.rows for group in found.groups)) != (state, sizes) or not is_same:
            differences[clause_id] = f"{found.state}, {found.observed} ({found.reason}), not {state}, {observed}"
    return differences


def test_duckdb_agrees_with_the_oracle(far_from_utc):
    def check(scoped):
        assert differences_from_oracle(scoped, on_duckdb_alone(scoped.written)) == {}

    for_each_example(check, 25, [Phase.generate, Phase.shrink], scoped_examples)


def test_trino_agrees_with_duckdb_and_the_oracle(on_both_engines, far_from_utc):  # noqa: F811
    def check(scoped):
        both = on_both_engines(scoped.written)
        assert differences_from_oracle(scoped, both[1]) == {}
        from_duckdb, from_trino = (
            {key: (side[key].groups, side[key].samples) for key in scoped.scopes} for side in both
        )
        assert from_duckdb == from_trino

    for_each_example(check, 4, [Phase.generate], scoped_examples)
