"""A real Trino, the engine inside Athena, reading the local Glue and S3."""

import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lakepact.errors import Refused
from lakepact.local.serving import LOOPBACK

PACKAGE = "trino-server=434"
START_SECONDS = 300

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def trino_home() -> Path:
    return Path(os.environ.get("LAKEPACT_TRINO_HOME") or Path.home() / ".cache" / "lakepact" / "trino")


def why_trino_is_missing() -> str | None:
    if (trino_home() / "opt" / "trino-server" / "lib").is_dir():
        return None
    return (
        f"Trino is not installed in {trino_home()}. With micromamba or conda on PATH, run `make trino`, "
        f"or: micromamba create -y -p {trino_home()} -c conda-forge {PACKAGE}"
    )


def call(url: str, *, method: str = "GET", sql: str | None = None, schema: str = "default") -> Any:
    """One request of Trino's client protocol."""
    headers = {
        "X-Trino-User": "lakepact",
        "X-Trino-Catalog": "awsdatacatalog",
        "X-Trino-Schema": schema,
        "X-Trino-Time-Zone": "UTC",
    }
    request = urllib.request.Request(url, sql.encode() if sql else None, headers, method=method)
    with _DIRECT.open(request, timeout=120) as reply:
        return json.loads(reply.read() or "{}")


@contextmanager
def running_trino(aws_url: str, region: str, key: str) -> Iterator[str]:
    """Yields Trino's address once it takes queries."""
    if reason := why_trino_is_missing():
        raise Refused(reason)
    server = trino_home() / "opt" / "trino-server"
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="lakepact-trino-") as name:
        folder = Path(name)
        _configure(folder, server, port, _lake_settings(aws_url, region, key))
        log = folder / "server.log"
        with log.open("wb") as output:
            # A group of its own, so that Ctrl-C reaches us first and we stop it in order.
            process = subprocess.Popen(_command(server), cwd=folder, stdout=output, stderr=output, process_group=0)
        try:
            _wait_until_started(process, log)
            yield f"http://{LOOPBACK}:{port}"
        finally:
            process.kill()
            process.wait()


def _command(server: Path) -> list[str]:
    return [
        str(trino_home() / "bin" / "java"),
        *("-cp", f"{server}/lib/*", "-Xmx3G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"),
        "-XX:ReservedCodeCacheSize=512M",
        "-Djdk.attach.allowAttachSelf=true",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        "-Dcom.amazonaws.sdk.disableEc2Metadata=true",
        "-Daws.disableEc2Metadata=true",
        "-Dconfig=etc/config.properties",
        "io.trino.server.TrinoServer",
    ]


def _lake_settings(aws_url: str, region: str, key: str) -> dict[str, str]:
    return {
        "hive.metastore.glue.region": region,
        "hive.metastore.glue.endpoint-url": aws_url,
        "hive.metastore.glue.aws-access-key": key,
        "hive.metastore.glue.aws-secret-key": key,
        "hive.s3.endpoint": aws_url,
        "hive.s3.region": region,
        "hive.s3.aws-access-key": key,
        "hive.s3.aws-secret-key": key,
        "hive.s3.path-style-access": "true",
        "hive.s3.ssl.enabled": "false",
    }


def _configure(folder: Path, server: Path, port: int, lake: dict[str, str]) -> None:
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    for plugin in ("hive", "iceberg", "delta-lake"):  # each plugin adds seconds to the start
        (folder / "plugin" / plugin).symlink_to(server / "plugin" / plugin)
    files: dict[str, dict[str, object]] = {
        "config": {
            "coordinator": "true",
            "node-scheduler.include-coordinator": "true",
            "node.environment": "local",
            "node.bind-ip": LOOPBACK,
            "node.internal-address": LOOPBACK,
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://{LOOPBACK}:{port}",
            "plugin.dir": "plugin",
            "query.max-memory-per-node": "2GB",
            "query.min-expire-age": "30s",
            "memory.heap-headroom-per-node": "700MB",
            "web-ui.enabled": "false",
        },
        "catalog/awsdatacatalog": {
            "connector.name": "hive",
            "hive.metastore": "glue",
            "hive.metastore.glue.partitions-segments": "1",
            "hive.iceberg-catalog-name": "iceberg",
            "hive.delta-lake-catalog-name": "delta",
            "hive.partition-projection-enabled": "true",
            "hive.s3.skip-glacier-objects": "true",  # as Athena does
            "hive.recursive-directories": "true",
            "hive.table-statistics-enabled": "false",
            **lake,
        },
        "catalog/iceberg": {"connector.name": "iceberg", "iceberg.catalog.type": "glue", **lake},
        "catalog/delta": {"connector.name": "delta_lake", "hive.metastore": "glue", **lake},
    }
    for name, settings in files.items():
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        (folder / "etc" / f"{name}.properties").write_text(lines, encoding="utf-8")


def _wait_until_started(process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while b"SERVER STARTED" not in (output := log.read_bytes()):
        if process.poll() is not None or time.monotonic() > deadline:
            raise Refused(f"Trino did not start. The end of its log:\n{output[-2000:].decode(errors='replace')}")
        time.sleep(0.2)
