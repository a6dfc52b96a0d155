"""What the tests of the package dbt_expectations that judge rows and values count."""

from functools import partial
from itertools import combinations

from lakepact.contracts.other_tools.assertions import (
    Assertion,
    all_of,
    invalid_values,
    is_a_pattern,
    matches,
    quoted,
    select,
    text_literal,
)
from lakepact.errors import CannotRun
from lakepact.importing.dbt import built_in
from lakepact.importing.dbt.built_in import operand
from lakepact.importing.dbt.calls import Call, Failures, Translation, every_row, in_range, number_in, within
from lakepact.importing.dbt.dbt_utils import window


def _in_set(call: Call, outputs: str) -> Failures:
    """Null is in no set."""
    texts, values = call.value_set("value_set", "quote_values")
    column, name = operand(call.column), call.column_name
    rows = select(outputs.format(column), where=f"{column} IS NULL OR {column} NOT IN ({', '.join(texts)})")
    if not (values and name):
        return Failures(rows)
    return Failures(rows, [invalid_values(name, validValues=values), Assertion({"metric": "nullValues"}, name)])


def _not_in_set(call: Call) -> Failures:
    return every_row(
        call, f"{operand(call.column)} NOT IN ({', '.join(call.value_set('value_set', 'quote_values')[0])})"
    )


def _not_found(call: Call) -> str:
    """A query of the set's values that the column lacks."""
    texts = [*dict.fromkeys(call.value_set("value_set", "quote_values")[0])]
    listed = " UNION ALL ".join(f"SELECT {position} AS place" for position in range(1, len(texts) + 1))
    cases = " ".join(f"WHEN {text} THEN {position}" for position, text in enumerate(texts, 1))
    return f"SELECT place FROM ({listed}) AS listed EXCEPT {select(f'CASE {call.column} {cases} END')}"


def _equals_set(call: Call) -> Failures:
    return Failures(f"({_not_found(call)}) UNION ALL SELECT 0 FROM ({_in_set(call, 'DISTINCT {}').rows}) AS others")


def _lengths(call: Call, low: object, high: object, *, is_strict: bool) -> Failures:
    ends = {key: number_in(end) for key, end in (("minLength", low), ("maxLength", high)) if end is not None}
    options = {
        key: end + is_strict * (1 if key == "minLength" else -1) for key, end in ends.items() if type(end) is int
    }
    is_standard = call.column_name and len(options) == len(ends) and min(options.values(), default=-1) >= 0
    condition = within(f"length({call.column})", low, high, is_strict=is_strict)
    return every_row(call, condition, Assertion({"values": options}, call.column_name) if is_standard else None)


def _texts(call: Call, name: str) -> list[str]:
    written = call.items(name) if name.endswith("_list") else [call.need(name)]
    return [str(text).replace("''", "'") for text in written]


def _joined(call: Call, name: str, tests: list[str]) -> str:
    return (" AND " if name.endswith("_list") and call.get("match_on") == "all" else " OR ").join(tests)


def _regex(name: str, negation: str, call: Call) -> Failures:
    call.get("is_raw")  # it only chooses how some warehouses quote the regex
    if (flags := str(call.get("flags", "")).replace("c", "")).strip("ims"):
        raise CannotRun(f"the flags {flags!r} are not those of Athena, which has i, m and s")
    regexes = [(f"(?{flags})" if flags else "") + regex for regex in _texts(call, name)]
    condition = _joined(call, name, [negation + matches(call.column, regex) for regex in regexes])
    if call.column_name and not negation and len(regexes) == 1 and is_a_pattern(regexes[0]):
        return every_row(call, condition, invalid_values(call.column_name, pattern=regexes[0]))
    return every_row(call, condition)


def _like(name: str, negation: str, call: Call) -> Failures:
    tests = [f"{call.column} {negation}LIKE {text_literal(pattern)}" for pattern in _texts(call, name)]
    return every_row(call, _joined(call, name, tests))


def _ordered(sign: str, call: Call) -> Failures:
    order = window(call.columns("group_by"), str(call.get("sort_column") or call.column))
    pairs = select(f"{call.column} AS this, lag({call.column}) {order} AS previous")
    difference = "this - previous" if sign == ">" else "previous - this"
    step = f" AND {difference} = {call.get('step')}" if call.get("step") else ""
    follows = f"this {sign}{'=' * (not call.get('strictly', True))} previous{step}"
    return Failures(select("*", f"({pairs}) AS pairs", where=f"NOT ({follows})"))


def _consistent_casing(call: Call) -> Failures:
    """Unless it lists the spellings, it takes a null for one more of them."""
    values = f"({select(f'DISTINCT {call.column} AS spelling')}) AS spellings"
    if call.get("display_inconsistent_columns"):
        return Failures(select("", values, by=["lower(spelling)"], having="count(spelling) > 1"))
    return Failures(select("count(*) AS spellings", values, having="count(*) <> count(DISTINCT lower(spelling))"))


def _column_list(call: Call) -> tuple[list[str], str, bool]:
    """The columns, which rows are judged, and whether a row with any null is left out."""
    columns = call.columns("column_list", needed=True)
    columns = [*map(quoted, columns)] if call.get("quote_columns") else columns
    ignored = call.get("ignore_row_if", "all_values_are_missing")
    if ignored not in ("all_values_are_missing", "any_value_is_missing"):
        raise CannotRun("ignore_row_if must be all_values_are_missing or any_value_is_missing")
    skips_any_null = ignored == "any_value_is_missing" or len(columns) == 1
    return (
        columns,
        (" AND " if skips_any_null else " OR ").join(f"{name} IS NOT NULL" for name in columns),
        skips_any_null,
    )


def _compound_unique(call: Call) -> Failures:
    columns, judged, skips_any_null = _column_list(call)
    return built_in.unique_keys(columns, judged, skips_any_null=skips_any_null)


def _unique_within_record(call: Call) -> Failures:
    """Values are compared as text, and a null is not counted among the different ones."""
    columns, judged, _ = _column_list(call)
    differ = all_of(f"CAST({one} AS VARCHAR) <> CAST({other} AS VARCHAR)" for one, other in combinations(columns, 2))
    return every_row(call, f"NOT ({judged}) OR coalesce({differ or 'TRUE'}, FALSE)")


def _pair(call: Call, sign: str) -> Failures:
    return every_row(call, f"{call.sql('column_A')} {sign} {call.sql('column_B')}")


def _pairs_in_set(call: Call) -> Failures:
    pairs, first, second = call.items("value_pairs_set"), call.sql("column_A"), call.sql("column_B")
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise CannotRun("value_pairs_set must be a list of pairs")
    return every_row(call, " OR ".join(f"({first} = {one} AND {second} = {other})" for one, other in pairs))


TESTS: dict[str, Translation] = {
    "column_values_to_not_be_null": built_in.not_null,
    "column_values_to_be_null": lambda call: every_row(call, f"{operand(call.column)} IS NULL"),
    "column_values_to_be_unique": built_in.unique,
    "column_values_to_be_between": lambda call: in_range(call, is_strict=bool(call.get("strictly"))),
    "column_values_to_be_in_set": lambda call: _in_set(call, "{}"),
    "column_values_to_not_be_in_set": _not_in_set,
    "column_distinct_values_to_be_in_set": lambda call: _in_set(call, "DISTINCT {}"),
    "column_distinct_values_to_contain_set": lambda call: Failures(_not_found(call)),
    "column_distinct_values_to_equal_set": _equals_set,
    "column_values_to_be_increasing": partial(_ordered, ">"),
    "column_values_to_be_decreasing": partial(_ordered, "<"),
    "column_values_to_have_consistent_casing": _consistent_casing,
    "column_value_lengths_to_be_between": lambda call: _lengths(
        call, call.get("min_value"), call.get("max_value"), is_strict=bool(call.get("strictly"))
    ),
    "column_value_lengths_to_equal": lambda call: _lengths(
        call, call.need("value"), call.need("value"), is_strict=False
    ),
    **{
        f"column_values_to_{'not_' * bool(negation)}match_{name}": partial(build, name, negation)
        for build, names in ((_regex, ("regex", "regex_list")), (_like, ("like_pattern", "like_pattern_list")))
        for name in names
        for negation in ("", "NOT ")
    },
    "column_pair_values_A_to_be_greater_than_B": lambda call: _pair(call, ">=" if call.get("or_equal") else ">"),
    "column_pair_values_to_be_equal": lambda call: _pair(call, "="),
    "column_pair_values_to_be_in_set": _pairs_in_set,
    "compound_columns_to_be_unique": _compound_unique,
    "select_column_values_to_be_unique_within_record": _unique_within_record,
}
