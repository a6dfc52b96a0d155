"""Check the same contract and data on DuckDB, or through pyathena on Trino."""

import uuid
from contextlib import suppress

import boto3
import openpyxl

from lakepact.api import as_of_time
from lakepact.engines.duckdb.connection import connect
from lakepact.engines.engine import AthenaOptions
from lakepact.local.lake_folder import LakeMirror
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, LocalFiles
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from tests.support.contracts import AS_OF, Results, compiled

SCRATCH = "scratch"


def write_parquet(path, query):
    path.parent.mkdir(parents=True, exist_ok=True)
    with connect() as connection:
        connection.sql(query).write_parquet(str(path))
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def run(text, targets=None, as_of=AS_OF, athena=None, **compile_context):
    contract = compiled(text, **compile_context)
    by_object = {suite.object: targets[suite.name] for suite in contract.suites if suite.name in (targets or {})}
    with Sources(athena or AthenaOptions()) as sources:
        run_context = RunContext(sources, as_of_time(as_of), is_replay=as_of is not None, targets=by_object)
        return Results(check_contract(contract, run_context))


class OnDuckDb:
    name = "duckdb"

    def __init__(self, folder):
        self.folder = folder

    def check(self, text, as_of=AS_OF, **data):
        """Each object's data is a DuckDB query, saved as Parquet; or a file's name and its text or bytes; or a path."""
        return run(text, {name: LocalFiles((str(self.save(name, source)),)) for name, source in data.items()}, as_of)

    def save(self, name, source):
        folder = self.folder / uuid.uuid4().hex[:8]
        if isinstance(source, str):
            return write_parquet(folder / f"{name}.parquet", source)
        if not isinstance(source, tuple):
            return source
        file_name, content = source
        folder.mkdir()
        (folder / file_name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / file_name


class OnTrino(OnDuckDb):
    name = "athena"

    def __init__(self, folder):
        super().__init__(folder)
        self.database = f"db_{uuid.uuid4().hex[:8]}"
        self.mirror, self.glue, self.s3 = LakeMirror(), boto3.client("glue"), boto3.client("s3")
        for database in (self.database, SCRATCH):
            with suppress(self.glue.exceptions.AlreadyExistsException):
                self.glue.create_database(DatabaseInput={"Name": database})

    def check(self, text, as_of=AS_OF, where=None, **data):
        """An object with no data is looked for on the contract's own server."""
        targets = {name: self.load(name, source) for name, source in data.items()}
        return run(text, targets, as_of, AthenaOptions(scratch_database=SCRATCH), where=where)

    def load(self, name, source):
        self.mirror.load(self.database, name, self.save(name, source))
        return CatalogTable(GLUE_CATALOG, self.database, name, Access())
