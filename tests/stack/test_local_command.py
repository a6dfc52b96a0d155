import json
import os
import re
import signal
import sqlite3
import subprocess
import time
import urllib.request
from contextlib import closing

import pytest
from werkzeug import Response

from lakepact.errors import Refused
from lakepact.local.serving import serving
from lakepact.local.site import write_site
from tests.support.commands import command_line, lakepact, lakepact_process
from tests.support.contracts import contract_text, settings

pytestmark = pytest.mark.slow

SERVERS = [{"server": "lake", "type": "athena", "schema": "shop"}]


def test_the_example_runs_and_uses_none_of_the_users_own_aws(tmp_path):
    calls = []

    def the_users_account(environ, start_response):
        calls.append(environ["PATH_INFO"])
        return Response(status=500)(environ, start_response)

    with serving(the_users_account) as elsewhere:
        (tmp_path / "config").write_text(f"[profile work]\nregion = eu-north-1\nendpoint_url = {elsewhere}\n")
        theirs = {"AWS_PROFILE": "work", "AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_ENDPOINT_URL_S3": elsewhere}
        done = lakepact_process("local", "--once", "--out", tmp_path / "site", env=os.environ | theirs)
    index = json.loads((tmp_path / "site" / "data" / "index.json").read_text())
    states = {contract["id"]: contract["state"] for contract in index["contracts"]}
    assert (done.exit_code, calls) == (0, [])
    assert states == {
        "oil-production": "critical",
        "orders": "fail",
        "stock": "warn",
        "customers": "pass",
        "payments": "warn",
    }
    payments = json.loads((tmp_path / "site" / "data" / "contracts" / "finance" / "payments.json").read_text())
    (broken,) = [clause for clause in payments["clauses"] if clause["state"] == "warn"]
    assert (broken["id"], "about 100 times the usual" in broken["reason"]) == ("payments:watch", True)


def test_saving_a_file_acts_as_an_upload(tmp_path):
    contract, table = tmp_path / "contracts" / "sales" / "t.yaml", tmp_path / "lake" / "shop" / "t" / "t.csv"
    for file, text in {contract: contract_text("[{name: id}]", servers=SERVERS), table: 'id\n1\n""\n'}.items():
        file.parent.mkdir(parents=True)
        file.write_text(text)
    with subprocess.Popen(command_line("local", tmp_path, "--port", 0), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))

            def reaches(wanted, read=lambda index: [contract["state"] for contract in index["contracts"]]):
                for _ in range(600):
                    with urllib.request.urlopen(f"{address}data/index.json") as reply:
                        if read(json.load(reply)) == wanted:
                            return True
                    time.sleep(0.2)
                return False

            assert reaches(["pass"])
            yearly = settings(schedule="@yearly")
            contract.write_text(contract_text("[{name: id, required: true}]", servers=SERVERS, customProperties=yearly))
            assert reaches(["fail"])
            table.write_text("id\n1\n")
            assert reaches(["pass"])
            contract.write_text("schema: [")
            assert reaches(1, lambda index: len(index["refusals"]))
            contract.unlink()
            assert reaches([])
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def test_alerts_are_printed_and_written_and_a_restart_repeats_nothing(tmp_path):
    files = {
        "contracts/sales/t.yaml": contract_text("[{name: id, required: true}]", servers=SERVERS),
        "contracts/sales/feed.yaml": contract_text("[{name: id, logicalType: integer}]", id="feed"),
        "contracts/sales/gone.yaml": contract_text("[{name: id}]", id="gone"),
        "deliveries/sales/feed/t/1.csv": "id\nx\n",
        "lake/shop/t/t.csv": 'id\n1\n""\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    options = ["--once", "--alerts", tmp_path / "alerts.jsonl", "--state", tmp_path / "state"]
    assert "ALERT       page sales: case: t.id:required (fail)" in lakepact_process("local", tmp_path, *options).stdout

    (tmp_path / "contracts/sales/gone.yaml").unlink()
    (tmp_path / "lake/shop/t/t.csv").write_text("id\n1\n")
    assert lakepact_process("local", tmp_path, *options, "--out", tmp_path / "site").exit_code == 0
    assert [json.loads(line)["Subject"] for line in (tmp_path / "alerts.jsonl").read_text().splitlines()] == [
        "case: t.id:required (fail)",
        "feed: t had a delivery blocked (fail)",
        "case: t.id:required (resolved)",
    ]
    data = tmp_path / "site" / "data"
    assert [entry["id"] for entry in json.loads((data / "index.json").read_text())["contracts"]] == ["case", "feed"]
    assert json.loads((data / "history/sales/case/t.json").read_text())["runs"]["states"] == "fp"
    assert len(json.loads((data / "contracts/sales/feed.json").read_text())["deliveries"]) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere", "--once"], "has no contracts/ folder"),
        (["--out", "site"], "needs --once"),
        (["--once", "--alerts", "nowhere/alerts.jsonl"], "cannot be written"),
        (["--once", "--state", "damaged"], "not a database"),
        (["--once", "--state", "damaged/stack.sqlite"], "cannot hold the stack's state"),
        (["--once", "--state", "later"], "a later version of Lakepact"),
    ],
)
def test_a_wrong_call_is_refused(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("damaged", "later"):
        (tmp_path / folder).mkdir()
    (tmp_path / "damaged/stack.sqlite").write_text("someone's own notes, which are long enough to have a header")
    with closing(sqlite3.connect("later/stack.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    done = lakepact("local", *arguments)
    assert done.exit_code == 2
    assert cause in done.output


def test_a_site_is_not_written_among_other_files(stack, tmp_path):
    (tmp_path / "index.html").write_text("someone's own page")
    with pytest.raises(Refused, match="is not a Lakepact site"):
        write_site(stack.stores.published, tmp_path)
    assert (tmp_path / "index.html").read_text() == "someone's own page"
