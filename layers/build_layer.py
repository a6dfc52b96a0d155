"""Build a Lambda layer from wheels alone, so that it needs no Docker and no Arm machine."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from standards import fetch_standards

HERE = Path(__file__).parent
LAMBDA_PYTHON = "3.13"
# Amazon Linux 2023 has glibc 2.34.
LAMBDA_PLATFORMS = ["manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in range(17, 35))]


def pip_install(target: Path, *arguments: str) -> None:
    options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--target", str(target)]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *arguments], check=True)


def build(layer: str, output: Path, *, for_this_machine: bool) -> None:
    site = output / "python"
    lambda_options = ["--python-version", LAMBDA_PYTHON, *(f"--platform={name}" for name in LAMBDA_PLATFORMS)]
    pip_install(site, "-r", str(HERE / layer / "requirements.txt"), *([] if for_this_machine else lambda_options))
    shutil.rmtree(site / "bin", ignore_errors=True)
    if layer == "core":
        fetch_standards()
        left_out = shutil.ignore_patterns("cli", "local", "__pycache__")
        shutil.copytree(HERE / "core" / "lakepact", site / "lakepact", ignore=left_out)
    compile_bytecode(site, sys.executable if for_this_machine else f"python{LAMBDA_PYTHON}")


def compile_bytecode(site: Path, python: str) -> None:
    """Lambda cannot write bytecode into a layer, and a zip does not keep the times that it is usually checked by."""
    command = [python, "-m", "compileall", "-q", "-j", "0", "--invalidation-mode", "unchecked-hash", str(site)]
    if not shutil.which(python) or subprocess.run(command, check=False).returncode:
        print(f"warning: {python} did not compile the layer, so its functions will start slowly", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layer", choices=["core", "duckdb"])
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    build(given.layer, given.output, for_this_machine=os.environ.get("LAKEPACT_LAYER_FOR") == "this-machine")
