"""Which values of a column Soda takes for missing, valid and invalid."""

from collections.abc import Mapping
from dataclasses import dataclass

from lakepact.contracts.other_tools.assertions import (
    Assertion,
    all_of,
    column_named,
    invalid_values,
    is_a_pattern,
    matches,
    text_literal,
)
from lakepact.contracts.other_tools.conditions import plain, read_number
from lakepact.contracts.other_tools.soda.formats import NUMBERS, regex_of
from lakepact.documents.node import Node, placed
from lakepact.errors import CannotRun
from lakepact.formats import Json

_LENGTHS = {"valid length": "=", "valid min length": ">=", "valid max length": "<="}
_BOUNDS = {"valid min": ">=", "valid max": "<="}
_ODCS_OPTIONS = {"valid min": ["minimum"], "valid max": ["maximum"], "valid length": ["minLength", "maxLength"]}
_ODCS_OPTIONS |= {"valid min length": ["minLength"], "valid max length": ["maxLength"]}
OPTIONS = [f"{kind} {way}" for kind in ("missing", "valid", "invalid") for way in ("values", "format", "regex")]
OPTIONS += [*_LENGTHS, *_BOUNDS, "include null"]


@dataclass(frozen=True)
class Validity:
    column: str  # as SQL
    options: Mapping[str, Node]

    @classmethod
    def merged(cls, column: str, own: Node, of_column: Mapping[str, Node]) -> "Validity":
        """The check's own options win over the column's, except that lists are joined."""
        options = dict(of_column) | {key: node for key, node in own.members.items() if key in OPTIONS}
        for key in {"missing values", "valid values"} & of_column.keys() & own.members.keys():
            options[key] = placed(own, [*own.get(key).items, *of_column[key].items])
        if unknown := options.keys() - set(OPTIONS):
            raise CannotRun(f"the configuration {min(unknown)!r} of {column} is not one of Soda's")
        return cls(column, {key: node for key, node in options.items() if node.value not in (None, [])})

    @property
    def missing(self) -> str:
        return " OR ".join([f"{self.column} IS NULL", *self._tests("missing")])

    @property
    def invalid(self) -> str:
        valid = self._valid_tests()
        faults = [f"NOT ({' AND '.join(valid)})"] * bool(valid) + self._tests("invalid")
        if not faults:
            raise CannotRun("it does not say which values are valid; add an option such as `valid values`")
        return self._unless_missing(" OR ".join(faults)) + self._or_null

    @property
    def valid(self) -> str:
        """As in Soda, what is said to be invalid counts only if nothing is said to be valid."""
        invalid = " OR ".join(self._tests("invalid"))
        test = " AND ".join(self._valid_tests()) or (invalid and f"NOT ({invalid})")
        return self._unless_missing(test) + (self._or_null if test else "")

    @property
    def number(self) -> str:
        """The column, or the number that its text holds."""
        if "valid format" not in self.options or self.options["valid format"].text not in NUMBERS:
            return self.column
        digits = f"replace(regexp_extract({self.column}, '[0-9.,]+'), ',', '.')"
        return f"(CASE WHEN {self.column} LIKE '%-%' THEN -1 ELSE 1 END * TRY_CAST({digits} AS DOUBLE))"

    def as_library_rule(self, kind: str) -> Assertion | None:
        """Where ODCS has a word for the rows that are `missing` or `invalid`."""
        name, keys = column_named(self.column), self.options.keys()
        if name and kind == "missing" and not keys & {"missing format", "missing regex"}:
            if "missing values" not in keys:
                return Assertion({"metric": "nullValues"}, name)
            values = self._values("missing values")
            return Assertion({"metric": "missingValues", "arguments": {"missingValues": [None, *values]}}, name)
        if not name or kind != "invalid" or not keys:
            return None
        if keys <= _ODCS_OPTIONS.keys() and not ("valid length" in keys and len(keys & _LENGTHS.keys()) > 1):
            return Assertion({"values": self._type_options()}, name)
        if keys == {"valid values"}:
            return invalid_values(name, validValues=self._values("valid values"))
        if keys in ({"valid regex"}, {"valid format"}) and is_a_pattern(regex := self._regexes("valid")[0]):
            return invalid_values(name, pattern=regex)
        return None

    def _type_options(self) -> Json:
        return {
            name: plain(read_number(node.text)) for key, node in self.options.items() for name in _ODCS_OPTIONS[key]
        }

    @property
    def _or_null(self) -> str:
        return f" OR {self.column} IS NULL" if self.options.get("include null", Node(None)).value is True else ""

    def _unless_missing(self, test: str) -> str:
        return all_of([f"NOT ({self.missing})" if self._tests("missing") else f"{self.column} IS NOT NULL", test])

    def _valid_tests(self) -> list[str]:
        operands = [(f"length({self.column})", _LENGTHS), (self.number, _BOUNDS)]
        return self._tests("valid") + [
            f"{operand} {sign} {read_number(self.options[key].text):f}"
            for operand, signs in operands
            for key, sign in signs.items()
            if key in self.options
        ]

    def _tests(self, kind: str) -> list[str]:
        tests = [matches(self.column, regex) for regex in self._regexes(kind)]
        if f"{kind} values" not in self.options:
            return tests
        values = (text_literal(value) if isinstance(value, str) else value for value in self._values(f"{kind} values"))
        return [f"{self.column} IN ({', '.join(map(str, values))})", *tests]

    def _regexes(self, kind: str) -> list[str]:
        name, regex = self.options.get(f"{kind} format"), self.options.get(f"{kind} regex")
        return [*([regex_of(name.text)] if name else []), *([regex.text] if regex else [])]

    def _values(self, key: str) -> list[object]:
        items = self.options[key].items
        if not items or not all(item.is_scalar and item.value is not None for item in items):
            raise CannotRun(f"`{key}` must be a list of texts or of numbers")
        return [*dict.fromkeys(item.value for item in items)]
