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
_IDENTIFIER = _phrases("id|key|uuid|guid|number|num|nr|no|code|sku|line|seq|sequence|position|version")
_NO_ENDING = re.compile(r"(valid|paid|humid|grid|liquid|rapid|void|acid|hybrid|android|solid|fluid|monkey|hockey)$")
_MEASURE = _phrases("amount|total|sum|balance|cost|revenue|score|rate|delay|cents|fee|tax|value")
_DATE_PART = _phrases("year|month|day|hour|minute|second")
_GENERIC = _phrases("id|key|uuid|guid|number|no|code|name|index|row_id|date|day|dt|ds")
_ABOVE = _phrases("parent|manager|supervisor|reports_to|referrer|referred_by")
_ROLE = _phrases(f"name|{_PERSON}|author|manager|assignee|agent|player|doctor|teacher|recipient|sender|guest|by")
_THING = _phrases(
    "product|item|article|brand|category|company|store|shop|city|country|region|state|department|team|file|title|course"
)
_NO_PERIOD = _phrases(r"due|expir\w*|until|end|ends|to|deadline|next|planned|expected|estimated|deleted|cancel\w*")
_OF_CREATION = _phrases(
    r"dt|ds|day|period|partition|snapshot|load\w*|ingest\w*|event|creat\w*|insert\w*|order\w*|placed"
)
_OF_CHANGE = _phrases(r"updat\w*|modif\w*|chang\w*|last")

EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.[^\s@]+")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PERSONAL_VALUE = re.compile(
    rf"{EMAIL.pattern}|\d{{3}}-\d\d-\d{{4}}|[A-Z]{{2}}\d\d( ?[A-Z0-9]{{4}}){{3,7}}( ?[A-Z0-9]{{1,3}})?"
    r"|(\d{4}[ -]){3}\d{4}|[3-6]\d{14,15}|\+\d[\d ()-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|(\d{1,3}\.){3}\d{1,3}"
)


def words_of(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def _with_ending_apart(name: str) -> str:
    """Glue has names in lower case, so `CustomerId` comes as `customerid`."""
    words = words_of(name)
    return words if _NO_ENDING.search(words) else re.sub(r"(?<=[a-z]{3})(id|key|code|number)$", r" \1", words)


def is_sensitive(name: str, values: Collection[str]) -> bool:
    """It errs towards yes: a classification is easier to remove than a value is to take back."""
    return bool(_SENSITIVE.search(words_of(name))) or 10 * sum(map(looks_personal, values)) > len(values)


def may_name_a_person(name: str, table: str) -> bool:
    """`author` or `name`, but not `product_name`, nor the `name` of a table of products."""
    words = words_of(name)
    about = words_of(table) if words == "name" else words
    return bool(_ROLE.fullmatch(words.rpartition(" ")[2])) and not _THING.search(about.replace("ies", "y"))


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


def is_measure(name: str) -> bool:
    return not is_identifier(name) and bool(_MEASURE.search(words_of(name)) or is_never_negative(name))


def is_part_of_a_date(name: str) -> bool:
    return bool(_DATE_PART.fullmatch(words_of(name)))


def rank_as_period(name: str) -> int | None:
    """Least for a column that says when its row came to be. None for one that looks ahead."""
    words = words_of(name)
    if _NO_PERIOD.search(words):
        return None
    return 2 if _OF_CHANGE.search(words) else 0 if _OF_CREATION.search(words) else 1


def is_day(name: str) -> bool:
    return bool(_DAY.search(words_of(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_with_ending_apart(name).rpartition(" ")[2]))


def identifies(name: str, table: str) -> bool:
    """`id`, or `order_id` in `orders`. A `customer_id` there could be unique only by chance."""
    subject, _, last = _with_ending_apart(without_prefix(name)).rpartition(" ")
    if not subject:
        return last in ("id", "uuid", "guid")
    return is_identifier(name) and folded(subject).rstrip("y") in folded(table)


def without_prefix(name: str) -> str:
    """Some schemas start each column with its table's initials, as in `o_custkey` and `c_custkey`."""
    return re.sub(r"(?i)^[a-z]{1,2}_(?=\w{5})", "", name)


def is_surrogate(name: str) -> bool:
    """An identifier that is not also a fact about a person, as a phone number is."""
    return _with_ending_apart(name).rpartition(" ")[2] in ("id", "key", "uuid", "guid")


def is_generic(name: str) -> bool:
    """Many tables have a key of this name, so having it too says nothing."""
    return bool(_GENERIC.fullmatch(words_of(name))) or is_part_of_a_date(name)


def folded(name: str) -> str:
    """Equal for `customer_id` and `CustomerID`."""
    return re.sub(r"[\W_]", "", name.lower())


def subject_of_table(table: str) -> str:
    """What one row is of: `customer`, for `dim_customers`."""
    return _singular(folded(re.sub(r"(?i)^(dim|fct|fact|stg|raw|src|tbl|ref)_", "", table)))


def subjects_of(name: str) -> list[str]:
    """What a column may refer to: a `billingcustomer` or a `customer`, for `billing_customer_id`."""
    words = _with_ending_apart(name).split()
    words = words[:-1] if is_identifier(name) else words
    return [_singular("".join(words[at:])) for at in range(len(words))]


def is_parent_in_own_table(name: str) -> bool:
    return bool(_ABOVE.search(words_of(name)))


def _singular(word: str) -> str:
    """Only so that a word and its plural become equal."""
    return {"people": "person"}.get(word) or re.sub(r"(ies|ie|y|s*es|s+|s*e)$", "", word)
