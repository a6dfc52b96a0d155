"""Start an empty draft whose server points at the files, S3 path or table that the user named."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from lakepact.documents.node import Node
from lakepact.errors import CannotVerify, Refused
from lakepact.model.hosted_tables import is_database_url, names_only_a_database, table_at_url
from lakepact.model.settings import SETTINGS
from lakepact.model.targets import GLUE_CATALOG, Access, name_parts
from lakepact.profiling.drafting.draft import Draft
from lakepact.sources.detection import table_format_at
from lakepact.sources.duckdb.target import is_duckdb_file
from lakepact.sources.files.listing import WILDCARD, find_files, reading
from lakepact.sources.files.opening import format_of
from lakepact.sources.iceberg.target import PREFIX, IcebergTable
from lakepact.sources.source import Sources

_FILE_ENDING = re.compile(r"\.(csv|tsv|txt|json|jsonl|ndjson|parquet|pq|xlsx?|gz|zip|orc|avro|ya?ml)$", re.IGNORECASE)


def draft_for(source: str, name: str | None, access: Access, settings: dict[str, str] | None = None) -> Draft:
    """Raises Refused if it names nothing."""
    settings = stated_settings(settings or {})
    return replace(_draft_for(source, name, access, settings.get("encoding", "")), settings=settings)


def stated_settings(flags: dict[str, str]) -> dict[str, str]:
    """Raises Refused."""
    settings = {key: value for key, value in flags.items() if value}
    for key, value in settings.items():
        if not SETTINGS[key].accepts(Node(value)):
            raise Refused(f"--{key} must be {SETTINGS[key].wants}")
    return settings


def _draft_for(source: str, name: str | None, access: Access, encoding: str) -> Draft:
    if is_database_url(source):
        hosted = table_at_url(source, name or "")
        name = name if name and not names_only_a_database(source) else hosted.table
        physical_name = f'"{hosted.table}"' if "." in hosted.table else hosted.table
        return Draft(name, physical_name, {"server": "production", **hosted.server})
    if source.startswith(PREFIX):  # ODCS wants a catalog's address, which may hold a password, so it gets no server
        name = name or source.rpartition(".")[2]
        return Draft(name, name, {}, target=IcebergTable(source.removeprefix(PREFIX)))
    if is_duckdb_file(source):
        if not name:
            raise Refused(f"say which table of {source} it is, with --name TABLE or --name SCHEMA.TABLE")
        database = str(Path(source).expanduser().absolute())
        return Draft(name.rpartition(".")[2], name, {"server": "local", "type": "duckdb", "database": database})
    if source.startswith("s3://"):
        name = name or name_in(source.removeprefix("s3://"))
        with Sources() as sources:
            table_format = table_format_at(source, sources.lake().names_in)
        stated = {"format": table_format} if table_format else {}
        return Draft(name, name, {"server": "production", "type": "s3", "location": source, **stated})
    is_path = "/" in source or _FILE_ENDING.search(source) or WILDCARD.search(source)
    if not source.strip():
        raise Refused("name a file, a folder, an S3 path, or a table as database.table")
    if is_path or "." not in source or _exists(source):
        return _for_files(str(Path(source).expanduser()) if source.startswith("~/") else source, name, encoding)
    if len(parts := name_parts(source)) not in (2, 3):
        raise Refused(f"{source} is no file, and is not database.table or catalog.database.table")
    catalog, database, table = [GLUE_CATALOG, *parts][-3:]
    server = {"server": "production", "type": "athena", "catalog": catalog != GLUE_CATALOG and catalog}
    server |= {"schema": database, "regionName": access.region or "", "workgroup": access.workgroup or ""}
    server |= {"stagingDir": access.staging_dir or ""}
    physical_name = f'"{table}"' if "." in table else table
    return Draft(name or table, physical_name, {key: value for key, value in server.items() if value})


def _exists(source: str) -> bool:
    try:
        return Path(source).exists()
    except OSError:
        return False


def _for_files(source: str, name: str | None, encoding: str) -> Draft:
    try:
        with reading(source):
            file_format = table_format_at(source) or format_of(find_files([source], set())[0], encoding).lower()
    except CannotVerify as why:
        is_word = not ("/" in source or "." in source or _exists(source))
        hint = "; a table is written database.table, and a whole database needs --out DIR" * is_word
        raise Refused(f"{why}{hint}") from None
    path = str(Path(source).absolute())  # a contract's paths start from its own folder, which we do not know
    name = name or name_in(path)
    return Draft(name, name, {"server": "local", "type": "local", "path": path, "format": file_format})


def name_in(path: str) -> str:
    """The last part that is neither a pattern nor a partition."""
    path = re.sub(r"/metadata/[^/]+\.metadata\.json(\.gz)?$", "", path)
    parts = [part for part in PurePosixPath(path).parts if not WILDCARD.search(part) and "=" not in part]
    stems = (re.sub(r"[^\w-]+", "_", part.partition(".")[0]).strip("_") for part in reversed(parts))
    return next(filter(None, stems), "data")
