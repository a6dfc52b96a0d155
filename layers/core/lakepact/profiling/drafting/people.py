"""Tell whether a column's values are people's names, whatever the column is called."""

import re
import unicodedata
from collections.abc import Collection

# Common given names of several languages. Those that are as often a place, a month or a plain word are left out.
_GIVEN_NAMES = """
aaron abdul ada adam adrian ahmad ahmed aisha alan albert alejandro alex alexander alexandra alfred ali alice amanda
amir amit amy ana anders andrea andreas andrew angela anil ann anna anne anthony antonio arjun arthur ashley barbara
ben benjamin betty bob brandon brian bruno carl carla carlos carmen carol caroline catherine charles chen chloe chris
christian christina christopher claire clara claudia cynthia daniel dave david deborah deepak dennis diana diego dmitri
donald donna dorothy douglas edward elena elizabeth ella emily emma eric erik ethan eva eve fatima felix fernando
francesco francisco frank gabriel gary george giovanni giulia giuseppe grace gregory hannah hans harry hassan heather
helen henry hiroshi hugo ibrahim igor ingrid irina isabel isabella ivan jack jacob james jane janet jason javier jean
jeffrey jennifer jeremy jessica jim joao joe johan john jonas jonathan jorge jose joseph joshua juan julia julie justin
karen karim karl kate katherine kelly kenji kenneth kevin kimberly lars laura lauren leila leo liam linda lisa louis
luca lucas lucy luis lukas manuel marco margaret maria marie mario mark marta martha martin mary matthew maya mehmet
mei melissa mia michael michelle miguel mike mohamed mohammed muhammad mustafa nancy natalia nathan nicholas nicole
nina noah nora olga oliver olivia omar oscar pablo pamela patricia patrick paul paula pedro peter philip pierre piotr
priya rachel rafael rahul raj ravi rebecca ricardo richard robert roberto ronald rosa ruth ryan sam samantha samuel
sandra sanjay sara sarah scott sean sergei sharon simon sofia sophia sophie stefan stephanie stephen steve steven susan
sven thomas tim timothy tom tyler victor vladimir walter wei william yuki yusuf zoe
"""
_GIVEN = frozenset(_GIVEN_NAMES.split())
_TITLES = frozenset(["mr", "mrs", "ms", "miss", "dr", "prof"])
_PARTICLES = frozenset(["al", "bin", "da", "de", "del", "der", "di", "dos", "la", "le", "van", "von"])
_OF_A_THING = re.compile(
    r"\b(inc|llc|ltd|gmbh|plc|co|corp|company|group|bank|store|shop|hotel|school|university|hospital|center|centre"
    r"|air|airport|airlines|airways|intl|field|station|park|county|city|island|islands|republic|north|south|east|west)\b"
)


def are_names(values: Collection[str], *, is_called_a_name: bool) -> bool:
    """Some must have a known given name. If the column is called a name, it is enough that they look like one."""
    words = [_words_in(value) for value in values if _is_capitalised(value)]
    words = [name for name in words if 1 <= len(name) <= 6 and not _OF_A_THING.search(" ".join(name))]
    known = sum(bool({*name[:3]} & _GIVEN or {*name[:2]} & _TITLES) for name in words)
    full = [name for name in words if 2 <= len(name) <= 4]
    if 2 * len(words) > len(values) and 4 * known >= len(values):
        return True
    return is_called_a_name and bool(full) and len(full) >= 0.9 * len(values)


def _is_capitalised(value: str) -> bool:
    """Of letters alone, as `Jan van der Berg` and `SMITH, J.` are."""
    words = re.findall(r"[^\s,.()\"]+", value)
    are_letters = all(re.sub(r"['\u2019-]", "", word).isalpha() for word in words)
    return bool(words) and are_letters and all(not word[0].islower() or word in _PARTICLES for word in words)


def _words_in(value: str) -> list[str]:
    plain = "".join(char for char in unicodedata.normalize("NFKD", value) if not unicodedata.combining(char))
    return [word for word in re.findall(r"[^\s,.()\"]+", plain.lower()) if word not in _PARTICLES]
