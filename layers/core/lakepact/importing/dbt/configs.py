"""A resource's config: what dbt_project.yml, its YAML and its SQL each set, the nearest winning."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

from lakepact.documents.node import Node
from lakepact.formats import Json
from lakepact.importing.dbt.resources import as_list, as_map
from lakepact.importing.dbt.yaml_values import value_of

CONFIG_CALL = re.compile(r"\{\{-?\s*(config\s*\(.*?\))\s*-?\}\}", re.DOTALL)

_MAPS = ("meta", "contract", "freshness")  # any other map without a plus before its key is a folder


def merged(*configs: Json) -> Json:
    """Later ones win. Tags add up, and maps are merged, but a null turns off all that was set before it."""
    result: Json = {}
    for config in configs:
        for key, value in config.items():
            if key == "tags":
                result[key] = [*result.get(key, []), *as_list(value)]
            else:
                result[key] = as_map(result.get(key)) | value if key in _MAPS and isinstance(value, dict) else value
    return result


def by_path(section: Node, path: Sequence[str]) -> Json:
    """What a section of dbt_project.yml sets along a path: the project's name, folders, and the resource's name."""
    levels = [section]
    for step in path:
        levels.append(levels[-1].get(step))
    return merged(
        *(
            {key.removeprefix("+").strip(): value_of(node)}
            for level in levels
            for key, node in level.members.items()
            if key.startswith("+") or key in _MAPS or not (node.members or node.value is None)
        )
    )


def in_sql(text: str) -> Json:
    """The arguments of config() that are literals. Any other stays as Jinja, which nothing runs."""
    config: Json = {}
    for found in CONFIG_CALL.finditer(re.sub(r"\{#.*?#\}", "", text, flags=re.DOTALL)):
        try:
            call = ast.parse(found[1], mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            config["unreadable"] = True
            continue
        if isinstance(call, ast.Call):
            for argument in call.args:
                config |= as_map(literal_of(argument))
            config |= {keyword.arg: literal_of(keyword.value) for keyword in call.keywords if keyword.arg}
    return config


def literal_of(node: ast.expr) -> object:
    """What is not a literal comes back as Jinja."""
    if isinstance(node, ast.Dict):
        return {
            str(literal_of(key)): literal_of(value) for key, value in zip(node.keys, node.values, strict=True) if key
        }
    if isinstance(node, ast.List | ast.Tuple):
        return [*map(literal_of, node.elts)]
    with suppress(KeyError):
        return {"true": True, "false": False, "none": None}[node.id if isinstance(node, ast.Name) else ""]
    is_plain = isinstance(node, ast.Constant) and isinstance(node.value, str | int | float | None)
    return ast.literal_eval(node) if is_plain else f"{{{{ {ast.unparse(node)} }}}}"
