"""Read SodaCL files into tables and their tests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from lakepact.contracts.other_tools.assertions import OBJECT, Assertion
from lakepact.contracts.other_tools.soda.checks import translate
from lakepact.contracts.other_tools.soda.sections import (
    ForEach,
    SodaCheck,
    read_check,
    read_sections,
    table_name,
    with_variables,
)
from lakepact.documents.node import Node
from lakepact.documents.writing import portable
from lakepact.errors import CannotRun, Refused
from lakepact.importing.queries import tables_in, with_tables_renamed
from lakepact.importing.reading import read_text, read_yaml, refusing
from lakepact.importing.tables import Import, Place, Table, Test
from lakepact.lint.collecting import files_under
from lakepact.words import listed


def read_soda(paths: Sequence[Path], variables: Mapping[str, str], database: str | None) -> Import:
    """A folder stands for the YAML files in it."""
    named = [file for path in paths for file in (files_under(path) if path.is_dir() else [path])]
    files = {file.resolve(): file for file in named if file in paths or file.suffix.lower() != ".json"}
    reader, sections = _Reader(database), {}
    for file in files.values():
        root = read_yaml(file)
        with refusing(file):
            sections[file] = read_sections(root, variables)
        reader.imported.warnings += [(Place(str(file), note.line), note.message) for note in sections[file].warnings]
        for name, columns in sections[file].column_options.items():
            for column, options in columns.items():
                reader.column_options[name].setdefault(column, {}).update(options)
    for file, found in sections.items():
        for check in found.checks:
            reader.add(check, file)
    for file, found in sections.items():
        for for_each in found.for_each:
            reader.add_for_each(for_each, file)
    if not (reader.imported.tables or reader.imported.homeless):
        raise Refused(f"there are no Soda checks in {listed(paths)}")
    return reader.imported


class _Reader:
    def __init__(self, database: str | None) -> None:
        self.imported, self._database = Import("soda"), database
        self.column_options: dict[str, dict[str, dict[str, Node]]] = defaultdict(dict)
        self._by_name: dict[str, Table] = {}

    def table(self, name: str, place: Place) -> Table:
        if name.lower() not in self._by_name:
            table = Table(name.rpartition(".")[2], name, place, set(), database=self._database)
            self._by_name[name.lower()] = self.imported.add(table, name)
        self._by_name[name.lower()].origins.add(Path(place.file).name)
        return self._by_name[name.lower()]

    def add(self, check: SodaCheck, file: Path) -> None:
        place, named = Place(str(file), check.node.line), check.options.get("name").text
        kind = re.split(r"[(<>=!]| (?:between|not|using|for|same)\b", check.line)[0].strip()
        test = Test(check.name, kind, named or kind, place, portable(check.node))
        test.description = check.name if not re.fullmatch(r"[\w-]+", check.name) and named else ""
        try:
            check = _with_sql_files(check, file)
        except Refused as why:
            check = replace(check, obstacle=str(why))
        name = check.table or next(_tables_of_queries(check), None)
        if name is None or "${" in name:
            test.reason = check.obstacle or (
                f"{name} needs a variable; set it with --var" if name else "it reads no table"
            )
            self.imported.homeless.append(test)
            return
        table = self.table(name, place)
        check = replace(check, column_options=self.column_options[name.lower()])
        with refusing(file):
            table.tests.append(test.translated(lambda: _Tables(self, table, place).assertions(check)))

    def add_for_each(self, for_each: ForEach, file: Path) -> None:
        """Soda asks the database which tables match a wildcard. Only those that the files name are known here."""

        def is_among(name: str, patterns: list[str]) -> bool:
            return any(fnmatchcase(name.lower(), table_name(pattern).lower().replace("%", "*")) for pattern in patterns)

        wildcards = [pattern for pattern in for_each.included if re.search("[%*]", pattern)]
        names = [table_name(name) for name in for_each.included if name not in wildcards]
        names += [table.physical_name for table in self._by_name.values() if is_among(table.physical_name, wildcards)]
        for check in for_each.checks:
            for name in {name.lower(): name for name in names if not is_among(name, for_each.excluded)}.values():
                with refusing(file):
                    self.add(replace(read_check(with_variables(check.node, {for_each.alias: name})), table=name), file)
            if wildcards:
                obstacle = f"other tables may match {listed(wildcards)}; list them by name under `datasets`"
                test = Test(check.name, "for each", "", Place(str(file), check.node.line), None, reason=obstacle)
                self.imported.homeless.append(test)


@dataclass(frozen=True)
class _Tables:
    """Each table that a check reads gets a contract, since only a contract's tables can be read."""

    reader: _Reader
    own: Table
    place: Place

    def name_in_sql(self, table: str) -> str:
        return self._named(table).name_in_sql_of(self.own)

    def query(self, text: str) -> str:
        return with_tables_renamed(
            text, lambda name: OBJECT if self._named(name) is self.own else self.name_in_sql(name)
        )

    def assertions(self, check: SodaCheck) -> list[Assertion]:
        return [
            replace(part, reference=part.reference._replace(table=self._named(part.reference.table).key))
            if part.reference
            else part
            for part in translate(check, self)
        ]

    def _named(self, name: str) -> Table:
        """A query may add the schema that a section's header leaves to the data source."""
        own = self.own.physical_name.lower()
        is_own = name.lower() == own or name.lower().endswith(f".{own}") or name.lower() == self.own.name.lower()
        return self.own if is_own else self.reader.table(name, self.place)


def _with_sql_files(check: SodaCheck, file: Path) -> SodaCheck:
    options = dict(check.options.members)
    for key in [key for key in options if key.endswith(" sql_file") and key != "failed rows sql_file"]:
        named = options.pop(key)
        options[key.removesuffix("sql_file") + "query"] = replace(
            named, value=read_text(file.parent / named.text), spelling=None
        )
    return replace(check, options=replace(check.options, value=options))


def _tables_of_queries(check: SodaCheck) -> Iterator[str]:
    for key, node in check.options.members.items():
        try:
            yield from (name for name, _ in tables_in(node.text)) if key.endswith("query") else ()
        except CannotRun:
            continue
