"""Tell a column that was added to a table from one that a file has lost or renamed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lakepact.model.types import ColumnType
from lakepact.sql.table import ANY

Path = tuple[str, ...]


def with_added_columns(files: Sequence[ColumnType], table: ColumnType, *, are_sparse: bool) -> list[ColumnType]:
    """Each file's columns, oldest first, and those that it rightly lacks. Those are null, as Athena reads them.

    A file may lack a column that only later files have. Sparse files, as JSON's are, may lack any that a later one has.
    But a name that neither the table nor a file with the column has may be that column, renamed.
    """
    paths = {columns: set(_paths(columns)) for columns in set(files)}
    declared, last = set(_paths(table)), {columns: at for at, columns in enumerate(files)}
    first = {columns: at for at, columns in reversed([*enumerate(files)])}
    added: dict[ColumnType, set[Path]] = {columns: set() for columns in paths}
    for path in declared:
        holders = [columns for columns, own in paths.items() if path in own]
        if not holders or len(holders) == len(paths):
            continue
        since = max(map(last.__getitem__, holders)) if are_sparse else min(map(first.__getitem__, holders))
        known = declared.union(*(paths[columns] for columns in holders))
        for columns, own in paths.items():
            is_renamed = any(other[:-1] == path[:-1] for other in own - known)
            if path not in own and last[columns] < since and not is_renamed:
                added[columns].add(path)
    filled = {columns: _filled(columns, added[columns]) for columns in paths}
    return [filled[columns] for columns in files]


def _paths(of: ColumnType) -> Iterator[Path]:
    for name, part in of.parts:
        yield (name.lower(),)
        yield from ((name.lower(), *rest) for rest in _paths(part))


def _filled(of: ColumnType, added: set[Path]) -> ColumnType:
    if not (added and of.is_container):
        return of
    parts = [
        (name, _filled(part, {path[1:] for path in added if path[1:] and path[0] == name.lower()}))
        for name, part in of.parts
    ]
    new = sorted(path[0] for path in added if len(path) == 1 and of.kind == "struct")
    return replace(of, parts=(*parts, *((name, ANY) for name in new)))
