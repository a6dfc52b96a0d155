import json
import os
import re
import signal
import subprocess
import time
import urllib.request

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
    assert states == {"oil-production": "critical", "orders": "fail", "stock": "warn", "customers": "pass"}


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


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["nowhere", "--once"], "has no contracts/ folder"), (["--out", "site"], "needs --once")]
)
def test_a_wrong_call_is_refused(arguments, cause):
    done = lakepact("local", *arguments)
    assert done.exit_code == 2
    assert cause in done.output


def test_a_site_is_not_written_among_other_files(stack, tmp_path):
    (tmp_path / "index.html").write_text("someone's own page")
    with pytest.raises(Refused, match="is not a Lakepact site"):
        write_site(stack.stores.published, tmp_path)
    assert (tmp_path / "index.html").read_text() == "someone's own page"
