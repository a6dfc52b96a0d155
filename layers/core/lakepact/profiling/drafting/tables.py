"""List the tables of a Glue database, a DuckDB file, a folder or an S3 prefix."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from lakepact.errors import Refused
from lakepact.model.targets import Access
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.sources import draft_for, name_in
from lakepact.sources.duckdb.target import is_duckdb_file
from lakepact.sources.files.listing import is_hidden, reading
from lakepact.sources.source import Sources
from lakepact.sql.builder import identifier
from lakepact.words import did_you_mean

MAX_TABLES = 5000

_DATA_FILE = re.compile(
    r".*\.(csv|tsv|psv|txt|jsonl?|ndjson|parquet|pq|xlsx?|gz|zip|orc|avro)|[^.]*\d[^.]*", re.IGNORECASE
)
_PART = re.compile(r"(part|data)[-_]?\d.*|[\d_-]+(\..*)?|[0-9a-f-]{32,}.*|.+=.*", re.IGNORECASE)  # of one table
_LOGS = ("_delta_log", ".hoodie", "metadata")

_Path = tuple[str, ...]


@dataclass(frozen=True)
class ListedTable:
    name: str  # of its contract, and unique whatever the case
    source: str  # as `init` takes it
    in_source: str | None = None  # which table it is, of a source that has several

    def empty_draft(self, access: Access, settings: dict[str, str]) -> Draft:
        """Raises Refused or CannotVerify."""
        return replace(draft_for(self.source, self.in_source or self.name, access, settings), name=self.name)


class _Found(NamedTuple):
    path: _Path  # that its name is made from
    source: str
    in_source: str | None = None


def tables_in(source: str, out: Path, access: Access, settings: dict[str, str], sources: Sources) -> list[ListedTable]:
    """A file or a table is listed alone. Raises Refused or CannotVerify."""
    folder = Path(source).expanduser() if source.startswith("~/") else Path(source)
    if source.startswith("s3://"):
        tables = _under_prefix(source, sources)
    elif source.strip() and os.path.isdir(folder):  # noqa: PTH112 - it raises for no name, however long
        with reading(source):
            paths = _tables_among([*_files_under(folder, out.resolve())])
        tables = [_Found(path or (name_in(str(folder.absolute())),), str(folder.joinpath(*path))) for path in paths]
    elif is_duckdb_file(source):
        tables = _in_duckdb_file(str(folder), sources)
    elif re.fullmatch(r"[\w-]+", source):
        tables = _in_database(source, access, sources)
    else:
        tables = [_Found((draft_for(source, None, access, settings).name,), source)]
    if not tables:
        raise Refused(f"{source} holds no table; data is read from CSV, JSON, xlsx and Parquet files")
    if len(tables) > MAX_TABLES:
        raise Refused(f"{source} holds {len(tables):,} tables, and one call drafts {MAX_TABLES:,}; name a part of it")
    return [*_named(tables)]


def _in_database(database: str, access: Access, sources: Sources) -> list[_Found]:
    lake = sources.lake(access.region)
    found = lake.table_names(database.lower())
    if found is None:
        near = did_you_mean(database, [entry.name for entry in Path.cwd().iterdir() if entry.is_dir()])
        raise Refused(f"there is no folder or Glue database {database}{near}")
    return [_Found((name,), f'{database}."{name}"' if "." in name else f"{database}.{name}") for name in sorted(found)]


def _in_duckdb_file(file: str, sources: Sources) -> list[_Found]:
    from lakepact.sources.duckdb.source import Database  # DuckDB is slow to import

    def written(name: str) -> str:
        return name if re.fullmatch(r"\w+", name) else identifier(name).text

    names = sorted(sources.shared(Database, sources.duckdb, file).is_view)
    return [_Found(name, file, ".".join(map(written, name[name[0] == "main" :]))) for name in names]


def _under_prefix(uri: str, sources: Sources) -> list[_Found]:
    prefix = f"{uri.rstrip('/')}/"
    files = [tuple(file.uri.removeprefix(prefix).split("/")) for file in sources.lake().files(prefix)]
    if not files:
        return [_Found((name_in(uri),), uri)]
    return [
        _Found(path or (name_in(uri),), prefix + "/".join(path) + "/" * (bool(path) and path not in files))
        for path in _tables_among(files)
    ]


def _files_under(folder: Path, out: Path) -> Iterator[_Path]:
    """A folder that cannot be listed is given as a table, so that drafting it says why."""
    closed: list[OSError] = []
    seen = {out} - {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=closed.append, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in seen]
        yield from ((*Path(parent).relative_to(folder).parts, name) for name in files)
    yield from ((*Path(error.filename).relative_to(folder).parts, "0") for error in closed)


def _tables_among(files: Collection[_Path], *, is_top: bool = True) -> list[_Path]:
    """At the top, each data file is a table. Below, a folder that holds data files or partitions is one."""
    by_folder: dict[str, list[_Path]] = defaultdict(list)
    for first, *rest in (path for path in files if len(path) > 1):
        by_folder[first].append(tuple(rest))
    own = [path[0] for path in files if len(path) == 1 and _DATA_FILE.fullmatch(path[0]) and not is_hidden(path)]
    folders = [name for name in by_folder if not is_hidden([name])]
    has_log = any(log in by_folder for log in _LOGS[:2]) or any(
        path[-1].endswith(".metadata.json") for path in by_folder.get(_LOGS[2], ())
    )
    are_parts = bool(own or folders) and all(map(_PART.fullmatch, [*own, *folders]))
    if has_log or are_parts or (own and not is_top):
        return [()]
    below = [(name, *path) for name in folders for path in _tables_among(by_folder[name], is_top=False)]
    return sorted([*((name,) for name in own), *below])


def _named(tables: list[_Found]) -> Iterator[ListedTable]:
    """Tables that would share a name take those of their folders, or else their files' endings, and then a number."""
    short = [name_in(re.sub(r"[*?\[=/]", "_", table.path[-1])) for table in tables]
    counts, taken = Counter(name.lower() for name in short), Counter[str]()
    for table, own in zip(tables, short, strict=True):
        name = own if counts[own.lower()] == 1 else name_in(re.sub(r"\W", "_", "_".join(table.path)))
        taken[name.lower()] += 1
        number = f"_{taken[name.lower()]}" * (taken[name.lower()] > 1)
        yield ListedTable(name + number, table.source, table.in_source)
