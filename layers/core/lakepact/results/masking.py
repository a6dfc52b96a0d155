"""Keep values out of what is shown or kept: those in the names of folders, and those that reasons quote."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import quote, unquote

from msgspec import structs

from lakepact.model.fields import SchemaObject
from lakepact.results.explanations import SuitePlan
from lakepact.results.measurement import MASK
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.words import shortened

_ENGINE_SAYS = "; the engine says: "
_DATE = re.compile(r"\d\d?|(19|20)\d\d([-_]?\d\d){0,3}")
_QUOTED = re.compile(rf""", (?:such as|namely) (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|{_ENGINE_SAYS}.*""", re.DOTALL)


def example(value: str) -> str:
    """How a reason quotes a value of the data, so that `without_examples` finds it."""
    return f", such as {shortened(value, 40)!r}"


def named_value(value: str) -> str:
    """The same for a value that is no example, but the very one that is meant."""
    return f", namely {shortened(value, 40)!r}"


def engine_message(message: str) -> str:
    """The same for a message that may quote one. It must end the reason."""
    return _ENGINE_SAYS + message


def without_examples(reason: str) -> str:
    """For a reason that outlives its samples."""
    return _QUOTED.sub("", reason)


def without_values(result: ClauseResult) -> ClauseResult:
    """A result that may be kept for good: no samples, groups, segment or findings, and no value in its reason."""
    reason = result.reason and without_examples(result.reason)
    return structs.replace(result, samples=[], groups=[], segment=None, findings=[], reason=reason)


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
        return _masked_if_in(values, part)

    return "/".join(map(masked, path.split("/")))


def _masked_if_in(values: set[str], name: str) -> str:
    stem, dot, suffix = name.partition(".")
    return MASK if unquote(name) in values else MASK + dot + suffix if unquote(stem) in values else name


def masked_folders(path: str, root: str, keys: set[str], *, keeps_dates: bool) -> str:
    """Below the root, a folder that does not name its key may be named by a sensitive value alone."""

    def masked(folder: str) -> str:
        is_harmless = re.match(r"\w+=[^=]", unquote(folder)) or (keeps_dates and _DATE.fullmatch(folder))
        return folder if is_harmless else MASK

    if not path.startswith(root):
        return masked_path(path, keys)
    *folders, name = path.removeprefix(root).split("/")
    return masked_path(root + "/".join([*map(masked, folders), name]), keys)


def masked_bare_folders(delivery_key: str) -> str:
    """Masks each folder below the object's that is not `name=value`, and a file that has such a folder's name.

    Nothing says which column such a folder is named after, so even a date or a small number may be sensitive.
    """
    *address, below = delivery_key.split("/", 4)
    bare = {unquote(folder) for folder in below.split("/")[:-1] if not re.match(r"[^=]+=[^=]", unquote(folder))}
    return "/".join([*address, *(_masked_if_in(bare - {""}, name) for name in below.split("/"))])


def masked_delivery_key(delivery_key: str, keys: set[str]) -> str:
    """`keys` names the sensitive columns of the object that was delivered."""
    return masked_path(masked_bare_folders(delivery_key), keys) if keys else delivery_key


class FolderMask:
    """A table partitioned by a sensitive column has that column's values in its folder names. This hides them."""

    def __init__(self, objects: Iterable[SchemaObject], target: str | None = None, engine: str | None = None) -> None:
        self.keys, self._target, self._is_on_athena = sensitive_keys(objects), target or "", engine == "athena"
        spellings = "|".join(re.escape(spelling) for key in self.keys for spelling in (key, quote(key, safe="")))
        start = rf"(?<![\w%])({spellings or '(?!)'})=(?!=|{re.escape(MASK)})"
        # Only a slash tells where a name with spaces ends. What stands in “ ” is the contract's own text.
        self._folder = re.compile(rf"“[^”]*”|{start}[^/]*(?=/)|(?<=/){start}\S+", re.IGNORECASE)
        self._folder_in_sql = re.compile(rf"[/']{start}", re.IGNORECASE)

    def path(self, path: str) -> str:
        return masked_path(path, self.keys)

    def file(self, file: str) -> str:
        """Athena names a row's file from its table's folder, or whole if it lies elsewhere."""
        if not self._is_on_athena:
            return self.path(file)
        bucket = re.match(r"\w+://[^/]+/", file)
        return masked_folders(file, bucket[0] if bucket else "", self.keys, keeps_dates=True)

    def reason(self, reason: str) -> str:
        reason = reason.replace(self._target, self.path(self._target))
        return self._folder.sub(lambda found: f"{key}={MASK}" if (key := found[1] or found[2]) else found[0], reason)

    def query(self, sql: str) -> str:
        """A query that names such a folder is hidden whole."""
        return MASK if self._folder_in_sql.search(sql) else sql

    def clause(self, result: ClauseResult) -> ClauseResult:
        samples = [sample.copy() for sample in result.samples]
        for sample in samples:
            if "file" in sample:
                sample["file"] = self.path(sample["file"])
        query = None if self._folder_in_sql.search(result.query or "") else result.query
        files, segment = [structs.replace(one, file=self.file(one.file)) for one in result.files], result.segment
        if segment and segment.column is None and isinstance(segment.value, str):
            segment = structs.replace(segment, value=self.file(segment.value))
        reason = result.reason and self.reason(result.reason)
        return structs.replace(result, reason=reason, samples=samples, query=query, files=files, segment=segment)


def without_sensitive_folders(run: SuiteRun, objects: Iterable[SchemaObject]) -> SuiteRun:
    mask = FolderMask(objects, run.target, run.engine)
    if not mask.keys:
        return run
    return replace(
        run,
        clauses=[*map(mask.clause, run.clauses)],
        queries=[*map(mask.query, run.queries)],
        reused_queries=[*map(mask.query, run.reused_queries)],
        target=run.target and mask.path(run.target),
        also_read={mask.path(label): snapshot for label, snapshot in run.also_read.items()},
        changed=[*map(mask.path, run.changed)],
    )


def plan_without_sensitive_folders(plan: SuitePlan, objects: Iterable[SchemaObject]) -> SuitePlan:
    mask = FolderMask(objects, plan.target)
    return replace(
        plan,
        target=plan.target and mask.path(plan.target),
        queries=[replace(query, sql=mask.query(query.sql)) for query in plan.queries],
        obstacle=plan.obstacle and mask.reason(plan.obstacle),
    )
