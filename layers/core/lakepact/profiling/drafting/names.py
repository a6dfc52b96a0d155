"""What a column's name, and the look of its values, suggest about it."""

import re
from collections.abc import Collection

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def _phrases(text: str) -> re.Pattern[str]:
    """To search among a name's words, with a space between them. `_` stands for a space that may be left out."""
    return re.compile(rf"\b(?:{'|'.join(text.replace('_', ' ?').split('|'))})s?\b")


_PERSON = "customer|client|user|employee|person|people|patient|member|contact|owner|student|holder|passenger|driver"
_SENSITIVE = _phrases(
    r"\w*e_mail\w*|mail|\w*phone\w*|mobile|tel|fax|msisdn|\w*address|addr|street|zip|zip_code|post_code|postal"
    f"|surname|forename|nickname|(?:first|last|middle|full|given|family|maiden|f|l|{_PERSON})_name"
    "|ssn|sin|nino|social_security|national_id|tax_id|tin|passport|drivers?_licen[cs]e|licen[cs]e_(?:number|no|plate)"
    r"|\w*birth\w*|dob|born|age|gender|sex|sexual|ethnicity|race|religion|marital|nationality|citizenship|visa|criminal"
    r"|diagnos[ie]s|disease|medical|medication|health|hiv|blood|cancer|pregnan\w*|disability|patient"
    "|salary|salaries|wage|income|compensation|iban|bic|(?:account|acct|routing)_(?:number|no|num)"
    "|card|credit_card|cc|pan|cvv|cvc|pin|password|passwd|pwd|secret|token|api_key|credential|login"
    "|ip|imei|device_id|cookie|pii|confidential|sensitive|private"
)
_OF_A_PERSON = _phrases("name|lat|latitude|lon|lng|longitude|city|location")  # sensitive only in a table about people
_ABOUT_PEOPLE = _phrases(_PERSON)
_CODE = _phrases(
    "zip|zip_code|post_code|postal|\\w*phone\\w*|mobile|tel|fax|msisdn|ssn|iban|card_number|isbn|ean|sku|barcode"
)
_CATEGORY = _phrases("status|type|kind|category|currency|channel|tier|level|priority|stage|unit|method|mode|severity")
_AMOUNT = _phrases("price|quantity|qty|count|volume|weight|distance|duration|size")
_DAY = _phrases("\\w*date|day|dt|ds|period")
_IDENTIFIER = _phrases("id|key|uuid|guid|number|no|code")

EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.[^\s@]+")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PERSONAL_VALUE = re.compile(
    rf"{EMAIL.pattern}|\d{{3}}-\d\d-\d{{4}}|[A-Z]{{2}}\d\d( ?[A-Z0-9]{{4}}){{3,7}}( ?[A-Z0-9]{{1,3}})?"
    r"|(\d{4}[ -]){3}\d{4}|[3-6]\d{14,15}|\+\d[\d ()-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|(\d{1,3}\.){3}\d{1,3}"
)


def words_of(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def is_sensitive(name: str, values: Collection[str]) -> bool:
    """It errs towards yes: a classification is easier to remove than a value is to take back."""
    return bool(_SENSITIVE.search(words_of(name))) or 10 * sum(map(looks_personal, values)) > len(values)


def is_personal_in_context(name: str) -> bool:
    return bool(_OF_A_PERSON.fullmatch(words_of(name)))


def is_about_people(name: str) -> bool:
    return bool(_ABOUT_PEOPLE.search(words_of(name)))


def looks_personal(text: str) -> bool:
    return len(text) < 255 and bool(_PERSONAL_VALUE.fullmatch(text.strip()))


def is_code(name: str) -> bool:
    """Written in digits, but no number."""
    return bool(_CODE.search(words_of(name)))


def is_category(name: str) -> bool:
    return bool(_CATEGORY.fullmatch(words_of(name).rpartition(" ")[2]))


def is_never_negative(name: str) -> bool:
    return bool(_AMOUNT.search(words_of(name)))


def is_day(name: str) -> bool:
    return bool(_DAY.search(words_of(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(words_of(name).rpartition(" ")[2]))


def identifies(name: str, table: str) -> bool:
    """`id`, or `order_id` in `orders`. A `customer_id` there could be unique only by chance."""
    subject, _, last = words_of(name).rpartition(" ")
    return is_identifier(name) and subject.rstrip("y") in words_of(table) if subject else last in ("id", "uuid", "guid")
