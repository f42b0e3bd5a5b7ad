"""Chooses what to keep from a command: by a read-only mount, by hiding it, or by masking its output."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from agent_tui_agents.backends.inventory import ENVIRONMENTS, Inventory
from agent_tui_agents.backends.listing import ENVIRONMENT_MARKS
from agent_tui_agents.backends.secrecy import (
    PUBLIC_HALF,
    SYSTEM_STORES,
    SecretRule,
    credential_stores,
    has_secret_name,
)
from agent_tui_agents.backends.workspace import Workspace

MOST_MOUNTS = 300  # bubblewrap's start-up time grows with their square
HOME_FOLDERS = 300
MOST_HIDDEN = 100
MOST_RESCUED = 200
LARGEST_RESCUED = 1_000_000


def fewest_mounts(paths: Collection[str], folder: str = "") -> list[str]:
    """Covers `paths`. Where they are too many, the folders that hold most of them stand in."""
    if len(paths) <= MOST_MOUNTS:
        return list(paths)
    prefix, inside = folder and f"{folder}/", dict[str, list[str]]()
    for path in paths:
        inside.setdefault(prefix + path.removeprefix(prefix).partition("/")[0], []).append(path)
    if len(inside) > MOST_MOUNTS or folder in paths:
        return [folder]
    mounts = {child: fewest_mounts(held, child) for child, held in inside.items()}
    while sum(map(len, mounts.values())) > MOST_MOUNTS:
        fullest = max(mounts, key=lambda child: len(mounts[child]))
        mounts[fullest] = [fullest]
    return [path for held in mounts.values() for path in held]


def untouchable(inventory: Inventory) -> set[str]:
    """What undo could not bring back, and what a secret is known by: its folder, or its public half."""
    folders = (path for path in inventory.folders if has_secret_name(f"{path}/"))
    public_halves = {path + PUBLIC_HALF for path in inventory.having("secret")}.intersection(inventory.files)
    return {*inventory.irreplaceable, *folders, *public_halves}


def secret_files(workspace: Workspace, inventory: Inventory) -> list[Path]:
    """The secrets that a project's commands may read: its own, and those of the folders around it."""
    root = workspace.root
    named = [*inventory.having("secret"), *filter(has_secret_name, workspace.tree().links)]
    files = [root / path for path in sorted(named, key=lambda path: path.count("/"))]
    around = [folder for folder in root.parents if not Path.home().resolve().is_relative_to(folder)]
    configs = [root / path / "config" for path in inventory.having("repository")]
    configs += [folder / ".git/config" for folder in around]
    return [*configs, *files, *(file for folder in around for file in _secrets_among(_entries(folder)))]


def rescuable(workspace: Workspace, inventory: Inventory) -> list[str]:
    """The project's secrets that are held in memory while an unconfined command runs. No login is one."""
    home, stores, found = Path.home().resolve(), credential_stores(), []
    for path in inventory.having("secret")[:MOST_RESCUED]:
        file = workspace.root / path
        is_login = file.parent == home or any(map(file.is_relative_to, stores))
        if not is_login and os.path.isfile(file) and os.path.getsize(file) <= LARGEST_RESCUED:
            found.append(path)
    return found


def store_files() -> Iterator[Path]:
    """What an unconfined command can read of the credential stores."""
    for store in credential_stores():
        if str(store) not in SYSTEM_STORES:
            yield from (Path(entry.path) for entry in _entries(store)) if store.is_dir() else [store]
    yield from _secrets_among(_entries(Path.home()))


def secrets_elsewhere(workspace: Workspace, needed: Collection[Path]) -> list[Path]:
    """Secret files at the top of the home folder, and in the user's other projects, nearest first."""
    home, spared = Path.home().resolve(), {Path(os.path.realpath(path)) for path in needed}
    found = list(_secrets_among(_entries(home)))
    queue = deque([home])
    for _ in range(HOME_FOLDERS):
        if not queue or len(found) >= MOST_HIDDEN:
            break
        entries = _entries(folder := queue.popleft())
        if folder == workspace.root or any(entry.name in ENVIRONMENT_MARKS for entry in entries):
            continue
        found += [path for path in _secrets_among(entries) if folder != home and path not in spared]
        folders = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
        queue += [Path(e.path) for e in folders if e.name[0] != "." and e.name not in ENVIRONMENTS]
    # A list of trusted certificates has a key's ending, and an HTTP client fails to start without it.
    trusted = {
        os.environ.get(name) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
    }
    return [path for path in found if str(path) not in trusted][:MOST_HIDDEN]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def _secrets_among(entries: list[os.DirEntry[str]]) -> Iterator[Path]:
    is_secret, is_listed = SecretRule(), {entry.path for entry in entries}.__contains__
    return (
        Path(entry.path) for entry in entries if is_secret(entry.path, is_listed) and os.path.isfile(entry)
    )
