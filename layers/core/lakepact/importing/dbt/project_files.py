"""Read a dbt project from its files, without dbt. Jinja is never run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lakepact.documents.node import Node
from lakepact.errors import Diagnostic, Refused
from lakepact.formats import Json
from lakepact.importing.dbt.configs import by_path, in_sql, merged
from lakepact.importing.dbt.resources import DbtTest, Name, Project, Resource, as_list, as_map, has_jinja
from lakepact.importing.dbt.variables import filled_in, with_variables
from lakepact.importing.dbt.yaml_tests import tests_of
from lakepact.importing.dbt.yaml_values import list_at, map_at, named_at, value_of
from lakepact.importing.reading import read_text, read_yaml, refusing
from lakepact.importing.tables import Place
from lakepact.model.settings import is_timezone
from lakepact.storage.write_once import refused_if_unusable
from lakepact.words import near_miss

PROJECT_FILE = "dbt_project.yml"

_VARIABLES_FILE = "vars.yml"
_FOLDERS = {"models": "model-paths", "seeds": "seed-paths", "snapshots": "snapshot-paths", "tests": "test-paths"}
_FOLDERS |= {"macros": "macro-paths", "analyses": "analysis-paths", "docs": "docs-paths"}
_DEFINING = {"models": (".sql", ".py"), "seeds": (".csv",), "snapshots": ()}
_SECTIONS = (*_DEFINING, "sources")
_OUTSIDE_CONFIG = ("meta", "tags", "group", "freshness", "loaded_at_field", "loaded_at_query")  # as before dbt 1.10
_DOCS_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}", re.DOTALL)
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\((?:\s*['"]\w+['"]\s*,)?\s*['"](\w+)['"]\s*\)\s*-?\}\}""")
_TEST_MACRO = re.compile(r"\{%-?\s*(?:test\s+|macro\s+(?:\w+__)?test_)(\w+)")
_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s+(\w+)")


def read_project(path: Path, database: str | None, variables: Json) -> Project:
    """`path` is the project's folder, or a single file of properties. `variables` win over the project's own."""
    return _Reader(path, database, variables).read()


class _Reader:
    def __init__(self, path: Path, database: str | None, variables: Json) -> None:
        self._database, self._project = database, Project("dbt", is_on_athena=database is not None)
        self._variables: Json = {}
        if (path / _VARIABLES_FILE).is_file():
            self._variables = as_map(value_of(self._yaml(path / _VARIABLES_FILE).get("vars")))
        self._variables |= variables  # dbt_project.yml cannot use those that it sets itself
        self._settings = self._yaml(path / PROJECT_FILE) if path.is_dir() else Node({})
        self._project.name = self._settings.get("name").text or "dbt"
        stated = as_map(value_of(self._settings.get("vars"))) | self._variables
        self._variables = stated | as_map(stated.get(self._project.name)) | variables
        zone = str(self._variables.get("dbt_date:time_zone"))
        self._project.time_zone = zone if is_timezone(zone) else "UTC"
        self._files: dict[Path, tuple[str, tuple[str, ...]]] = {}  # what each is among, and its folders there
        if not path.is_dir():
            self._files[path] = "models", ()
        elif not self._settings.get("name").text:
            with refusing(path / PROJECT_FILE):
                raise Refused(self._settings.remark("a dbt project needs a `name`"))
        for kind, key in _FOLDERS.items() if path.is_dir() else ():
            for folder in (path / str(name) for name in as_list(value_of(self._settings.get(key))) or [kind]):
                with refused_if_unusable(folder, "read"):
                    files = sorted(file for file in folder.rglob("[!.]*") if file.is_file())
                self._files = {file: (kind, file.relative_to(folder).parent.parts) for file in files} | self._files
        self._files = dict(sorted(self._files.items()))
        texts = (read_text(file) for file in self._files if file.suffix == ".md")
        self._docs = {name: text.strip() for whole in texts for name, text in _DOCS_BLOCK.findall(whole)}
        self._undescribed: dict[str, tuple[str, Path, Json]] = {}  # by name: its kind, its file and its config

    def read(self) -> Project:
        for file, (kind, folders) in self._files.items():
            self._read_code(file, kind, folders)
        for file in [
            file for file in self._files if file.suffix.lower() in (".yml", ".yaml") or not self._settings.value
        ]:
            root = self._yaml(file)
            with refusing(file):
                self._read_properties(self._with_docs(root), file)
        for name, (kind, file, own) in self._undescribed.items():
            config = merged(self._inherited(kind, file, name), own)
            self._add_model(Resource(Name(None, name), Place(str(file)), Node({}), [], config, name))
        return self._project

    def _yaml(self, file: Path) -> Node:
        repeats: list[Diagnostic] = []
        root = read_yaml(file, repeats)
        self._project.warnings += [
            (Place(str(file), r.line), f"{r.message}; as in dbt, the last counts") for r in repeats
        ]
        if not isinstance(root.value, dict):
            with refusing(file):
                raise Refused(root.remark("dbt's YAML must be a map, with keys such as `models` and `sources`"))
        return with_variables(root, self._variables)

    def _config_in(self, code: str) -> Json:
        return {key: filled_in(value, self._variables) for key, value in in_sql(code).items()}

    def _with_docs(self, node: Node) -> Node:
        for key, member in node.members.items():
            if key == "description" and has_jinja(member.value):
                text = _DOC_CALL.sub(lambda found: self._docs.get(found[1], found[0]), member.text)
                node.members[key] = replace(member, value=text, spelling=None)
        for child in [*node.members.values(), *node.items]:
            self._with_docs(child)
        return node

    def _inherited(self, section: str, file: Path, *names: str) -> Json:
        settings = self._settings.first_of("data_tests", "tests") if section == "tests" else self._settings.get(section)
        return by_path(settings, [self._project.name, *self._files[file][1], *names])

    def _read_code(self, file: Path, kind: str, folders: tuple[str, ...]) -> None:
        text = read_text(file) if file.suffix == ".sql" else ""
        if file.suffix in _DEFINING.get(kind, ()):
            self._undescribed[file.stem] = kind, file, self._config_in(text)
        elif kind == "snapshots":
            self._undescribed |= {name: (kind, file, {}) for name in _SNAPSHOT.findall(text)}
        elif kind == "macros" or (kind, folders[:1]) == ("tests", ("generic",)):
            self._project.own_tests.update(_TEST_MACRO.findall(text))
        elif kind == "tests" and text.strip() and folders[:1] != ("fixtures",):
            config = merged(self._inherited("tests", file, file.stem), self._config_in(text))
            code = {"sql": str(filled_in(text, self._variables))}
            test = DbtTest(file.stem, "singular", Place(str(file), 1), code, config, is_named=True)
            self._project.singular_tests.append(test)

    def _read_properties(self, root: Node, file: Path) -> None:
        for key in root.members.keys() - {*_SECTIONS}:
            if near := near_miss(key, _SECTIONS, 0.85):
                raise Refused(root.get(key).remark(f"dbt does not read `{key}`; did you mean `{near}`?"))
        self._project.groups |= {group.get("name").text: map_at(group, "owner") for group in named_at(root, "groups")}
        for entry in named_at(root, "unit_tests"):
            self._project.note_unit_test(entry.get("name").text, Place(str(file), entry.line))
        for entry in named_at(root, "data_tests"):
            for test in (test for test in self._project.singular_tests if test.name == entry.get("name").text):
                test.config, test.description = (
                    merged(map_at(entry, "config"), test.config),
                    entry.get("description").text,
                )
        for kind in _DEFINING:
            for entry in named_at(root, kind):
                for resource, own in self._versions(kind, entry, file):
                    self._add_model(self._with_tests(resource, own, file))
        for source in named_at(root, "sources"):
            for table in named_at(source, "tables"):
                self._project.resources.append(self._with_tests(self._source_table(source, table, file), table, file))

    def _with_tests(self, resource: Resource, own: Node, file: Path) -> Resource:
        resource.tests += tests_of(resource, own, lambda name: self._inherited("tests", file, name))
        return resource

    def _versions(self, kind: str, entry: Node, file: Path) -> Iterator[tuple[Resource, Node]]:
        """Each with the entry that holds the tests of its whole table."""
        name, versions = entry.get("name").text, list_at(entry, "versions")
        if nameless := next((version for version in versions if not version.get("v").text), None):
            raise Refused(nameless.remark("each entry of `versions` needs a `v`"))
        newest = max(
            (version.get("v") for version in versions), key=lambda v: (v.number or 0, v.text), default=Node(None)
        )
        for version in versions or [Node({})]:
            number = version.get("v").text or None
            is_latest = number in (None, entry.get("latest_version").text or newest.text)
            stems = [version.get("defined_in").text, f"{name}_v{number}", name if is_latest else ""]
            code = next(filter(None, (self._undescribed.pop(stem, None) for stem in stems)), (kind, file, {}))
            config = merged(self._inherited(kind, code[1], name), _config_of(entry), _config_of(version), code[2])
            properties = replace(entry, value=entry.members | version.members)
            place, columns = Place(str(file), entry.line), _columns_of(entry, version)
            resource = Resource(Name(None, name, number), place, properties, columns, config, name, is_latest=is_latest)
            yield resource, version if version.members.keys() & {"tests", "data_tests"} else entry

    def _add_model(self, resource: Resource) -> None:
        resource.identifier = self._literal(resource, resource.config.get("alias")) or resource.versioned_name
        if self._database:
            custom = self._literal(resource, resource.config.get("schema"))
            resource.schema = f"{self._database}_{custom}" if custom else self._database
        self._project.resources.append(resource)

    def _source_table(self, source: Node, table: Node, file: Path) -> Resource:
        name = Name(source.get("name").text, table.get("name").text)
        inherited, own = self._inherited("sources", file, name.source or "", name.name), _config_of(table)
        config = merged(inherited, _config_of(source), own)
        if own.get("loaded_at_field"):
            config.pop("loaded_at_query", None)
        resource = Resource(name, Place(str(file), table.line), table, named_at(table, "columns"), config, name.name)
        resource.identifier = self._literal(resource, table.get("identifier").text) or name.name
        resource.schema = self._literal(resource, source.get("schema").text) or name.source
        return resource

    def _literal(self, resource: Resource, value: object) -> str | None:
        if has_jinja(value):
            note = (
                f"Jinja computes where {resource.name.name} is, so its table is a guess; manifest.json has the real one"
            )
            self._project.warnings.append((resource.place, note))
        return str(value) if value and not has_jinja(value) else None


def _config_of(entry: Node) -> Json:
    return merged(
        {key: value_of(entry.get(key)) for key in _OUTSIDE_CONFIG if key in entry.members}, map_at(entry, "config")
    )


def _columns_of(entry: Node, version: Node) -> list[Node]:
    """A version has its model's columns, less those that it leaves out or describes again."""
    listed = list_at(version, "columns")
    choice = next((column for column in listed if column.members.keys() & {"include", "exclude"}), Node({}))
    own = named_at(
        replace(version, value={"columns": Node([item for item in listed if item is not choice])}), "columns"
    )
    included = [item.text for item in choice.get("include").items]
    left_out = {*(item.text for item in choice.get("exclude").items), *(column.get("name").text for column in own)}
    names = ((column.get("name").text, column) for column in named_at(entry, "columns"))
    return [column for name, column in names if name not in left_out and (name in included or not included)] + own
