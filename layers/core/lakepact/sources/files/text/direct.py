"""Let DuckDB read large, well-formed CSV files itself, which is several times faster than staging their rows."""

import codecs
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lakepact.engines.duckdb.connection import connect
from lakepact.sources.files.listing import WILDCARD
from lakepact.sources.files.opening import GZIP, as_text
from lakepact.sources.files.parquet.reader import without_wildcards
from lakepact.sources.files.text.delimited import DelimitedFile
from lakepact.sources.files.text.well_formed import plain_line_end
from lakepact.sources.files.text.workbooks import Workbook
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.values.reading import NO_TEXT

# Below these, staging is the faster: each file must be proved plain, and is a branch of every query.
MIN_BYTES, MIN_BYTES_A_FILE, MAX_FILES = 2_000_000, 100_000, 200


def no_guessing(quote: str | None) -> Sql:
    return sql("header = false, auto_detect = false, quote = {}, escape = {}", *[string(quote or "")] * 2)


def column_types(types: dict[str, Sql]) -> Sql:
    return sql("{{{}}}", joined(sql("{}: {}", string(name), string(of.text)) for name, of in types.items()))


def _reader(path: Path, grid: DelimitedFile, more: Sql) -> Sql:
    types = column_types({f"c{at}": sql("VARCHAR") for at in range(len(grid.header.names))})
    template = "read_csv({}, columns = {}, skip = {}, delim = {}, {}{})"
    dialect = string(grid.delimiter), no_guessing(grid.quote)
    return sql(template, string(str(path)), types, grid.header.line, *dialect, more)


def lasting_reader(grid: DelimitedFile | Workbook) -> Sql | None:
    """For a query that users copy: the file itself, where DuckDB reads it as we do."""
    if isinstance(grid, Workbook) or not grid.encoding.startswith("utf-8") or not _is_plain(grid):
        return None
    if grid.empty_rows:  # DuckDB would take some of them for rows
        return None
    return None if WILDCARD.search(str(grid.file.path)) else _reader(grid.file.path, grid, sql(""))


def _is_plain(grid: DelimitedFile) -> bool:
    return grid.header.widths == {len(grid.header.names)} and not grid.is_spaced


def direct_rows(
    grids: Sequence[DelimitedFile | Workbook], names: Sequence[str], scratch: Path
) -> tuple[Sql, list[Path]] | None:
    """The columns that staging would give, and the files that they are read from. None if staging is needed."""
    plain = [grid for grid in grids if type(grid) is DelimitedFile and _is_plain(grid) and not grid.header.misplaced]
    if len(plain) < len(grids) or len(grids) > MAX_FILES or any(grid.delimiter not in ",;\t|" for grid in plain):
        return None
    if sum(grid.file.path.stat().st_size for grid in plain) < max(MIN_BYTES, MIN_BYTES_A_FILE * len(grids)):
        return None
    connect_once = cache(connect)
    branches, paths, copies = [], [], [scratch / f"plain-{index}" for index, _ in enumerate(plain)]
    for index, (grid, copy) in enumerate(zip(plain, copies, strict=True)):
        paths.append(path := _as_utf8(grid, copy))
        line_end = plain_line_end(path, grid.delimiter, grid.quote, grid.header, connect_once)
        if line_end is None:
            for unused in copies:
                unused.unlink(missing_ok=True)
            return None
        escaped = string(line_end.encode("unicode_escape").decode())
        options = sql(", new_line = {}, compression = 'none', hive_partitioning = false", escaped)
        own = {name.lower(): identifier(f"c{at}") for at, name in enumerate(grid.header.names)}
        cells = [sql("{} AS {}", own.get(name, NO_TEXT), identifier(f"c{at}")) for at, name in enumerate(names)]
        # A query that asks for the line reads the file on one thread. DuckDB drops it from any other.
        template = "SELECT {} AS file, row_number() OVER () + {} AS line, {} FROM {}"
        branches.append(sql(template, index, grid.header.line, joined(cells), _reader(path, grid, options)))
    return sql("({})", joined(branches, " UNION ALL ")), paths


def _as_utf8(grid: DelimitedFile, copy: Path) -> Path:
    """The file itself, or a decoded copy. Skipping lines, DuckDB misses a quote that follows a byte order mark."""
    with grid.file.path.open("rb") as raw:
        marked_quote = codecs.BOM_UTF8 + (grid.quote or '"').encode()
        if grid.encoding.startswith("utf-8") and not raw.read(4).startswith((GZIP, marked_quote)):
            return without_wildcards(grid.file.path, copy.parent)
    with as_text(grid.file, grid.encoding) as text, copy.open("w", encoding="utf-8", newline="") as output:
        shutil.copyfileobj(text, output)
    return copy
