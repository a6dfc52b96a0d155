"""What the names that `valid format` takes accept, as regexes."""

from lakepact.errors import NotEnforced
from lakepact.words import did_you_mean

_MARKS = {"": "[.,]", " point": r"\.", " comma": ","}
_DAY, _MONTH, _YEAR = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[0-2])", "([12][0-9])?[0-9]{2}"
_HOURS = {"24h": "([01]?[0-9]|2[0-3])", "12h": "(0?[0-9]|1[0-2])"}
_SIXTY, _FRACTION = "[0-5]?[0-9]", "([.,][0-9]+)?"
_CURRENCY = " *([A-Z]{3}|[a-z]{3})"
_LETTERS = "0-9A-Za-zÀ-ȳ"


def _unsigned(digit: str, mark: str) -> str:
    return f"({digit}*{mark})?{digit}+" if mark else f"{digit}+"


def _signed(name: str, mark: str, suffix: str = "") -> dict[str, str]:
    number = _unsigned("[0-9]", mark)
    return {
        name: f"[+-]? *{number}{suffix}",
        f"positive {name}": f"[+]? *{number}{suffix}",
        f"negative {name}": f"(- *{number}|{_unsigned('0', mark)}){suffix}",
    }


NUMBERS = _signed("integer", "")
for _name, _mark in _MARKS.items():
    NUMBERS |= _signed(f"decimal{_name}", _mark) | _signed(f"percentage{_name}", _mark, " *%")
NUMBERS |= {
    "money": NUMBERS["decimal"] + _CURRENCY,
    "money point": "[+-]? *[0-9]{1,3}(,[0-9]{3})*(.[0-9]+)?" + _CURRENCY,
    "money comma": r"[+-]? *[0-9]{1,3}(\.[0-9]{3})*(,[0-9]+)?" + _CURRENCY,
}

_ISO_DAY = "[12][0-9]{3}-?((0[1-9]|1[0-2])-?(0[1-9]|[12][0-9]|3[01])|W[0-5][0-9](-?[1-7])?|[0-3][0-9]{2})"
_ISO_TIME = f"{_HOURS['24h']}(:?[0-5][0-9](:?[0-5][0-9]{_FRACTION})?)?(Z|[+-]{_HOURS['24h']}:?[0-5][0-9])?"
_MOMENTS = {
    "date us": "[./-]".join([_MONTH, _DAY, _YEAR]),
    "date eu": "[./-]".join([_DAY, _MONTH, _YEAR]),
    "date inverse": "[./-]".join([_YEAR, _MONTH, _DAY]),
    "date iso 8601": f"{_ISO_DAY}([T ]{_ISO_TIME})?",
    **{f"time {clock}": f"{hour}:{_SIXTY}(:{_SIXTY}{_FRACTION})?" for clock, hour in _HOURS.items()},
    **{f"time {clock} nosec": f"{hour}:{_SIXTY}" for clock, hour in _HOURS.items()},
    **{f"timestamp {clock}": f"{hour}:{_SIXTY}:{_SIXTY}{_FRACTION}" for clock, hour in _HOURS.items()},
}
_REGEXES = {
    **{name: f"^ *{regex} *$" for name, regex in (NUMBERS | _MOMENTS).items()},
    **dict.fromkeys(["ip address", "ipv4 address"], r"^([0-9]{1,3}\.){3}[0-9]{1,3}$"),
    "uuid": "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$",
    "email": rf"^[{_LETTERS}._%+-]+@[{_LETTERS}._%-]+\.[A-Za-z]{{2,4}}$",
    "phone number": r"^((\+[0-9]{1,2}\s)?\(?[0-9]{3}\)?[.\s-])?[0-9]{3}[.\s-][0-9]{4}$",
    # Soda anchors only two of these choices.
    "credit card number": "^[0-9]{14}|[0-9]{15}|[0-9]{4}(-[0-9]{4}){3}|[0-9]{4}( [0-9]{4}){3}$",
}


def regex_of(name: str) -> str:
    if name not in _REGEXES:
        raise NotEnforced(f"Lakepact has no translation for the format {name!r}{did_you_mean(name, _REGEXES, 0.95)}")
    return _REGEXES[name]
