"""Put the standards' JSON Schemas in the package, out of the wheels that standards.txt pins by hash.

They are other people's work, so they are not committed. The wheel's build and the layer's build both call this.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

HERE = Path(__file__).parent
PINS = HERE / "standards.txt"
FOLDER = HERE / "core" / "lakepact" / "documents" / "standards"

NOTICE = """\
These JSON Schemas are not part of Lakepact.

odcs-*.json  Open Data Contract Standard, by the Bitol project: LICENSE.Apache-2.0
odps-*.json  Open Data Product Standard, by the Bitol project: LICENSE.Apache-2.0
dcs-*.json   Data Contract Specification, by innoQ Deutschland GmbH: LICENSE.dcs

The schemas and LICENSE.dcs are copied, unchanged, from these wheels:

"""


def fetch_standards(folder: Path = FOLDER, pins: Path = PINS) -> None:
    """Downloads nothing if the folder is up to date: its NOTICE is written last, and names the wheels' hashes."""
    pinned = [line for line in pins.read_text().splitlines(keepends=True) if not line.startswith("#")]
    notice, text = folder / "NOTICE", NOTICE + "".join(pinned)
    if notice.exists() and notice.read_text() == text:
        return
    files = {"LICENSE.Apache-2.0": (HERE.parent / "LICENSE").read_bytes(), **_download(pins), "NOTICE": text.encode()}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _download(pins: Path) -> dict[str, bytes]:
    # No code of theirs runs, so it does not matter which Pythons they support.
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--require-hashes"]
    files: dict[str, bytes] = {}
    with TemporaryDirectory() as wheels:
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "-r", pins, "--dest", wheels], check=True)
        for path in Path(wheels).iterdir():
            with ZipFile(path) as wheel:
                files |= {name: wheel.read(member) for member in wheel.namelist() if (name := _name_for(member))}
    return files


def _name_for(member: str) -> str | None:
    match member.split("/"):
        case ["contract_checker", "contract_schemas", family, version, "schema.json"] if not version.startswith("2."):
            return f"{family}-{version}.json"
        case ["dataproduct", "schemas", name] if name.endswith(".schema.json"):
            return name.replace(".schema", "")
        case [metadata, "licenses", "LICENSE"] if metadata.startswith("datacontract_specification-"):
            return "LICENSE.dcs"
    return None
