"""Run the command line."""

import json
import subprocess
import sys
from dataclasses import dataclass

from typer.testing import CliRunner

from lakepact.cli.main import app


@dataclass
class Done:
    exit_code: int
    stdout: str
    output: str

    @property
    def json(self):
        return json.loads(self.stdout)


def lakepact(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    return Done(result.exit_code, result.stdout, result.output)


def command_line(*arguments):
    return [sys.executable, "-c", "from lakepact.cli.main import main; main()", *map(str, arguments)]


def lakepact_process(*arguments, **options):
    """For `local`, which takes over moto and the environment of the process that it runs in."""
    done = subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=600, check=False, **options)
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return Done(done.returncode, done.stdout, done.stdout + done.stderr)
