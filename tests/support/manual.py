"""Read the manual's pages, and run what they show."""

import re
import shlex
from pathlib import Path

from tests.support.commands import lakepact
from tests.support.schemas import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def write_shown_files(name):
    """Into the current folder: each block that follows a line ending with a file's name."""
    for file, content in re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", page(name), re.DOTALL):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text(content)


def assert_prints_what_it_shows(name):
    examples = [block.split("\n", 1) for block in blocks(name, "console")]
    assert examples
    for command, shown in examples:
        assert lakepact(*shlex.split(command)[2:]).stdout == shown
