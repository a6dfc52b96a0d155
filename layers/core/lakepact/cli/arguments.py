"""Tell `OBJECT=PATH` from a path that holds an equals sign, as a partition's does."""

from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.runner.contract import objects_read_by
from lakepact.runner.data_arguments import DataArgument


def data_arguments(arguments: list[str], contract: Contract) -> list[DataArgument]:
    names = {each.name for each in objects_read_by(contract)}
    found: list[DataArgument] = []
    for argument in arguments:
        name, sign, path = argument.partition("=")
        is_named = sign and (name in names or not ("/" in name or Path(argument).exists()))
        found.append(
            (name, str(Path(path).expanduser()) if path.startswith("~") else path) if is_named else (None, argument)
        )
    return found
