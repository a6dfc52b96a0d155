"""Let DuckDB read large CSV files itself, which is several times faster than staging their rows.

A file that is well formed throughout is read where it lies. Any other is read from a copy with its faults repaired.
"""

import codecs
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

import duckdb

from lakepact.engines.duckdb.connection import connect
from lakepact.sources.files.listing import WILDCARD, DataFile
from lakepact.sources.files.opening import GZIP, as_text
from lakepact.sources.files.parquet.reader import without_wildcards
from lakepact.sources.files.text.delimited import DelimitedFile
from lakepact.sources.files.text.quoting import OnBadLine
from lakepact.sources.files.text.repair import Repair, write_parts
from lakepact.sources.files.text.well_formed import BLOCK, Block, Connect, Grammar, NeedsStaging
from lakepact.sources.files.text.workbooks import Workbook
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.values.reading import NO_TEXT

# Below these, staging is the faster: each file must be proved plain, and is a branch of every query.
MIN_BYTES, MIN_BYTES_A_FILE, MAX_FILES = 2_000_000, 100_000, 200


def no_guessing(quote: str | None) -> Sql:
    return sql("header = false, auto_detect = false, quote = {}, escape = {}", *[string(quote or "")] * 2)


def column_types(types: dict[str, Sql]) -> Sql:
    return sql("{{{}}}", joined(sql("{}: {}", string(name), string(of.text)) for name, of in types.items()))


def _reader(files: Sql, grid: DelimitedFile, skipped: int, more: Sql) -> Sql:
    types = column_types({f"c{at}": sql("VARCHAR") for at in range(len(grid.header.names))})
    template = "read_csv({}, columns = {}, skip = {}, delim = {}, {}{})"
    dialect = string(grid.delimiter), no_guessing(grid.quote)
    return sql(template, files, types, skipped, *dialect, more)


def lasting_reader(grid: DelimitedFile | Workbook) -> Sql | None:
    """For a query that users copy: the file itself, where DuckDB reads it as we do."""
    if isinstance(grid, Workbook) or not grid.encoding.startswith("utf-8") or not _is_plain(grid):
        return None
    if grid.empty_rows:  # DuckDB would take some of them for rows
        return None
    path = str(grid.file.path)
    return None if WILDCARD.search(path) else _reader(string(path), grid, grid.header.line, sql(""))


def _is_plain(grid: DelimitedFile) -> bool:
    return grid.header.widths == {len(grid.header.names)} and not grid.is_spaced


@dataclass(frozen=True)
class DirectRows:
    relation: Sql
    paths: list[Path]
    may_span_lines: bool = False


def direct_rows(
    grids: Sequence[DelimitedFile | Workbook],
    names: Sequence[str],
    folder: Path,
    bad_lines_of: Callable[[DataFile], OnBadLine],
) -> DirectRows | None:
    """The columns that staging would give, or None if staging is needed. Copies go into a new folder."""
    plain = [grid for grid in grids if type(grid) is DelimitedFile and _is_plain(grid) and not grid.header.misplaced]
    if len(plain) < len(grids) or len(grids) > MAX_FILES or any(grid.delimiter not in ",;\t|" for grid in plain):
        return None
    if sum(grid.file.path.stat().st_size for grid in plain) < max(MIN_BYTES, MIN_BYTES_A_FILE * len(grids)):
        return None
    connect_once = cache(connect)
    try:
        read = [
            _rows_of(grid, folder / str(at), connect_once, bad_lines_of(grid.file)) for at, grid in enumerate(plain)
        ]
    except (NeedsStaging, UnicodeDecodeError, duckdb.Error):  # DuckDB refuses the pattern for very many columns
        shutil.rmtree(folder)
        return None
    branches = []
    for index, (grid, rows) in enumerate(zip(plain, read, strict=True)):
        own = {name.lower(): identifier(f"c{at}") for at, name in enumerate(grid.header.names)}
        cells = [sql("{} AS {}", own.get(name, NO_TEXT), identifier(f"c{at}")) for at, name in enumerate(names)]
        branches.append(sql("SELECT {} AS file, line, {} FROM {}", index, joined(cells), rows.relation))
    paths = [path for rows in read for path in rows.paths]
    return DirectRows(sql("({})", joined(branches, " UNION ALL ")), paths, any(rows.may_span_lines for rows in read))


def _rows_of(grid: DelimitedFile, folder: Path, connect: Connect, on_bad_line: OnBadLine) -> DirectRows:
    folder.mkdir(parents=True)
    path = _as_utf8(grid, folder / "decoded")
    with path.open("rb") as file, path.open("rb") as again:
        head = [file.readline(BLOCK) for _ in range(grid.header.line)]
        line_end = b"\r\n" if head[0].endswith(b"\r\n") else b"\n"
        grammar = Grammar(connect, grid.delimiter, grid.quote, line_end, grid.header)
        if not grammar.allows_head(head):
            raise NeedsStaging
        again.seek(file.tell())
        blocks = grammar.judge_each(grammar.cut(file))
        for passed, block in enumerate(blocks):
            if block.has_quoted_breaks or not block.is_well_formed:
                earlier = (Block(text, is_well_formed=True) for text in islice(grammar.cut(again), passed))
                repair = Repair(grid, line_end, on_bad_line)
                return _repaired_rows(grid, write_parts(repair.texts(chain(earlier, [block], blocks)), folder), repair)
    reader = _reader(string(str(path)), grid, grid.header.line, _as_written(line_end))
    # A query that asks for the line reads the file on one thread. DuckDB drops it from any other.
    return DirectRows(sql("(SELECT row_number() OVER () + {} AS line, * FROM {})", grid.header.line, reader), [path])


def _repaired_rows(grid: DelimitedFile, parts: list[Path], repair: Repair) -> DirectRows:
    files = sql("[{}]", joined(string(str(part)) for part in parts))
    reader = _reader(files, grid, 1, sql("{}, parallel = false", _as_written(b"\n")))
    cells = joined(identifier(f"c{at}") for at in range(len(grid.header.names)))
    line = sql("row_number() OVER () + {}", grid.header.line)
    if repair.has_quoted_breaks:
        breaks = sql("strlen(concat({0})) - strlen(replace(concat({0}), chr(10), ''))", cells)
        line = sql("{0} + CAST(sum({1}) OVER (ROWS UNBOUNDED PRECEDING) AS BIGINT) - ({1})", line, breaks)
    rows = sql("(SELECT {} AS line, * FROM {})", line, reader)
    if repair.has_gaps:
        rows = sql("(SELECT * FROM {} WHERE coalesce({}) IS NOT NULL)", rows, cells)
    return DirectRows(rows, parts, repair.has_quoted_breaks)


def _as_written(line_end: bytes) -> Sql:
    escaped = string(line_end.decode().encode("unicode_escape").decode())
    return sql(", new_line = {}, compression = 'none', hive_partitioning = false", escaped)


def _as_utf8(grid: DelimitedFile, copy: Path) -> Path:
    """The file itself, or a decoded copy. Skipping lines, DuckDB misses a quote that follows a byte order mark."""
    with grid.file.path.open("rb") as raw:
        marked_quote = codecs.BOM_UTF8 + (grid.quote or '"').encode()
        if grid.encoding.startswith("utf-8") and not raw.read(4).startswith((GZIP, marked_quote)):
            return without_wildcards(grid.file.path, copy.parent)
    with as_text(grid.file, grid.encoding) as text, copy.open("w", encoding="utf-8", newline="") as output:
        shutil.copyfileobj(text, output)
    return copy
