import gc
import os
import shutil
import time
from contextlib import nullcontext

import pytest

from lakepact.local.trino import why_trino_is_missing
from tests.sources.glue.tables import UsersLake
from tests.support.engines import SCRATCH, OnDuckDb, OnTrino
from tests.support.flights import write_flights

SLOW_FIXTURES = {"cloud", "browser", "postgres_server"}

# moto and botocore hold millions of objects, which the collector would walk again and again.
gc.set_threshold(200_000, 20, 50)

# Whatever a test forgets, it cannot reach an account: port 9 discards.
for name in [name for name in os.environ if name.startswith(("AWS_", "LAKEPACT_SCRATCH", "PG", "TRINO_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    PGPASSFILE=f"{os.devnull}/none",
    SAM_CLI_TELEMETRY="0",
    UV_PYTHON_DOWNLOADS="never",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        # All that need Trino go to one process, so only one is started; and a file's tests share their fixtures.
        needs_trino = "athena" in item.fixturenames or item.get_closest_marker("trino")
        item.add_marker(pytest.mark.xdist_group("trino" if needs_trino else item.path.stem))


def pytest_make_parametrize_id(val, argname):
    """Every process must give a test the same name, and gzip's bytes hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {report.longrepr[2]}"
    return report


def pytest_terminal_summary(terminalreporter):
    skipped = {}
    for report in terminalreporter.stats.get("skipped", ()):
        skipped.setdefault(report.longrepr[2].removeprefix("Skipped: "), []).append(report.nodeid.partition("::")[0])
    for reason, files in skipped.items():
        terminalreporter.section(f"{len(files)} TESTS WERE SKIPPED", sep="!", yellow=True, bold=True)
        terminalreporter.line(f"{reason}\nThey are in: {', '.join(sorted(set(files)))}")


@pytest.fixture(scope="session", autouse=True)
def _cache_apart_from_the_users(tmp_path_factory):
    os.environ["LAKEPACT_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def cloud():
    """One moto for each process of the run."""
    from lakepact.local.cloud import local_cloud  # moto takes seconds to import, and most tests need none

    with local_cloud(with_trino=False) as running:
        yield running


@pytest.fixture(scope="session")
def athena(cloud):
    from lakepact.local.cloud import local_athena

    if reason := why_trino_is_missing():
        pytest.skip(reason)
    with nullcontext(cloud.athena) if cloud.athena else local_athena(cloud.url) as front:
        yield front


@pytest.fixture(scope="session")
def postgres_server():
    from tests.support.postgres_server import programs, running_postgres

    if programs() is None:
        pytest.skip("PostgreSQL is not installed. Install it: apt-get install postgresql, or your system's equivalent.")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, tmp_path, monkeypatch):
    """A schema of its own, on a server that the user has named."""
    from tests.support.postgres import InPostgres

    for name, value in postgres_server.environment.items():
        monkeypatch.setenv(name, value)
    return InPostgres(tmp_path, postgres_server)


@pytest.fixture
def on_duckdb(tmp_path):
    return OnDuckDb(tmp_path)


@pytest.fixture
def on_trino(athena, tmp_path):
    return OnTrino(tmp_path)


@pytest.fixture(params=["duckdb", pytest.param("trino", marks=[pytest.mark.slow, pytest.mark.trino])])
def engine(request):
    """Runs the test on each engine."""
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def lake(athena, tmp_path):
    return UsersLake(tmp_path)


@pytest.fixture(params=["athena", "duckdb"])
def reader(request, lake):
    """Runs the test with a scratch database, and without one, which makes DuckDB download text and paths."""
    lake.scratch_database = SCRATCH if request.param == "athena" else None
    return request.param


@pytest.fixture(scope="session")
def flights(tmp_path_factory):
    return write_flights(tmp_path_factory.mktemp("flights"))


@pytest.fixture
def far_from_utc():
    """A result that depends on the machine's zone shows."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def stack(request):
    """A stack of its own, whose checks run on DuckDB. It is in memory, unless the test is marked `on_moto`."""
    from tests.support.memory_stack import MemoryStack
    from tests.support.stacks import MotoStack

    return MotoStack(request.getfixturevalue("cloud")) if hasattr(request, "param") else MemoryStack()


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("Chromium is not on PATH. Install it: apt-get install chromium, or your system's equivalent.")
    from playwright.sync_api import sync_playwright

    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def page(browser):
    opened, errors = browser.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.close()
    assert errors == []
