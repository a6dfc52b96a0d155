"""Conditions on a whole row, and DataRaft's subset of R for writing them. Nothing here is ever evaluated as code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from lakepact.documents.node import exact_number
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.fields import Field, SchemaObject
from lakepact.words import near_miss


@dataclass(frozen=True)
class Constant:
    value: str | Decimal | bool | None


@dataclass(frozen=True)
class Operation:
    operator: str  # as R spells it
    operands: "tuple[Term, ...]"


Term = Field | Constant | Operation

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?|(?P<name>[^\W\d_][\w.]*|\.[\w.]+)"""
    r"""|`(?P<quoted>[^`]+)`|(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    r"""|(?P<sign>%in%|<-|[=!<>]=|[()!&|<>+*/,-]|\S))""",
    re.DOTALL,
)
_WORDS = {"TRUE": True, "FALSE": False, "NA": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_POWERS = {"|": 1, "&": 2, **dict.fromkeys(_COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7}
_PREFIX_POWERS = {"!": 3, "-": 8, "+": 8}
_MAX_TERMS = 150
_OTHER_R = ("%", "^", "$", "[", ":", "~", "{", "\\")  # these begin parts of R that are not translated


def operation(operator: str, *operands: Term) -> Operation:
    return Operation(operator, operands)


def fields_of(term: Term) -> Iterator[Field]:
    if isinstance(term, Field):
        yield term
    elif isinstance(term, Operation):
        for operand in term.operands:
            yield from fields_of(operand)


def read_predicate(text: str, of: SchemaObject) -> Term:
    reader = _Reader(text, of)
    term = reader.expression(0)
    reader.expect("")
    return term


class _Reader:
    def __init__(self, text: str, of: SchemaObject) -> None:
        found = [(str(match.lastgroup), match[str(match.lastgroup)]) for match in _TOKEN.finditer(text.strip())]
        self._tokens = [("sign", ""), *reversed(found)]
        self._object = of
        self._terms = 0

    def _sign(self) -> str | None:
        kind, text = self._tokens[-1]
        return text if kind == "sign" else None

    def expect(self, sign: str) -> None:
        if self._sign() != sign:
            raise _unsupported(self._tokens[-1][1])
        self._tokens.pop()

    def _count_term(self) -> None:
        self._terms += 1
        if self._terms > _MAX_TERMS:
            raise CannotRun(f"the predicate has more than {_MAX_TERMS} terms")

    def expression(self, least_power: int) -> Term:
        self._count_term()
        left = self._operand()
        while (operator := self._sign()) in _POWERS and _POWERS[operator] > least_power:
            self._tokens.pop()
            right = self._choices() if operator == "%in%" else [self.expression(_POWERS[operator])]
            left = operation(operator, left, *right)
            if operator in _COMPARISONS and self._sign() in _COMPARISONS:
                raise CannotRun("R does not chain comparisons; join them with &")
        return left

    def _operand(self) -> Term:
        kind, text = self._tokens.pop()
        if kind == "sign" and text in _PREFIX_POWERS:
            operand = self.expression(_PREFIX_POWERS[text])
            if text == "-" and isinstance(operand, Constant) and isinstance(operand.value, Decimal):
                return Constant(operand.value.copy_negate())
            return operation("!", operand) if text == "!" else operation(text, Constant(Decimal(0)), operand)
        if (kind, text) == ("name", "is.na"):
            self.expect("(")
            return operation("is.na", self._bracketed())
        if (kind, text) == ("sign", "("):
            return self._bracketed()
        if kind == "sign" or self._sign() == "(":
            raise _unsupported(text if kind == "sign" else f"{text}()")
        if kind == "quoted" or (kind == "name" and text not in _WORDS):
            return self._object.column(text)
        return _constant(kind, text)

    def _bracketed(self) -> Term:
        term = self.expression(0)
        self.expect(")")
        return term

    def _choices(self) -> list[Term]:
        self._count_term()
        if (token := self._tokens.pop()) != ("name", "c"):
            raise (CannotRun if token[0] == "sign" else NotEnforced)("%in% must be followed by c(...)")
        self.expect("(")
        choices: list[Term] = []
        while self._sign() != ")":
            if choices:
                self.expect(",")
            terms_before = self._terms
            choices.append(self._operand())
            self._terms = terms_before  # a long list is not a deep one
        self.expect(")")
        if not all(isinstance(choice, Constant) for choice in choices):
            raise NotEnforced("c(...) may hold only literals")
        return choices


def _constant(kind: str, text: str) -> Constant:
    if kind == "name":
        return Constant(_WORDS[text])
    if kind == "text":
        if unknown := set(re.findall(r"\\(.)", text, re.DOTALL)) - _ESCAPES.keys():
            raise _unsupported(f"\\{unknown.pop()}")
        return Constant(re.sub(r"\\(.)", lambda escape: _ESCAPES[escape[1]], text[1:-1]))
    if (value := exact_number(text)) is None:
        raise _unsupported(text)
    return Constant(value)


def _unsupported(text: str) -> CannotRun:
    problem = f"the predicate cannot be read at {text}" if text else "the predicate ends too early"
    is_other_function = text.endswith("()") and (text == "is.nan()" or not near_miss(text, ["is.na"]))
    is_valid_r = is_other_function or text.startswith(_OTHER_R)
    return (NotEnforced if is_valid_r else CannotRun)(
        f"{problem}; it may use columns, literals, ( ) ! & | == != > >= < <= + - * /, is.na() and %in% c()"
    )
