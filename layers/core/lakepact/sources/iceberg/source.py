"""Open an Iceberg table, by its path or its name in a catalog, as a table on DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify, LakepactError, Refused
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, S3Path
from lakepact.sources.arrow import StreamFailed
from lakepact.sources.iceberg.metadata_files import current_metadata
from lakepact.sources.iceberg.target import IcebergTable
from lakepact.sources.source import Part, Source, Sources
from lakepact.sources.table_formats import cannot_read, require_reader, root_of
from lakepact.sql.table import Table

if TYPE_CHECKING:
    from pyiceberg.table import Table as Loaded

    from lakepact.sources.iceberg.catalogs import TableSettings
    from lakepact.sources.iceberg.scans import SnapshotScan

_Place = IcebergTable | LocalFiles | S3Path


class IcebergSource(Source[_Place]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        return self.open_part(of, engine, Part())

    def open_part(self, of: SchemaObject, engine: Engine, part: Part) -> Table:
        label = str(self.target)
        require_reader(self.sources, label, "Iceberg", "pyiceberg", "pyarrow")
        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        # One snapshot for the whole run, however many objects read the table.
        with self._calling(of):
            scan = self.sources.shared(_scan, self.target, self.sources, self.sources.snapshots_for(of))
            return scan.table(of, part)

    @contextmanager
    def _calling(self, of: SchemaObject) -> Iterator[None]:
        from lakepact.sources.iceberg.catalogs import reading_settings, without_settings

        try:
            with reading_settings():
                pass
            settings = _settings_of(self.target).properties if isinstance(self.target, IcebergTable) else {}
        except Refused as why:
            raise CannotVerify(str(why)) from None
        try:
            yield
        except StreamFailed as failure:
            raise cannot_read(str(self.target), without_settings(failure.cause, settings), of) from None
        except LakepactError:
            raise
        except Exception as error:  # noqa: BLE001 - each kind of catalog and of storage has errors of its own
            cause = f"{type(error).__name__}: {without_settings(str(error), settings)}"
            raise cannot_read(str(self.target), cause, of) from None


def _scan(target: _Place, sources: Sources, wanted: tuple[int, ...]) -> "SnapshotScan":
    from lakepact.sources.iceberg.scans import SnapshotScan

    return SnapshotScan(sources.duckdb, str(target), _load(target, sources), wanted)


def _settings_of(target: IcebergTable) -> "TableSettings":
    """A pull request can change a contract's address, so only the user's own settings say where credentials go."""
    from lakepact.sources.iceberg.catalogs import TableSettings

    settings = TableSettings(target.name)
    own = str(settings.properties.get("uri", ""))
    if target.url and own.startswith("http") and urlsplit(own).netloc.lower() != urlsplit(target.url).netloc.lower():
        raise CannotVerify(
            f"the server's catalogUrl is on another host than the catalog {settings.catalog!r} in pyiceberg's "
            "settings, and Lakepact calls no address that only a contract names"
        )
    return settings


def _load(target: _Place, sources: Sources) -> "Loaded":
    from pyiceberg.catalog import load_catalog
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
    from pyiceberg.io.pyarrow import PyArrowFileIO
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import StaticTable

    if isinstance(target, IcebergTable):
        settings = _settings_of(target)
        try:
            catalog = sources.enter_context(load_catalog(settings.catalog, **settings.properties))
            return catalog.load_table(settings.identifier)
        except (NoSuchTableError, NoSuchNamespaceError):
            raise CannotVerify(f"there is no Iceberg table {target}") from None
    # Not `StaticTable.from_metadata`, which lets a table's own properties choose the host that gets our credentials.
    storage, location = PyArrowFileIO(_storage(target, sources)), _metadata_file(target, sources)
    metadata = FromInputFile.table_metadata(storage.new_input(location))
    return StaticTable(("path", location), metadata, location, storage, NoopCatalog("path"))


def _metadata_file(target: LocalFiles | S3Path, sources: Sources) -> str:
    root = root_of(target)
    if root.removesuffix(".gz").endswith(".metadata.json"):
        return root
    if isinstance(target, LocalFiles):
        names = [path.name for path in Path(root, "metadata").glob("*")]
        return current_metadata(root, names, lambda path: Path(path).read_bytes())
    lake, folder = sources.lake(), f"{root}/metadata/"
    return current_metadata(root, [file.uri.removeprefix(folder) for file in lake.files(folder)], lake.read)


def _storage(target: LocalFiles | S3Path, sources: Sources) -> dict[str, str]:
    if isinstance(target, LocalFiles):
        return {}
    s3 = sources.lake().settings_for(target.uri)
    settings = {
        "s3.region": s3.region,
        "s3.access-key-id": s3.access_key,
        "s3.secret-access-key": s3.secret_key,
        "s3.session-token": s3.token,
        "s3.endpoint": s3.endpoint,
    }
    return {name: value for name, value in settings.items() if value}
