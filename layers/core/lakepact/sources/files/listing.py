"""From files, folders and globs to the files themselves."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from lakepact.errors import CannotVerify
from lakepact.formats import hash_of
from lakepact.model.fields import SchemaObject
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.results.runs import Snapshot
from lakepact.words import did_you_mean, printable

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
WILDCARD = re.compile(r"[*?\[]")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how Python keeps the bytes of a name that it cannot decode
_NEVER_DATA = re.compile(
    r"_(SUCCESS|DONE|temporary|(common_|spark_)?metadata|delta_log|(started|committed)_.*)|__MACOSX|.*_\$folder\$"
    r"|\.(DS_Store|git|venv|hoodie|ipynb_checkpoints|(spark|hive)-staging.*)|(\._|~\$|\.~lock).*|.*\.(crc|swp|tmp)"
)

PartitionValues = dict[str, str | None]
# The folder in which each format lists a table's files, and the names in it that prove the format.
TABLE_LOGS = {
    "_delta_log": ("a Delta", re.compile(".+")),
    ".hoodie": ("a Hudi", re.compile(".+")),
    "metadata": ("an Iceberg", re.compile(r"(v\d+|\d+-.+)(\.gz)?\.metadata\.json(\.gz)?|snap-\d+-.+\.avro")),
}


@dataclass(frozen=True)
class DataFile:
    name: str  # as the user knows it
    path: Path
    arrived: datetime
    version: str  # changes when the content does
    partition: PartitionValues = field(default_factory=dict, hash=False)


def with_masked_names(files: Sequence[DataFile], of: SchemaObject) -> list[DataFile]:
    """Their versions keep the real names, so that renaming a folder still changes the snapshot."""
    keys = sensitive_keys([of])
    names = [masked_path(file.name, keys, file.partition) if keys else file.name for file in files]
    return [
        file if name == file.name else replace(file, name=name, version=f"{file.name}@{file.version}")
        for file, name in zip(files, names, strict=True)
    ]


@contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = str(error.filename or label)
        name += "/" * ("=" in Path(name).name)  # marks where a partition's value ends, for masking it
        raise CannotVerify(f"{name} cannot be read: {error.strerror or error}") from None


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def is_hidden(parts: Iterable[str]) -> bool:
    """Markers and work files: _SUCCESS, .part.crc, _temporary/, and the lock file of an open workbook."""
    return any((part.startswith(("_", ".", "~$")) and "=" not in part) or part.endswith("_$folder$") for part in parts)


def may_be_left_out(parts: Sequence[str]) -> bool:
    """Whether a file is hidden, and is not known to be a marker or a tool's work file."""
    return is_hidden(parts) and not any(_NEVER_DATA.fullmatch(part) for part in parts if is_hidden([part]))


def partition_of(folders: Iterable[str]) -> PartitionValues:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {unquote(key): None if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def listing_snapshot(versions: Iterable[tuple[str, str]]) -> Snapshot:
    return Snapshot("files", hash_of(repr(sorted(versions)).encode()))


def find_files(paths: Sequence[str], declared: set[str]) -> list[DataFile]:
    return find_all(paths, declared)[0]


def find_all(paths: Sequence[str], declared: set[str]) -> tuple[list[DataFile], list[DataFile]]:
    """The files to read, and those that are skipped though they may hold rows."""
    found: dict[Path, DataFile] = {}
    skipped: dict[Path, DataFile] = {}
    for written in paths:
        root, files, hidden = _expand(written)
        _refuse_tables(root, files)
        if not files:
            skipping = f"; {hidden[0]} is skipped, since a name starts with _ or ." if hidden else ""
            raise CannotVerify(f"{written} holds no data file{skipping}")
        # A key=value folder above what was named is a partition only if the contract knows the key.
        above = {key: value for key, value in partition_of(root.absolute().parts).items() if key.lower() in declared}
        for into, listed in ((found, files), (skipped, hidden)):
            for path in listed:
                into.setdefault(
                    path.resolve(), _data_file(path, above | partition_of(path.parent.relative_to(root).parts))
                )
    return list(found.values()), [file for path, file in skipped.items() if path not in found]


def _data_file(path: Path, partition: PartitionValues) -> DataFile:
    if _NOT_UTF8.search(str(path.absolute())):
        raise CannotVerify(f"the path {printable(str(path.absolute()))} is not UTF-8; rename it")
    if path.exists() and not path.is_file():
        raise CannotVerify(f"{path} is not a regular file; save it to one first, since it is read again")
    arrived = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return DataFile(str(path), path.absolute(), arrived, stamp_of(path), partition)


def local_names_in(folder: str) -> list[str]:
    try:
        return [entry.name for entry in Path(folder).iterdir()]
    except (OSError, ValueError):
        return []


def _refuse_tables(root: Path, files: Sequence[Path]) -> None:
    linked = {file.resolve().parent for file in files if file.is_symlink()}
    folders = {root, *linked, *(file.parent for file in files)}
    refuse_table_files([f"{folder.resolve().as_posix()}/" for folder in folders], local_names_in)


def _expand(written: str) -> tuple[Path, list[Path], list[Path]]:
    path = Path(written)
    if path.is_dir():
        root, files = path, sorted(_files_under(path))
    elif path.exists():
        return path.parent, [path], []
    elif WILDCARD.search(written):
        first_wild = next(index for index, part in enumerate(path.parts) if WILDCARD.search(part))
        matches = [Path(match) for match in glob.glob(written, recursive=True)]  # noqa: PTH207 - it may be absolute
        root = Path(*path.parts[:first_wild])
        files = sorted({file for match in matches for file in (_files_under(match) if match.is_dir() else [match])})
    else:
        siblings = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        siblings = [sibling for sibling in siblings if "=" not in sibling]  # a partition's value may be sensitive
        raise CannotVerify(f"there is no file or folder {written}{did_you_mean(path.name, siblings, 0.8)}")
    visible = [file for file in files if not is_hidden(file.relative_to(root).parts)]
    hidden = [file for file in files if may_be_left_out(file.relative_to(root).parts) and file.is_file()]
    return root, visible, [file for file in hidden if not _is_output(file.relative_to(root), root)]


def _is_output(file: Path, root: Path) -> bool:
    """A gate may keep its releases, or its quarantined rows, in a hidden folder inside the delivery."""
    hidden = (root / folder for folder in file.parents if is_hidden(folder.parts))
    return file.name == "rows.parquet" or any((folder / "latest.json").exists() for folder in hidden)


def _files_under(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error  # a folder that cannot be listed may hold rows

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=stop, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in seen]
        yield from (Path(parent, name) for name in names)


def refuse_table_files(paths: Iterable[str], names_in: Callable[[str], Iterable[str]]) -> None:
    """Raises CannotVerify if a path or S3 URI lies in a Delta, Iceberg or Hudi table. A folder's ends in a slash.

    `names_in` is given a folder that may not exist, and lists what is in it.
    """
    parents = {path.rpartition("/")[0] + "/" for path in paths}
    folders = {parent[: slash.end()] for parent in parents for slash in re.finditer("(?<![:/])/|^/", parent)}
    for folder in sorted(folders):
        for log, (kind, proof) in TABLE_LOGS.items():
            if any(proof.fullmatch(name) for name in names_in(f"{folder}{log}/")):
                own = f"name that folder alone, with no format or as `format: {kind.split()[-1].lower()}`"
                raise CannotVerify(
                    f"{folder} is {kind} table, whose files may hold deleted or replaced rows; check it on Athena "
                    f"as a Glue table, or {'export its rows to another folder' if log == '.hoodie' else own}"
                )
