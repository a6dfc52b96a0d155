"""Find each object's data in one folder, by the object's name."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, Target, Unresolved
from lakepact.runner.contract import objects_read_by
from lakepact.storage.write_once import refused_if_unusable
from lakepact.words import did_you_mean, listed

_COMPRESSIONS = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz", ".snappy")
_NOT_DATA = (*(suffix for suffix in DOCUMENT_SUFFIXES if suffix != ".json"), ".odcs.json", ".md", ".sql", ".crc")


class DataFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise Refused(f"{folder} is not a folder; a folder of contracts takes one folder of data, on this machine")
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def targets_for(self, contract: Contract) -> dict[SchemaObject, Target]:
        """Nothing is read from a server, so a pass is about this folder."""
        return {of: self._target(of) for of in objects_read_by(contract)}

    def _target(self, of: SchemaObject) -> Target:
        physical = of.physical_name.lower()
        *database, table = physical.split(".")
        # A name with its database comes first, so that raw.orders and shop.orders can both be here.
        candidates = [self._listing(self._folder).get(physical, [])] if database else []
        for inner in self._listing(self._folder).get(database[-1], []) if database else []:
            candidates += [self._listing(inner).get(table, [])] if inner.is_dir() and database[-1] != table else []
        names = (table, of.name.lower()) if database else (of.name.lower(), table)
        candidates += [self._listing(self._folder).get(name, []) for name in names]
        found = next(filter(None, candidates), None) or self._spelt_as_in_a_draft.get(of.name.lower(), [])
        if len(found) > 1:
            entries = listed(path.name for path in found)
            return Unresolved(f"{self._folder} has several entries named {of.name} ({entries}); keep one of them")
        if found:
            return LocalFiles((str(found[0]),))
        near = did_you_mean(of.name, self._listing(self._folder), 0.8)
        return Unresolved(f"{self._folder} has no file or folder named {of.name}{near}")

    @cached_property
    def _spelt_as_in_a_draft(self) -> dict[str, list[Path]]:
        """`init` writes Order_Lines for `Order Lines.csv`, and keeps the ending where two files share a name."""
        found = defaultdict[str, dict[Path, None]](dict)
        for name, paths in self._listing(self._folder).items():
            for path in paths:
                for spelling in (name, path.name.lower()):
                    found[re.sub(r"[^\w-]+", "_", spelling).strip("_")][path] = None
        return {name: [*paths] for name, paths in found.items()}

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            with refused_if_unusable(folder, "read"):
                for path in sorted(folder.iterdir()):
                    if not path.name.startswith((".", "~$")) and not path.name.lower().endswith(_NOT_DATA):
                        for name in _names_of(path):
                            self._listings[folder][name].append(path)
        return self._listings[folder]


def _names_of(path: Path) -> set[str]:
    """Spark writes a folder named orders.parquet."""
    name = Path(path.name.lower())
    if path.is_dir():
        return {name.name, name.stem} if name.suffix in (".parquet", ".csv", ".json") else {name.name}
    name = Path(name.stem) if name.suffix in _COMPRESSIONS else name
    name = Path(name.stem)
    return {name.stem if name.suffix in _COMPRESSIONS else name.name}
