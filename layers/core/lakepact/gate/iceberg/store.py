"""A folder of releases that also appends each delivery to an Iceberg table."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from lakepact.engines.duckdb.connection import connect
from lakepact.errors import CannotVerify, Refused
from lakepact.gate.records import DATA_FILE, IcebergCommit, LatestPointer, Manifest
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.gate.reports import short_hash
from lakepact.model.fields import SchemaObject
from lakepact.words import how_to_add


class IcebergStore:
    """Stores the release, then commits to the table, then moves `latest.json`. After a crash, gating again goes on."""

    def __init__(self, folder: ReleaseFolder, table: str, of: SchemaObject) -> None:
        if not (find_spec("pyiceberg") and find_spec("pyarrow")):
            raise Refused(f"an Iceberg target needs pyiceberg; {how_to_add('iceberg')}")
        from lakepact.sources.iceberg.catalogs import TableSettings

        settings = TableSettings(table)  # first, since importing the rest of pyiceberg crashes on bad settings
        from lakepact.gate.iceberg.appending import IcebergTable

        local_times = {field.lineage[0].column.lower() for field in of.walk() if not field.is_in_utc}
        self._folder, self._table = folder, IcebergTable(settings, local_times)
        self.commit: IcebergCommit | None = None

    def manifest_of(self, release_id: str) -> Manifest | None:
        return self._folder.manifest_of(release_id)

    def publish(self, manifest: Manifest, data: Path, quarantined: Path | None) -> Manifest:
        self._table.check_fit(data, _delivery_of(manifest))
        stored = self._folder.publish(manifest, data, quarantined)
        if stored.rows == manifest.rows:  # else the gate blocks it
            release = self._folder.releases / stored.release_id
            try:
                self.commit = self._table.append(release / DATA_FILE, _delivery_of(manifest), release.name)
            except CannotVerify as why:
                raise CannotVerify(f"{why}; {release} waits, and gating the file again appends it once") from None
            if self.commit.release_id and self.commit.release_id != release.name:
                self._append_missing_rows(self.commit.release_id, stored)
        return stored

    def _append_missing_rows(self, earlier_id: str, manifest: Manifest) -> None:
        """The table has an earlier release of this delivery, which may lack rows that were then quarantined."""
        earlier = self._folder.manifest_of(earlier_id)
        if earlier is None or (earlier.rows == manifest.rows and not manifest.rows.quarantined):
            return
        old, new = (str(self._folder.releases / name / DATA_FILE) for name in (earlier_id, manifest.release_id))
        columns = [[(column.name, column.type) for column in of.columns] for of in (earlier, manifest)]
        with TemporaryDirectory(prefix="lakepact-") as scratch, connect() as connection:
            rest, gained = Path(scratch, DATA_FILE), None
            if columns[0] == columns[1]:
                connection.execute("SET temp_directory = ?", [scratch])
                copy = "COPY (FROM read_parquet($1) EXCEPT ALL FROM read_parquet($2)) TO $3 (FORMAT parquet)"
                ((gained,),) = connection.execute(copy, [new, old, str(rest)]).fetchall()
            if gained != manifest.rows.released - earlier.rows.released:
                raise CannotVerify(
                    f"{self._table.name} has this delivery as release {earlier_id}, with rows that this release lacks; "
                    f"delete those rows, take {_delivery_of(manifest)} out of the table's lakepact.deliveries "
                    "properties, and gate the file again"
                )
            if gained:
                self._table.check_fit(rest, manifest.release_id)
                self.commit = self._table.append(
                    rest, _delivery_of(manifest), manifest.release_id, adding_to=earlier_id
                )

    def point_at(self, pointer: LatestPointer) -> bool:
        return self._folder.point_at(pointer)


def _delivery_of(manifest: Manifest) -> str:
    """Not the release's id: under an edited contract the same file is a new release, but its rows are not new."""
    return short_hash(manifest.delivery.input_hash or "", manifest.contract.id, manifest.object)
