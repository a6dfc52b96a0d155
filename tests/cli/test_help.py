"""Commands are imported only when they run."""

import subprocess
import sys

import pytest

from lakepact.cli.main import COMMANDS
from tests.support.commands import lakepact


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_listed_and_has_its_own_help(name):
    assert COMMANDS[name] in lakepact("--help").stdout
    done = lakepact(name, "--help")
    assert (done.exit_code, done.stdout.count("\n  --") > 1 or "Commands:" in done.stdout) == (0, True)


def test_a_mistyped_command_gets_a_suggestion():
    done = lakepact("chek")
    assert (done.exit_code, "Did you mean 'check'" in done.output) == (2, True)


def test_check_starts_without_the_slow_libraries():
    slow = {"boto3", "openlineage", "pyathena", "rich.console", "sqlglot"}
    script = f"import sys; from lakepact.cli import main; main.load_command('check'); print({slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
