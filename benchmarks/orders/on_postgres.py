"""Check the orders in PostgreSQL within a memory limit, beside datacontract-cli."""

import sys
import tempfile
from pathlib import Path

from benchmarks.orders import workload
from benchmarks.orders.tools import LAKEPACT, PEERS, Report, apart, arguments, peer, run
from tests.support.postgres_server import HOST, PASSWORD, PostgresServer, running_postgres

TABLE = """
CREATE UNLOGGED TABLE orders (
    order_id bigint, order_no text, customer_id bigint, email text, status text, country text, quantity integer,
    amount numeric(12, 2), discount float8, note text, ordered_at timestamp, day date
)
"""


def load(server: PostgresServer, orders: Path) -> None:
    with server.connect() as connection, orders.open("rb") as file:
        connection.execute(TABLE)
        with connection.cursor().copy("COPY orders FROM STDIN (FORMAT csv, HEADER)") as copy:
            while block := file.read(2**20):
                copy.write(block)
        connection.execute("ALTER ROLE owner SET DateStyle = ISO; ALTER ROLE owner SET log_statement = none")
        connection.execute("VACUUM ANALYZE orders")
    orders.unlink()


def main() -> int:
    options = arguments(__doc__).parse_args()
    rows, other = int(10_000_000 * options.scale), peer("datacontract", options.peers)
    with tempfile.TemporaryDirectory() as name, running_postgres() as server:
        folder = Path(name)
        load(server, apart(workload.write_orders, folder / "orders.csv", rows))
        place = {"type": "postgres", "host": HOST, "port": server.port, "database": "postgres", "schema": "public"}
        contract = workload.write_yaml(folder / "orders.yaml", workload.contract(place))
        usages = {
            "Lakepact": run([*LAKEPACT, "check", contract, "--memory-limit", "512MB"], folder, 0, **server.environment)
        }
        if other:
            login = {"DATACONTRACT_POSTGRES_USERNAME": "owner", "DATACONTRACT_POSTGRES_PASSWORD": PASSWORD}
            usages[PEERS["datacontract"]] = run([other, "test", contract], folder, 0, **login)
    report = Report([*usages])
    report.row(f"{rows:,} rows: peak memory", 768, "MiB", {tool: usage.mebibytes for tool, usage in usages.items()})
    report.row("The same: time", None, "s", {tool: usage.seconds for tool, usage in usages.items()})
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
