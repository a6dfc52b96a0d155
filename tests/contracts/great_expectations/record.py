"""Write the verdicts of the real Great Expectations on cases.yaml, for each backend that is named.

In an environment of its own, with an empty PostgreSQL database:

    pip install 'great-expectations==1.25.*' 'pandas<3' psycopg2-binary sqlalchemy pyyaml
    POSTGRES_URL=postgresql+psycopg2://me@localhost/empty \\
        python tests/contracts/great_expectations/record.py pandas sqlite postgres
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import pandas
import sqlalchemy
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

HERE = Path(__file__).parent
PANDAS_TYPES = {"bigint": "int64", "double": "float64", "varchar": "object", "date": "object"}


def frame_batch(source, frame):
    definition = source.add_dataframe_asset("t").add_batch_definition_whole_dataframe("t")
    return definition.get_batch({"dataframe": frame})


def on_pandas(sources, columns, rows, _folder):
    frame = pandas.DataFrame(rows, columns=list(columns), dtype=object)
    for name, kind in columns.items():  # as read_parquet does, integers with a null become floats
        has_gaps = kind == "bigint" and frame[name].isna().any()
        frame[name] = frame[name].astype("float64" if has_gaps else PANDAS_TYPES[kind])
    return frame_batch(sources.add_pandas("data"), frame)


def create_table(url, columns, rows):
    types = {name: getattr(sqlalchemy, kind.upper().replace("DOUBLE", "FLOAT")) for name, kind in columns.items()}
    table = sqlalchemy.Table("t", sqlalchemy.MetaData(), *(sqlalchemy.Column(*pair) for pair in types.items()))
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        table.drop(connection, checkfirst=True)
        table.create(connection)
        for row in rows:
            connection.execute(table.insert().values(row))
    return url


def table_batch(source):
    return source.add_table_asset("t", table_name="t").add_batch_definition_whole_table("t").get_batch()


def on_sqlite(sources, columns, rows, folder):
    url = create_table(f"sqlite:///{folder}/data.db", columns, rows)
    return table_batch(sources.add_sqlite("data", connection_string=url))


def on_postgres(sources, columns, rows, _folder):
    url = create_table(os.environ["POSTGRES_URL"], columns, rows)
    return table_batch(sources.add_postgres("data", connection_string=url))


def verdict(batch, name, kwargs):
    """`none` if the library refuses the expectation, or fails to run it."""
    try:
        result = batch.validate(ExpectationConfiguration(f"expect_{name}", kwargs).to_domain_obj())
    except Exception:  # noqa: BLE001 - it raises many kinds
        return "none"
    has_raised = not result.result and result.exception_info and result.exception_info.get("raised_exception", True)
    return "none" if has_raised else "pass" if result.success else "fail"


def verdicts_of(open_batch, group):
    tables, columns = {"empty": [], **group["tables"]}, {}
    for title, rows in tables.items():
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = {"globally": False}
        with TemporaryDirectory() as folder:
            batch = open_batch(context.data_sources, group["columns"], rows, folder)
            columns[title] = " ".join(verdict(batch, *pair) for one in group["expectations"] for pair in one.items())
    return columns


if __name__ == "__main__":
    groups = yaml.safe_load((HERE / "cases.yaml").read_text("utf-8"))
    for backend in sys.argv[1:]:
        open_batch = {"pandas": on_pandas, "sqlite": on_sqlite, "postgres": on_postgres}[backend]
        found = yaml.safe_dump([verdicts_of(open_batch, group) for group in groups], sort_keys=False, width=1000)
        heading = f"# Written by record.py from Great Expectations {gx.__version__}: a verdict for each expectation.\n"
        (HERE / f"{backend}.yaml").write_text(heading + found, "utf-8")
