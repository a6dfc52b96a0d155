"""`doctor` tests the functions that checks are built from on the stack's own Athena."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from lakepact.aws.known_answers import KNOWN_ANSWERS
from lakepact.cli.local import local_application
from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.local.serving import serving
from lakepact.sources.glue import epoch_columns
from lakepact.sql import values
from tests.support.commands import lakepact
from tests.support.stacks import MotoStack


@pytest.fixture
def findings(cloud, athena, monkeypatch):
    stack = MotoStack(cloud, on_athena=True)
    monkeypatch.setattr("lakepact.aws.client.sleep", lambda _: stack.settle())

    def about_athena():
        found = lakepact("doctor", "--format", "json", "--stack", address).json["findings"]
        return [(finding["state"], finding["message"]) for finding in found if "Athena" in finding["subject"]]

    with serving(local_application(stack)) as address:
        yield about_athena


def test_trino_gives_every_known_answer_and_another_answer_is_named(findings, monkeypatch):
    assert findings() == [("pass", f"it gave {len(KNOWN_ANSWERS) + 2} known answers")]
    monkeypatch.setitem(KNOWN_ANSWERS, "7 / (n + 1)", "3.5")
    assert findings() == [("fail", "7 / (n + 1) gave '3', not '3.5'. Checks that use this may give wrong results")]
    monkeypatch.setitem(KNOWN_ANSWERS, "no_such(n)", "1")
    ((state, message),) = findings()
    assert state == "fail"
    assert "'no_such' not registered" in message


def test_every_function_in_the_sql_that_is_written_for_athena_has_a_known_answer():
    sources = [*Path(values.__file__).parent.glob("athena_*.py"), Path(epoch_columns.__file__)]
    trees = [ast.parse(text) for text in (inspect.getsource(TrinoDialect), *map(Path.read_text, sources))]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    templates = [call.args[0] for call in calls if getattr(call.func, "id", "") == "sql"]
    used = {name for template in templates for name in re.findall(r"\b([a-z_0-9]+)\(", getattr(template, "value", ""))}
    assert {"fail", "at_timezone"} <= used
    assert used - {*re.findall(r"(\w+)\(", " ".join(KNOWN_ANSWERS))} == set()
