"""Lists a project's files as git would, rereading only the folders that changed."""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from agent_tui_agents.backends.patterns import IgnoreFile

MAX_FILES = 200_000
GENERATED = frozenset(
    {".git", ".hg", ".svn", ".venv", ".tox", ".nox", "node_modules", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# File systems round their clocks, so something this young can change again under the same time stamp.
SETTLE_NS = 2_000_000_000


parse_ignore_file = lru_cache(maxsize=1024)(IgnoreFile)

# Nearest first: the length of an ignore file's folder, which is cut from each absolute path, and its rules.
Ignores = tuple[tuple[int, IgnoreFile], ...]


def with_ignore_file(ignores: Ignores, folder: str, name: str = ".gitignore") -> Ignores:
    if not os.path.isfile(folder + name) or not os.access(folder + name, os.R_OK):
        return ignores
    text = Path(folder + name).read_text("utf-8-sig", "replace")
    return ((len(folder), parse_ignore_file(text)), *ignores)


def is_ignored(ignores: Ignores, path: str, name: str, is_folder: bool) -> bool:
    for start, rules in ignores:
        if (verdict := rules.verdict(path[start:], name, is_folder)) is not None:
            return verdict
    return False


@dataclass
class Tree:
    """Paths are relative to the root. `skipped` holds ignored files and the tops of ignored folders."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # those of `files` and `skipped` that are symbolic


class Listing:
    def __init__(self, root: Path, private: Collection[Path]) -> None:
        self.root = root
        self._top = os.path.join(root, "")
        self._private = {str(path) for path in private}
        self._known: dict[str, tuple[object, Tree]] = {}
        self._lock = threading.Lock()

    def tree(self) -> Tree:
        """Shallow files first. Past MAX_FILES, the remaining folders count as skipped."""
        whole = Tree()
        queue = deque([("", self._inherited())])
        with self._lock:
            while queue:
                folder, ignores = queue.popleft()
                prefix = folder and folder + "/"
                ignores = with_ignore_file(ignores, self._top + prefix)
                part = self._children(prefix, ignores) if len(whole.files) < MAX_FILES else None
                if part is None:
                    whole.skipped.append(folder)
                    continue
                if folder:
                    whole.folders.append(folder)
                whole.files += part.files
                whole.skipped += part.skipped
                whole.links += part.links
                queue.extend((child, ignores) for child in part.folders)
        return whole

    def _inherited(self) -> Ignores:
        """The rules of the enclosing repository, unless they ignore the workspace itself."""
        chain = [self.root, *self.root.parents]
        depth = next((n for n, folder in enumerate(chain) if os.path.exists(folder / ".git")), 0)
        ignores = with_ignore_file((), os.path.join(chain[depth], ""), ".git/info/exclude")
        for folder in reversed(chain[:depth]):
            ignores = with_ignore_file(ignores, os.path.join(folder.parent, ""))
            if is_ignored(ignores, str(folder), folder.name, is_folder=True):
                return ()
        return ignores

    def _children(self, prefix: str, ignores: Ignores) -> Tree | None:
        try:
            status = os.stat(self._top + prefix)
            stamp = (status.st_ino, status.st_ctime_ns, ignores)
            if (known := self._known.get(prefix)) and known[0] == stamp:
                return known[1]
            settled = time.time_ns() - status.st_ctime_ns > SETTLE_NS
            entries = {entry.name: entry for entry in os.scandir(self._top + prefix)}
        except OSError:
            return None
        if prefix and any(mark in entries for mark in ENVIRONMENT_MARKS):
            return None
        part = Tree()
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.is_symlink():
                part.links.append(prefix + name)
            if (
                name in GENERATED
                or entry.path in self._private
                or not (is_folder or entry.is_file(follow_symlinks=False) or entry.is_symlink())
                or not (name.isprintable() or is_utf8(name))
                or is_ignored(ignores, entry.path, name, is_folder)
            ):
                part.skipped.append(prefix + name)
            else:
                (part.folders if is_folder else part.files).append(prefix + name)
        if settled:
            self._known[prefix] = (stamp, part)
        return part


def is_utf8(text: str) -> bool:
    """Python keeps undecodable bytes as lone surrogates, which neither JSON nor SQLite can hold."""
    return re.search("[\ud800-\udfff]", text) is None
