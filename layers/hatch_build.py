"""The wheel's build hook: adds the standards' schemas, and the files that `lakepact local` reads."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).parent
BUNDLED = ["template.yaml", "functions", "dashboard", "examples"]


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        runpy.run_path(str(HERE / "standards.py"))["fetch_standards"]()
        if version != "editable":
            build_data["force_include"].update({name: f"lakepact/local/bundled/{name}" for name in BUNDLED})
