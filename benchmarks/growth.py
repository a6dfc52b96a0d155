"""Time at ten times the width: of an enum, of unique columns, and of columns that fail."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.orders.tools import LAKEPACT, Command, Report, apart, arguments, side_by_side
from benchmarks.orders.workload import write_yaml
from lakepact.engines.duckdb.connection import connect
from lakepact.formats import Json

ROWS = 2000
MOST_GROWTH = 11
MEMORY_LIMIT = 512


def write_columns(path: Path, values: Sequence[str]) -> Path:
    """Each value is that of row i in one column."""
    selected = ", ".join(f"{value} AS c{at}" for at, value in enumerate(values))
    with connect() as connection:
        connection.execute(f"COPY (SELECT {selected} FROM range({ROWS}) r(i)) TO $path", {"path": str(path)})
    return path


def check(data: Path, values: Sequence[str], clauses: Json) -> Command:
    """Every column has the same clauses."""
    properties = [{"name": f"c{at}", **clauses} for at in range(len(values))]
    header = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "wide", "version": "1.0.0", "status": "active"}
    contract = write_yaml(data.with_suffix(".yaml"), header | {"schema": [{"name": "t", "properties": properties}]})
    return [*LAKEPACT, "check", contract, apart(write_columns, data, values), "--memory-limit", f"{MEMORY_LIMIT}MB"]


def allowed_values(folder: Path, count: int, *, as_enum: bool) -> Command:
    values = [f"v{number}" for number in range(count)]
    rule = {"metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0}
    clauses: Json = {"enum": [{"value": value} for value in values]} if as_enum else {"quality": [rule]}
    return check(folder / f"{as_enum}-{count}.parquet", [f"'v' || i % {count}"], {"logicalType": "string", **clauses})


def unique_columns(folder: Path, count: int) -> Command:
    values = [f"i + {at}" for at in range(count)]
    return check(folder / f"unique-{count}.parquet", values, {"logicalType": "integer", "unique": True})


def failing_columns(folder: Path, count: int) -> Command:
    values = [f"if(i % 100 = 0, 'x', (i + {at})::VARCHAR)" for at in range(count)]
    return check(folder / f"failing-{count}.csv", values, {"logicalType": "integer", "required": True})


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    values, columns = int(20_000 * given.scale), int(1000 * given.scale)
    with tempfile.TemporaryDirectory() as name:
        folder, report = Path(name), Report(["Lakepact"])

        def grown(work: str, small: Command, large: Command, expected: int = 0) -> None:
            found = side_by_side({"small": small, "large": large}, folder, given.repeats, expected)
            ratio, seconds = found["large"].seconds / found["small"].seconds, f"{found['large'].seconds:.1f} s"
            report.row(
                f"{work}, against a tenth of that: time", MOST_GROWTH, "×", {"Lakepact": ratio}, Lakepact=seconds
            )
            report.row("The same: peak memory", 1.5 * MEMORY_LIMIT, "MiB", {"Lakepact": found["large"].mebibytes})

        enum = allowed_values(folder, values, as_enum=True)
        grown(f"An `enum` of {values:,} values", allowed_values(folder, values // 10, as_enum=True), enum)
        found = side_by_side(
            {"enum": enum, "rule": allowed_values(folder, values, as_enum=False)}, folder, given.repeats
        )
        ratio = found["enum"].seconds / found["rule"].seconds
        report.row("The `enum` against the same `validValues`: time", 1, "×", {"Lakepact": ratio})
        grown(f"{columns:,} unique columns", unique_columns(folder, columns // 10), unique_columns(folder, columns))
        few, many = failing_columns(folder, columns // 10), failing_columns(folder, columns)
        grown(f"{columns:,} failing CSV columns", few, many, expected=1)
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
