"""Tell a misspelt or misplaced word that Lakepact enforces from a word that belongs to someone else."""

import re
from collections.abc import Collection

from lakepact.model.settings import SETTINGS
from lakepact.model.types import TYPE_NAMES
from lakepact.words import near_miss

# The keys that decide what is checked or shown, in a contract of either family.
_KEYS = {"schema", "models", "properties", "fields", "items", "keys", "values", "map", "$ref", "additionalFields"}
_KEYS |= {"type", "logicalType", "physicalType", "physicalName", "logicalTypeOptions", "classification", "pii"}
_KEYS |= {"required", "unique", "primary", "primaryKey", "enum", "relationships", "references", "precision", "scale"}
_KEYS |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"}
_KEYS |= {"pattern", "format", "minItems", "maxItems", "uniqueItems", "dimensions", "defaultTimezone"}
_KEYS |= {"quality", "metric", "rule", "arguments", "validValues", "query", "engine", "implementation", "severity"}
_KEYS |= {"unit", "mustBe", "mustNotBe", "mustBeBetween", "mustNotBeBetween"}
_KEYS |= {f"mustBe{side}{end}" for side in ("Greater", "Less") for end in ("Than", "OrEqualTo", "ThanOrEqualTo")}
_KEYS |= {"slaProperties", "servicelevels", "element", "threshold", "timestampField", "customProperties"}
# Written where nothing reads them, these are still a request for a check. The others are everyday words as well.
_ONLY_CHECKS = _KEYS - {"schema", "models", "items", "keys", "values", "map", "type", "format", "dimensions", "unit"}
_ONLY_CHECKS -= {"engine", "metric", "rule", "query", "element", "precision", "scale", "severity", "customProperties"}
_ONLY_CHECKS -= {"classification", "pii", "references", "threshold", "implementation", "arguments"}

# Without one of these settings, less is checked.
_CHECKING_SETTINGS = {"extraColumns", "freshnessColumn", "maxAgeHours", "maxQuarantined", "nullValues", "severity"}
_CHECKING_SETTINGS |= {"watch", "where", "sheet", "encoding", "quote"}

# Great Expectations' own, which are close to ones that are translated.
_OTHER_EXPECTATIONS = {f"column_{metric}_to_be_between" for metric in ("median", "stdev", "quantile_values")}
_OTHER_EXPECTATIONS |= {"column_values_to_be_increasing", "column_values_to_be_decreasing"}
_OTHER_EXPECTATIONS |= {"column_values_to_match_json_schema", "column_values_to_be_dateutil_parseable"}
_OTHER_EXPECTATIONS |= {"column_distinct_values_to_equal_set", "column_value_z_scores_to_be_less_than"}
_OTHER_EXPECTATIONS |= {"table_column_count_to_be_between", "table_row_count_to_equal"}
_OTHER_EXPECTATIONS |= {"multicolumn_values_to_be_unique", "multicolumn_values_to_be_equal"}
_OTHER_EXPECTATIONS |= {"column_most_common_value_to_be_in_set"}


def mistaken_key(key: str, known_here: Collection[str]) -> str | None:
    """How to fix an unknown key that was meant to ask for a check. None if it was not."""
    if near := near_miss(key, sorted(known_here)):
        return f"{key!r} is not a key here; did you mean {near!r}?" if near in _KEYS else None
    if near := near_miss(key, sorted(_ONLY_CHECKS), 0.9):
        return f"{key!r} is not read here; write `{near}` where the standard has it, or as a quality rule"
    return None


def asks_for_a_check(setting: str | None) -> bool:
    return setting in _CHECKING_SETTINGS


def mistaken_setting(written: str) -> str | None:
    """How to fix a custom property that is a misspelt setting, such as `lakepakt.maxAgeHours`."""
    near = near_miss(written, [f"lakepact.{name}" for name in SETTINGS], 0.9)
    near = near or near_miss(written, ["dataq.maxAgeHours", "dataq.freshnessColumn"], 0.9)
    is_ours = near and near_miss(written[: near.index(".")], ["lakepact", "dataq"], 0.75)
    return f"{written} is not a setting; did you mean {near!r}?" if is_ours else None


def mistaken_type(written: str) -> str | None:
    """How to fix a misspelt physicalType. Another database's type, such as nvarchar, is no misspelling."""
    name = written.partition("(")[0].strip()
    near = near_miss(name, [known for known in TYPE_NAMES if len(known) > 5]) if name.isalpha() else None
    if near is None or near in name.lower():
        return None
    from sqlglot import exp  # slow to import

    is_a_type = name.upper() in {*exp.DataType.Type.__members__, "BPCHAR", "VARBIT", "VARBYTE", "VARYING"}
    return None if is_a_type else f"{written} is not a type; did you mean {near!r}?"


def mistaken_expectation(written: str, translated: Collection[str]) -> str | None:
    by_short_name = {name.removeprefix("expect_"): name for name in translated}
    short_name = re.sub("(?i)^expect_?", "", written)
    return by_short_name.get(near_miss(short_name, [*_OTHER_EXPECTATIONS, *by_short_name], 0.9) or "")
