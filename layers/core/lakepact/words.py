"""Small pieces of English for messages."""

import difflib
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

_MOST_COMPARED = 300


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    by_folded = {choice.casefold(): choice for choice in known}
    if len(by_folded) > _MOST_COMPARED:  # a wide table may lack thousands of names, each to be compared with each
        return by_folded.get(word.casefold())
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def near_miss(word: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    """The known word that this one most likely misspells. Case and punctuation do not count."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    own, by_letters = letters(word), {letters(name): name for name in known}
    # In a short word, one wrong letter or one swap is too large a share for the cutoff.
    slips = (
        other
        for other in by_letters
        if len(other) == len(own) > 2 and sum(map(str.__ne__, own, other)) <= 1 + (sorted(own) == sorted(other))
    )
    found = nearest(own, by_letters, cutoff) or next(slips, None)
    return by_letters[found] if found else None


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    near = nearest(word, known, cutoff)
    return f"; did you mean {near!r}?" if near else ""


def listed(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int | Fraction, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def number(value: int | Decimal | Fraction) -> str:
    """Whole numbers in full. Others to six digits, or as many more as keep them from looking whole."""
    exact = Fraction(value)
    if exact.denominator == 1:
        return f"{exact.numerator:,}"
    precise = Decimal(exact.numerator) / exact.denominator
    for digits in (6, 12):
        rounded = Decimal(f"{precise:.{digits}g}").normalize()
        if rounded != rounded.to_integral_value():
            return f"{rounded:,f}"
    return f"{precise:,f}"


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot steer a terminal or break XML."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def how_to_add(extra: str) -> str:
    return f'install Lakepact with its `{extra}` extra: in its folder, pip install ".[{extra}]"'
