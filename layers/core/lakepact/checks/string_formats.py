"""The string formats that are enforced, each as the ECMA-262 patterns that a value must all match."""

from lakepact.checks.constraints import Matches
from lakepact.model.patterns import read_pattern

_HEX = "[0-9A-Fa-f]"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_ATOM = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_URI_CHARACTER = rf"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?\[\]-]|%{_HEX}{{2}})"


def _ipv6() -> str:
    """Eight groups, of which the last two may be an IPv4 address, and one run may be left out as `::`."""
    group = f"{_HEX}{{1,4}}"
    last_two = f"(?:{group}:{group}|{_IPV4})"
    tails = ["", group, *(f"(?:{group}:){{{count}}}{last_two}" for count in range(6))]
    heads = [*(f"(?:(?:{group}:){{0,{most}}}{group})?" for most in range(6, -1, -1)), ""]
    shortened = [f"{head}::{tail}" for head, tail in zip(heads, tails, strict=True)]
    return "|".join([f"(?:{group}:){{6}}{last_two}", *shortened])


_FORMATS = {
    "email": [rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})+"],
    "uuid": [f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"],
    "uri": [f"[A-Za-z][A-Za-z0-9+.-]*:{_URI_CHARACTER}*(?:#{_URI_CHARACTER}*)?"],
    "hostname": [rf"{_LABEL}(?:\.{_LABEL})*\.?", r".{1,253}\.?"],
    "ipv4": [_IPV4],
    "ipv6": [_ipv6()],
}
NAMES = tuple(_FORMATS)


def string_format(name: str) -> Matches:
    return Matches(tuple(read_pattern(f"^(?:{pattern})$") for pattern in _FORMATS[name]), name=name)
