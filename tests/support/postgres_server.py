"""A real PostgreSQL on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

HOST, PASSWORD = "127.0.0.1", "s3cr:t-pass"
_ACCESS = f"host all guest {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"


def programs() -> Path | None:
    """Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


@dataclass(frozen=True)
class PostgresServer:
    port: int
    log: Path

    @property
    def environment(self) -> dict[str, str]:
        return {"PGHOST": HOST, "PGUSER": "owner", "PGPASSWORD": PASSWORD}

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(
            host=HOST,
            hostaddr=HOST,
            port=self.port,
            dbname="postgres",
            user="owner",
            password=PASSWORD,
            autocommit=True,
        )


@contextmanager
def running_postgres() -> Iterator[PostgresServer]:
    """`owner` needs a password, and `guest` none. Its settings are odd, so that whatever relies on one shows."""
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="lakepact-postgres-") as name:
        folder, data = Path(name), Path(name, "data")

        def run(program: str, *arguments: str) -> None:
            subprocess.run(
                [Path(programs() or "", program), "-D", data, *arguments],
                check=True,
                cwd=folder,
                user=user,
                stdout=subprocess.DEVNULL,
            )

        (folder / "password").write_text(PASSWORD)
        for path in [folder, folder / "password"] if user else ():
            shutil.chown(path, "postgres")
        run(
            "initdb",
            "-U",
            "owner",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        (data / "pg_hba.conf").write_text(_ACCESS)
        settings = {"listen_addresses": HOST, "port": port, "unix_socket_directories": "", "fsync": "off"}
        settings |= {
            "timezone": "Asia/Kolkata",
            "datestyle": "German",
            "extra_float_digits": -3,
            "log_statement": "all",
        }
        (data / "postgresql.auto.conf").write_text("".join(f"{key} = '{value}'\n" for key, value in settings.items()))
        run("pg_ctl", "start", "--wait", "--log", "log")
        try:
            server = PostgresServer(port, folder / "log")
            with server.connect() as connection:
                connection.execute("CREATE ROLE guest LOGIN IN ROLE pg_read_all_data")
            yield server
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")
