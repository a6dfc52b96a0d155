"""Whether a path with no stated format is a Delta or an Iceberg table. Its files alone may hold deleted rows."""

from collections.abc import Callable, Iterable

from lakepact.model.servers import TABLE_FORMATS
from lakepact.sources.files.listing import TABLE_LOGS, WILDCARD, local_names_in


def table_format_at(path: str, names_in: Callable[[str], Iterable[str]] = local_names_in) -> str | None:
    """`names_in` lists a folder that may not exist."""
    if path.removesuffix(".gz").endswith(".metadata.json"):
        return "iceberg"
    if "://" in path and (WILDCARD.search(path) or path.endswith((".parquet", ".csv", ".json", ".gz"))):
        return None  # and two calls are saved
    for log, (kind, proof) in TABLE_LOGS.items():
        table_format = kind.split()[-1].lower()
        if table_format in TABLE_FORMATS and any(map(proof.fullmatch, names_in(f"{path.rstrip('/')}/{log}/"))):
            return table_format
    return None
