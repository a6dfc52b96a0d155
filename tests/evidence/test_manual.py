"""The manual's pages on products, profiles and bundles say what the commands do."""

import shlex
from pathlib import Path

import pytest

from tests.support.commands import lakepact
from tests.support.documents import contract, write
from tests.support.manual import assert_prints_what_it_shows, blocks


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("orders", "exchange-rates", "rate-audit"):
        content = contract(name)
        content["schema"][0]["name"] = name
        write(Path(f"contracts/shop/{name}.yaml"), content)
    Path("orders.csv").write_text("id\n1\n")


def test_impact_prints_what_is_shown():
    Path("contracts/finance").mkdir()
    Path("contracts/finance/revenue.odps.yaml").write_text(blocks("products", "yaml")[0])
    assert_prints_what_it_shows("products")


@pytest.mark.parametrize("page", ["evidence", "profiles"])
def test_the_commands_run(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        command, _, saved = line.partition(" > ")
        done = lakepact(*shlex.split(command)[1:])
        assert done.exit_code == 0, done.output
        Path(saved or "printed").write_text(done.stdout)
