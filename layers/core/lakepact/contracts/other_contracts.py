"""The tables of other contracts that a contract's SQL reads. They are found as a relationship's target is."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lakepact.contracts.relationships import OtherContracts
from lakepact.contracts.sensitivity import pass_on_sensitivity
from lakepact.errors import CannotRun
from lakepact.model.fields import SchemaObject


@dataclass(frozen=True)
class OtherTables:
    own: Sequence[SchemaObject]
    others: OtherContracts

    def in_file(self, file: str) -> Sequence[SchemaObject]:
        """With all that their own contract hides marked as sensitive. Raises CannotRun if there is no such contract."""
        objects, folder = self.others(file), posixpath.dirname(file)
        pass_on_sensitivity(objects, lambda name: self.others(name if "://" in name else posixpath.join(folder, name)))
        for restricted in (other for other in objects if other.settings.texts("viewers")):
            for field in restricted.walk():  # this contract's viewers may not be among that object's
                field.is_sensitive = True
        return objects

    def related(self) -> Iterator[tuple[str, Sequence[SchemaObject]]]:
        """Each contract that a relationship leads to, by its file."""
        for file in related_files(self.own):
            with suppress(CannotRun):  # the relationship's own clause says why
                yield file, self.in_file(file)


def related_files(objects: Sequence[SchemaObject]) -> list[str]:
    nodes = [(owner or of).node for of in objects for owner in [None, *of.walk()]]
    targets = [item.get("to") for node in nodes for item in node.get("relationships").items]
    files = {column.text.rpartition("#")[0] for target in targets for column in target.items or [target]}
    return sorted(file for file in files if file and "://" not in file)
