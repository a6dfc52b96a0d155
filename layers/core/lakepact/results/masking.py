"""Keep values out of what is shown or kept: those in the names of folders, and those that reasons quote."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import quote, unquote

from lakepact.model.fields import SchemaObject
from lakepact.results.measurement import MASK
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.words import shortened

_ENGINE_SAYS = "; the engine says: "
_DATE = re.compile(r"\d\d?|(19|20)\d\d([-_]?\d\d){0,3}")
_QUOTED = re.compile(rf""", such as (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|{_ENGINE_SAYS}.*""", re.DOTALL)


def example(value: str) -> str:
    """How a reason quotes a value of the data, so that `without_examples` finds it."""
    return f", such as {shortened(value, 40)!r}"


def engine_message(message: str) -> str:
    """The same for a message that may quote one. It must end the reason."""
    return _ENGINE_SAYS + message


def without_examples(reason: str) -> str:
    """For a reason that outlives its samples."""
    return _QUOTED.sub("", reason)


def sensitive_keys(objects: Iterable[SchemaObject]) -> set[str]:
    fields = [field for schema_object in objects for field in schema_object.fields if field.is_sensitive]
    return {name.lower() for field in fields for name in (field.column, field.name)}


def masked_path(path: str, keys: set[str], partition: Mapping[str, str | None] | None = None) -> str:
    """A file, or the folder of a catalog's partition, may be named by the value alone, so that is looked for too."""
    named = [unquote(part).partition("=")[::2] for part in path.split("/")]
    values = {value for key, value in [*named, *(partition or {}).items()] if value and key.lower() in keys}

    def masked(part: str) -> str:
        key, sign, _ = part.partition("=")
        if sign and unquote(key).lower() in keys:
            return f"{key}={MASK}"
        stem, dot, suffix = part.partition(".")
        return MASK if unquote(part) in values else MASK + dot + suffix if unquote(stem) in values else part

    return "/".join(map(masked, path.split("/")))


def masked_folders(path: str, root: str, keys: set[str], *, keeps_dates: bool) -> str:
    """Below the root, a folder that does not name its key may be named by a sensitive value alone."""

    def masked(folder: str) -> str:
        is_harmless = re.match(r"\w+=[^=]", unquote(folder)) or (keeps_dates and _DATE.fullmatch(folder))
        return folder if is_harmless else MASK

    if not path.startswith(root):
        return masked_path(path, keys)
    *folders, name = path.removeprefix(root).split("/")
    return masked_path(root + "/".join([*map(masked, folders), name]), keys)


def without_sensitive_folders(run: SuiteRun, objects: Iterable[SchemaObject]) -> SuiteRun:
    """A table partitioned by a sensitive column has its values in the names of its folders."""
    if not (keys := sensitive_keys(objects)):
        return run
    spellings = "|".join(re.escape(each) for key in keys for each in (key, quote(key, safe="")))
    start = rf"(?<![\w%])({spellings})=(?!=|{re.escape(MASK)})"
    # Only a slash tells where a name with spaces ends. What stands in “ ” is the contract's own text.
    folder = re.compile(rf"“[^”]*”|{start}[^/]*(?=/)|(?<=/){start}\S+", re.IGNORECASE)
    listing = re.compile(rf"[/']{start}", re.IGNORECASE)
    target = run.target or ""

    def masked(reason: str) -> str:
        reason = reason.replace(target, masked_path(target, keys))
        return folder.sub(lambda found: f"{key}={MASK}" if (key := found[1] or found[2]) else found[0], reason)

    def safe(result: ClauseResult) -> ClauseResult:
        samples = [sample.copy() for sample in result.samples]
        for sample in [sample for sample in samples if "file" in sample]:
            sample["file"] = masked_path(sample["file"], keys)
        query = None if listing.search(result.query or "") else result.query
        return replace(result, reason=result.reason and masked(result.reason), samples=samples, query=query)

    return replace(
        run,
        clauses=[*map(safe, run.clauses)],
        queries=[MASK if listing.search(query) else query for query in run.queries],
        reused_queries=[MASK if listing.search(query) else query for query in run.reused_queries],
        target=masked_path(target, keys) or None,
        also_read={masked_path(label, keys): snapshot for label, snapshot in run.also_read.items()},
        changed=[masked_path(label, keys) for label in run.changed],
    )
