"""A folder's documents as they were at a Git commit. The work tree and its index are left alone."""

import os
import subprocess
from pathlib import Path

from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES


class GitFolder:
    def __init__(self, folder: Path) -> None:
        """The folder may have been deleted."""
        self._folder = Path(os.path.realpath(folder))
        self._top = next(place for place in (self._folder, *self._folder.parents) if place.is_dir())
        self._top = Path(self._git("rev-parse", "--show-toplevel").removesuffix("\n")).resolve()

    def branch_point(self, ref: str) -> str:
        """The commit at which HEAD left `ref`, so that what `ref` has gained since does not count as deleted."""
        commit = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", check=False)
        if not commit:
            raise Refused(f"Git has no commit {ref!r} in {self._top}; if this is a shallow clone, fetch it first")
        # A shallow clone has no common ancestor.
        return (self._git("merge-base", commit.strip(), "HEAD", check=False) or commit).strip()

    def check_out(self, commit: str, scratch: Path) -> Path:
        """Returns the folder's copy. YAML elsewhere in the repository comes too, since relationships may name it."""
        index, tree, inside = scratch / "index", scratch / "tree", self._folder.relative_to(self._top)
        self._git("read-tree", commit, index=index)
        names = [
            name
            for name in self._git("ls-files", "-z", index=index).split("\0")
            if name.lower().endswith(DOCUMENT_SUFFIXES if Path(name).is_relative_to(inside) else (".yaml", ".yml"))
        ]
        listing = "".join(f"{name}\0" for name in names)
        self._git("checkout-index", "-z", "--stdin", f"--prefix={tree.as_posix()}/", index=index, stdin=listing)
        return tree / inside

    def _git(self, *arguments: str, index: Path | None = None, stdin: str = "", check: bool = True) -> str:
        environment = {**os.environ, **({"GIT_INDEX_FILE": str(index)} if index else {})}
        command = ["git", "-C", str(self._top), *arguments]
        try:
            done = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, env=environment, check=False)
        except OSError as error:
            raise Refused(f"--base needs Git, which cannot be run: {error.strerror}") from None
        if check and done.returncode:
            raise Refused(f"Git cannot read {self._folder}: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)
