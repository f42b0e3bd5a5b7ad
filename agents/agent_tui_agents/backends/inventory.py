"""All that a command could change in a workspace, ignored files included, and what of it is not copied."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from operator import attrgetter
from typing import Literal

from agent_tui_agents.backends.listing import ENVIRONMENT_MARKS, MAX_FILES, SETTLE_NS, is_utf8
from agent_tui_agents.backends.secrecy import SecretRule, credential_stores
from agent_tui_agents.backends.workspace import Workspace

MAX_FILE_BYTES = 100_000_000
MAX_TOTAL_BYTES = 1_000_000_000
MAX_IGNORED_FILES = 100_000

REPOSITORIES = frozenset({".git", ".hg", ".svn", ".jj"})
ENVIRONMENTS = frozenset({".venv", ".tox", ".nox", "node_modules"})
CACHES = frozenset(
    {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".cache"}
    | {".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".dart_tool", ".zig-cache"}
)
BUILD_FOLDERS = frozenset({"build", "dist", "target", "obj"})  # rebuildable if ignored and too large to copy

# What is unfit is too large, too many, or unreadable.
Reason = Literal["secret", "repository", "unfit", "rebuildable", "cache"]


@dataclass
class Inventory:
    """Paths are relative to the root. A folder in `left_out` stands for all that it holds."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    left_out: dict[str, Reason] = field(default_factory=dict)
    first_ignored: int = 0  # in `files`, where those of ignored folders come last
    build_folders: tuple[str, ...] = ()

    def extend(self, other: "Inventory") -> None:
        self.files += other.files
        self.folders += other.folders
        self.left_out |= other.left_out

    def having(self, *reasons: Reason) -> list[str]:
        return [path for path, reason in self.left_out.items() if reason in reasons]

    @property
    def irreplaceable(self) -> list[str]:
        return self.having("secret", "repository", "unfit")

    def cannot_hold(self, path: str) -> None:
        self.left_out[path] = "rebuildable" if f"{path}/".startswith(self.build_folders) else "unfit"


class Surveyor:
    """Takes inventories, rereading only the folders that changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._top = os.path.join(workspace.root, "")
        self._private = set(map(str, workspace.private))
        self._known: dict[str, tuple[object, Inventory]] = {}

    def by_name(self) -> Inventory:
        """Looks at no file's size."""
        tree, stores = self.workspace.tree(), set(map(str, credential_stores()))
        rule, whole = self.workspace.secret_rule(tree), Inventory()

        def read(folder: str) -> Inventory:
            if self._top + folder in stores:
                return Inventory(left_out={folder: "secret"})
            return self._read(folder, rule)

        ignored = walk("", read, whole, MAX_FILES, put_off=set(tree.skipped))
        whole.first_ignored = len(whole.files)
        whole.build_folders = tuple(f"{path}/" for path in ignored if os.path.basename(path) in BUILD_FOLDERS)
        for folder in ignored:
            part, room = Inventory(), MAX_IGNORED_FILES - (len(whole.files) - whole.first_ignored)
            if walk(folder, read, part, room) or len(part.files) > room:
                whole.cannot_hold(folder)
            else:
                whole.extend(part)
        return whole

    def by_size(self) -> tuple[Inventory, dict[str, os.stat_result]]:
        """Also leaves out what is too large or cannot be read, and gives each path's status."""
        inventory, user = self.by_name(), os.getuid()
        statuses = statuses_of(self._top, inventory.files)
        doubtful = [
            path
            for path, status in statuses.items()
            if status.st_size > MAX_FILE_BYTES or status.st_uid != user or not status.st_mode & 0o400
        ]
        unfit = {p for p in doubtful if statuses[p].st_size > MAX_FILE_BYTES or not self._is_readable(p)}
        if sum(map(attrgetter("st_size"), statuses.values())) > MAX_TOTAL_BYTES:
            sizes = {path: status.st_size for path, status in statuses.items() if path not in unfit}
            unfit.update(past_the_total(sizes, inventory.files[inventory.first_ignored :]))
        statuses |= statuses_of(self._top, [*inventory.folders, *inventory.left_out])
        for path in unfit:
            inventory.cannot_hold(path)
        return inventory, statuses

    def _is_readable(self, path: str) -> bool:
        return os.access(self._top + path, os.R_OK) or os.path.islink(self._top + path)

    def _read(self, folder: str, rule: SecretRule) -> Inventory:
        """The folder's own entries or, if it is left out whole, itself."""
        try:
            status = os.stat(self._top + folder)
            stamp = (status.st_ino, status.st_ctime_ns, rule)
            if (known := self._known.get(folder)) and known[0] == stamp:
                return known[1]
            settled = time.time_ns() - status.st_ctime_ns > SETTLE_NS
            entries = {entry.name: entry for entry in os.scandir(self._top + folder)}
        except OSError:
            return Inventory(left_out={folder: "unfit"})
        if folder and any(mark in entries for mark in ENVIRONMENT_MARKS):
            return Inventory(left_out={folder: "rebuildable"})
        if folder and "CACHEDIR.TAG" in entries:
            return Inventory(left_out={folder: "cache"})
        part = Inventory()
        is_secret = partial(rule, exists={entry.path for entry in entries.values()}.__contains__)
        for name, entry in entries.items():
            if entry.path not in self._private:
                with suppress(OSError):
                    sort_entry(entry, f"{folder}/{name}" if folder else name, part, is_secret)
        if settled:
            self._known[folder] = (stamp, part)
        return part


@lru_cache(maxsize=4)
def surveyor(workspace: Workspace) -> Surveyor:
    """Undo and the sandbox share one, with all that it remembers."""
    return Surveyor(workspace)


def statuses_of(root: str, paths: list[str]) -> dict[str, os.stat_result]:
    """Most of a command's overhead is spent here. Starting from an open folder shortens each look-up."""
    statuses, folder = {}, os.open(root, os.O_RDONLY)
    for path in paths:
        try:
            statuses[path] = os.lstat(path, dir_fd=folder)
        except OSError:
            continue
    os.close(folder)
    return statuses


def sort_entry(entry: os.DirEntry[str], path: str, into: Inventory, is_secret: Callable[[str], bool]) -> None:
    """Sockets and pipes hold nothing, and a link holds only a name."""
    is_folder, is_file = entry.is_dir(follow_symlinks=False), entry.is_file(follow_symlinks=False)
    if not (entry.name.isprintable() or is_utf8(entry.name)):
        into.left_out[path] = "unfit"
    elif entry.is_symlink():
        into.files.append(path)
    elif entry.name in REPOSITORIES:
        into.left_out[path] = "repository"
    elif is_folder and entry.name in ENVIRONMENTS:
        into.left_out[path] = "rebuildable"
    elif is_folder and entry.name in CACHES:
        into.left_out[path] = "cache"
    elif is_folder:
        into.folders.append(path)
    elif is_file and is_secret(entry.path):
        into.left_out[path] = "secret"
    elif is_file:
        into.files.append(path)


def walk(
    top: str, read: Callable[[str], Inventory], into: Inventory, room: int, put_off: Collection[str] = ()
) -> list[str]:
    """Returns the folders that it did not enter: those in `put_off`, and the rest once `room` is used up."""
    queue, left = deque([top]), []
    while queue:
        folder = queue.popleft()
        if folder in put_off or len(into.files) > room:
            left.append(folder)
            continue
        part = read(folder)
        if folder and folder not in part.left_out:
            into.folders.append(folder)
        into.files += part.files
        into.left_out |= part.left_out
        queue += part.folders
    return left


def past_the_total(sizes: dict[str, int], ignored: Collection[str]) -> list[str]:
    """The files to give up: ignored ones first, from the heaviest folder, and the largest of them first."""
    excess = sum(sizes.values()) - MAX_TOTAL_BYTES
    if excess <= 0:
        return []
    weights: Counter[str] = Counter()
    for path, size in sizes.items():
        weights[path.partition("/")[0]] += size
    ignored, given_up = set(ignored), []

    def dispensability(path: str) -> tuple[bool, int, int]:
        weight = weights[path.partition("/")[0]]
        return path in ignored and weight > MAX_FILE_BYTES, weight, sizes[path]

    for path in sorted(sizes, key=dispensability, reverse=True):
        given_up.append(path)
        if (excess := excess - sizes[path]) <= 0:
            break
    return given_up
