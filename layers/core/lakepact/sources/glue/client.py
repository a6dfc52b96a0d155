"""The calls to Glue and S3 that describe a lake and read its files."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError, NoCredentialsError

from lakepact.aws_session import RETRIES, assume_role, calling, new_session
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.targets import split_uri
from lakepact.sources.glue.file_reader import FileReader, StoredFile

_FIRST_FETCH = 65_536


def max_bytes_read(size: int) -> int:
    """By one pass over a file: a reader fetches its end first, and may fetch that again with the rest."""
    return size + min(size, _FIRST_FETCH) + size // 50


def folder_uri(location: str) -> str:
    return f"s3://{location.partition('://')[2].rstrip('/')}/"


@dataclass(frozen=True)
class S3Settings:
    """For a library with an S3 client of its own, so that profiles and SSO work there as they do with boto3."""

    region: str
    endpoint: str | None  # unless it is AWS's own
    access_key: str | None = field(repr=False)
    secret_key: str | None = field(repr=False)
    token: str | None = field(repr=False)


class Lake(FileReader):
    def __init__(
        self, region: str | None = None, role_arn: str | None = None, forbidden_buckets: Collection[str] = ()
    ) -> None:
        self._forbidden_buckets = forbidden_buckets
        with calling("reach AWS"):
            self._own_session = new_session(region)
            self.session = assume_role(role_arn, self._own_session) if role_arn else self._own_session
            self._s3 = self.session.client("s3", config=RETRIES)

    @cached_property
    def glue(self) -> Any:
        """Made late: S3 needs no region, so a caller who only reads files need not have one."""
        return self.session.client("glue", config=RETRIES)

    @cached_property
    def own_glue(self) -> Any:
        """For the scratch database. Teams share it, so no team's role may write to it."""
        return self.glue if self.session is self._own_session else self._own_session.client("glue", config=RETRIES)

    def table(self, database: str, name: str) -> Json | None:
        with calling(f"look up {database}.{name} in Glue"):
            glue = self.glue
            try:
                found: Json = glue.get_table(DatabaseName=database, Name=name)["Table"]
            except glue.exceptions.EntityNotFoundException:
                return None
        return found

    def table_names(self, database: str) -> list[str] | None:
        """None if there is no such database."""
        with calling(f"list the tables of {database} in Glue"):
            glue = self.glue
            try:
                pages = glue.get_paginator("get_tables").paginate(DatabaseName=database)
                return [table["Name"] for page in pages for table in page["TableList"]]
            except glue.exceptions.EntityNotFoundException:
                return None

    def partitions(self, database: str, name: str) -> list[Json]:
        with calling(f"list the partitions of {database}.{name}"):
            pages = self.glue.get_paginator("get_partitions").paginate(
                DatabaseName=database, TableName=name, PaginationConfig={"PageSize": 1000}
            )
            return [partition for page in pages for partition in page["Partitions"]]

    def files(self, prefix_uri: str) -> list[StoredFile]:
        bucket, prefix = self._place_of(prefix_uri)
        with calling(f"list {prefix_uri}"):
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            return [
                StoredFile(
                    f"s3://{bucket}/{entry['Key']}",
                    entry["Size"],
                    entry["LastModified"],
                    entry["ETag"],
                    entry.get("StorageClass") in ("GLACIER", "DEEP_ARCHIVE"),
                )
                for page in pages
                for entry in page.get("Contents", ())
                if entry["Size"]  # folder markers, and files with nothing to read
            ]

    def settings_for(self, uri: str) -> S3Settings:
        with calling(f"reach {uri}"):
            if (credentials := self.session.get_credentials()) is None:
                raise NoCredentialsError
            try:
                reply: Any = self._s3.head_bucket(Bucket=self._place_of(uri)[0])
            except ClientError as refusal:  # which names the region too
                reply = refusal.response
            keys, own = credentials.get_frozen_credentials(), self._s3.meta
        region = reply.get("ResponseMetadata", {}).get("HTTPHeaders", {}).get("x-amz-bucket-region")
        endpoint = None if own.endpoint_url.endswith(".amazonaws.com") else own.endpoint_url
        return S3Settings(region or own.region_name, endpoint, keys.access_key, keys.secret_key, keys.token)

    def names_in(self, folder: str) -> list[str]:
        """The first thousand. A folder above ours may be closed to us, and is then taken for empty."""
        with suppress(CannotVerify), calling(f"list {folder}"):
            bucket, prefix = self._place_of(folder)
            page = self._s3.list_objects_v2(Bucket=bucket, Prefix=prefix, Delimiter="/")
            return [found["Key"].removeprefix(prefix) for found in page.get("Contents", ())]
        return []

    def read(self, uri: str, byte_range: str | None = None) -> bytes:
        bucket, key = self._place_of(uri)
        arguments: Json = {"Range": f"bytes={byte_range}"} if byte_range else {}
        with calling(f"read {uri}"):
            return self._s3.get_object(Bucket=bucket, Key=key, **arguments)["Body"].read()

    def part_of(self, file: StoredFile, size: int) -> bytes:
        with self._body(file, f"-{min(-size, file.size)}" if size < 0 else f"0-{min(size, file.size) - 1}") as body:
            return bytes(body.read())

    def stream(self, file: StoredFile, size: int | None = None) -> AbstractContextManager[Any]:
        return self._body(file, f"0-{size - 1}" if size and size < file.size else None)

    def download(self, file: StoredFile, path: Path) -> None:
        with self._body(file, None) as body, path.open("wb") as output:
            output.writelines(body.iter_chunks(1 << 20))

    @contextmanager
    def _body(self, file: StoredFile, byte_range: str | None) -> Iterator[Any]:
        """The listing names the snapshot, so it must be that version which is read."""
        bucket, key = self._place_of(file.uri)
        arguments: Json = {"Range": f"bytes={byte_range}"} if byte_range else {}
        with calling(f"read {file.uri}"):
            reply = self._s3.get_object(Bucket=bucket, Key=key, IfMatch=file.etag, **arguments)
            with closing(reply["Body"]) as body:
                yield body

    def _place_of(self, uri: str) -> tuple[str, str]:
        """A table that a team may check can be pointed anywhere, and so can each of its partitions."""
        bucket, key = split_uri(uri)
        if bucket in self._forbidden_buckets:
            raise CannotVerify(f"{uri} belongs to the stack itself, and no contract may read it")
        return bucket, key
