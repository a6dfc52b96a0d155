"""Open a Delta table, in a folder or in S3, as a table on DuckDB."""

from typing import TYPE_CHECKING

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify, LakepactError
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, S3Path
from lakepact.sources.arrow import StreamFailed
from lakepact.sources.source import Part, Source, Sources
from lakepact.sources.table_formats import cannot_read, require_reader, root_of
from lakepact.sql.table import Table

if TYPE_CHECKING:
    from lakepact.sources.delta.scans import VersionScan


class DeltaSource(Source[LocalFiles | S3Path]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        return self.open_part(of, engine, Part())

    def open_part(self, of: SchemaObject, engine: Engine, part: Part) -> Table:
        require_reader(self.sources, str(self.target), "Delta", "deltalake")
        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        from deltalake.exceptions import TableNotFoundError

        try:  # at one version for the whole run, however many objects read the table
            scan = self.sources.shared(_scan, self.target, self.sources, self.sources.snapshots_for(of))
            return scan.table(of, part)
        except StreamFailed as failure:
            raise cannot_read(str(self.target), failure.cause, of) from None
        except LakepactError:
            raise
        except TableNotFoundError:
            raise CannotVerify(
                f"there is no Delta table at {self.target}: it has no _delta_log with a commit"
            ) from None
        except Exception as error:  # noqa: BLE001 - deltalake raises a bare Exception for some
            raise cannot_read(str(self.target), " ".join(str(error).split()), of) from None


def _scan(target: LocalFiles | S3Path, sources: Sources, wanted: tuple[int, ...]) -> "VersionScan":
    from lakepact.sources.delta.scans import VersionScan

    return VersionScan(sources.duckdb, str(target), root_of(target), _storage(target, sources), wanted)


def _storage(target: LocalFiles | S3Path, sources: Sources) -> dict[str, str]:
    if isinstance(target, LocalFiles):
        return {}
    s3 = sources.lake().settings_for(target.uri)
    settings = {
        "aws_region": s3.region,
        "aws_access_key_id": s3.access_key,
        "aws_secret_access_key": s3.secret_key,
        "aws_session_token": s3.token,
        "aws_endpoint_url": s3.endpoint,
        "aws_allow_http": "true" if (s3.endpoint or "").startswith("http:") else None,
    }
    return {name: value for name, value in settings.items() if value}
