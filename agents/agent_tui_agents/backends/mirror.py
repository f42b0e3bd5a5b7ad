"""A copy of the workspace in the user's cache, so that what a command overwrites can be brought back.

Sessions share it. Each update adds only the files that changed, under a new generation, and an outdated
copy stays only while a command that began in its time holds it.
"""

import os
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path, PurePath

from agent_tui_agents.backends import inventory
from agent_tui_agents.backends.disk import transaction
from agent_tui_agents.backends.listing import SETTLE_NS, is_utf8
from agent_tui_agents.backends.versions import (
    ABSENT,
    Version,
    from_columns,
    identify,
    is_direct,
    read_like,
    read_version,
    uncopied,
)
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.settings.folders import cache_dir

SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS latest (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS copies (
    id INTEGER PRIMARY KEY, path TEXT, generation INTEGER, outdated INTEGER, identity TEXT, mode INTEGER);
CREATE TABLE IF NOT EXISTS contents (copy INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS updated (id INTEGER PRIMARY KEY, generation INTEGER);
CREATE TABLE IF NOT EXISTS holds (generation INTEGER PRIMARY KEY, owner TEXT);
CREATE INDEX IF NOT EXISTS by_path ON copies (path);
CREATE INDEX IF NOT EXISTS by_generation ON copies (generation);
CREATE INDEX IF NOT EXISTS by_age ON copies (outdated) WHERE outdated > 0;
CREATE TRIGGER IF NOT EXISTS tidy AFTER DELETE ON copies BEGIN DELETE FROM contents WHERE copy = old.id; END;
"""
OUTDATE = "UPDATE copies SET outdated = ? WHERE path = ? AND outdated = 0"
STAMP = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")
CACHE = Version(stat.S_IFDIR, None, "cache")

Change = tuple[str, Version, Version]  # a path, what it was and what it is


class Mirror:
    def __init__(self, workspace: Workspace, owner: Path) -> None:
        self.workspace = workspace
        self.path = workspace.cache / "mirror.db"
        self.last_found = inventory.Inventory()
        self._owner = os.fsencode(owner)
        self._remembered: tuple[int, dict[str, int]] = (-1, {})

    def hold(self) -> int:
        """Brings the copy up to date, and keeps it so until `release`. Returns its generation."""
        with transaction(self.path, SCHEMA) as database:
            generation = self._update(database)
            database.execute("INSERT INTO holds VALUES (?, ?)", (generation, self._owner))
            prune(database)
        return generation

    def release(self, generation: int) -> None:
        with transaction(self.path, SCHEMA) as database:
            database.execute("DELETE FROM holds WHERE generation = ?", [generation])
            prune(database)

    def discard(self) -> None:
        """Deletes the workspace's cache, all but what another session's open command still needs."""
        if not self._is_needed_by_others():
            shutil.rmtree(self.workspace.cache, ignore_errors=True)
        for file in self.workspace.cache.glob("*"):
            if not file.name.startswith(self.path.name):
                file.unlink()

    def _is_needed_by_others(self) -> bool:
        """Gives up our own holds first."""
        if self.path.exists():
            with suppress(OSError), transaction(self.path, SCHEMA) as database:
                database.execute("DELETE FROM holds WHERE owner = ?", [self._owner])
                prune(database)
                owners = database.execute("SELECT owner FROM holds").fetchall()
                return any(os.path.exists(owner) for (owner,) in owners)
        return False

    def changes_since(self, generation: int) -> list[Change]:
        """Empty if the cache was deleted in the meantime."""
        with transaction(self.path, SCHEMA) as database:
            if not database.execute("SELECT 1 FROM holds WHERE generation = ?", [generation]).fetchone():
                return []
            changes = list(self._compare(database, generation, self._update(database)))
        # What was moved is recorded alike at both ends, even if it fits into the copy now.
        sources = {before.identity: before for _, before, _, _ in changes if not before.is_copied}
        return [
            (path, before, sources.get(identity, after) if stat.S_ISREG(after.mode) else after)
            for path, before, after, identity in changes
        ]

    def _compare(
        self, database: sqlite3.Connection, then: int, now: int
    ) -> Iterator[tuple[str, Version, Version, str]]:
        query = "SELECT path FROM copies WHERE generation > :then "
        query += "UNION ALL SELECT path FROM copies WHERE outdated > 0 AND outdated > :then"
        for path in sorted({path for (path,) in database.execute(query, {"then": then})}):
            (before, was), (after, identity) = copy_at(database, path, then), copy_at(database, path, now)
            place = self.workspace.root / path
            if before == ABSENT and lay_in_left_out_folder(database, path, then):
                continue
            if after == ABSENT and before != ABSENT and os.path.lexists(place) and is_direct(place):
                # Its folder is left out now.
                after = read_like(place, before, inventory.MAX_FILE_BYTES)
                identity = identify(place.lstat())
            only_classed_anew = before.is_copied != after.is_copied and was == identity
            if before != after and CACHE not in (before, after) and not only_classed_anew:
                yield path, before, after, identity

    def _update(self, database: sqlite3.Connection) -> int:
        generation = max(time.time_ns(), last_generation(database) + 1)
        known, settled = self._known_stamps(database), time.time_ns() - SETTLE_NS
        self.last_found, statuses = inventory.surveyor(self.workspace).by_size()
        left_out = self.last_found.left_out
        stamps = dict(zip(statuses, map(hash, map(STAMP, statuses.values())), strict=True))
        for path in left_out.keys() & stamps.keys():
            stamps[path] = ~stamps[path]  # so that it is looked at again once it is no longer left out
            if not is_utf8(path):
                del stamps[path]
        for path in [path for path, stamp in stamps.items() if known.get(path) != stamp]:
            if statuses[path].st_ctime_ns >= settled:
                stamps[path] = 0
            database.execute("REPLACE INTO latest VALUES (?, ?)", (path, stamps[path]))
            copy = self._read(path, statuses[path], left_out.get(path)), identify(statuses[path])
            if path not in known or copy != copy_at(database, path, generation):
                add_copy(database, path, generation, *copy)
        for path in known.keys() - stamps.keys():
            database.execute(OUTDATE, (generation, path))
            database.execute("DELETE FROM latest WHERE path = ?", [path])
        self._remembered = (generation, stamps)
        database.execute("REPLACE INTO updated VALUES (0, ?)", [generation])
        return generation

    def _known_stamps(self, database: sqlite3.Connection) -> dict[str, int]:
        """From memory, unless another session has updated the copy since we did."""
        generation, stamps = self._remembered
        if generation == last_generation(database):
            return stamps
        return dict(database.execute("SELECT path, stamp FROM latest"))

    def _read(self, path: str, status: os.stat_result, reason: inventory.Reason | None) -> Version:
        if not reason:
            return read_version(f"{self.workspace.root}/{path}", inventory.MAX_FILE_BYTES)
        return CACHE if reason == "cache" else uncopied(status, rebuildable=reason == "rebuildable")


def last_generation(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT coalesce(max(generation), 0) FROM updated").fetchone()[0])


def add_copy(
    database: sqlite3.Connection, path: str, generation: int, version: Version, identity: str
) -> None:
    mode, data = version.columns()
    database.execute(OUTDATE, (generation, path))
    row = (path, generation, identity, mode)
    copy = database.execute("INSERT INTO copies VALUES (NULL, ?, ?, 0, ?, ?)", row).lastrowid
    database.execute("INSERT INTO contents VALUES (?, ?)", (copy, data))


def copy_at(database: sqlite3.Connection, path: str, generation: int) -> tuple[Version, str]:
    """With the identity of the file that it was made from."""
    query = """SELECT mode, data, identity FROM copies INDEXED BY by_path JOIN contents ON copy = id
        WHERE path = :path AND generation <= :generation AND (outdated = 0 OR outdated > :generation)"""
    row = database.execute(query, {"path": path, "generation": generation}).fetchone()
    return (from_columns(row[0], row[1]), row[2]) if row else (ABSENT, "")


def lay_in_left_out_folder(database: sqlite3.Connection, path: str, generation: int) -> bool:
    for parent in PurePath(path).parents[:-1]:
        if (folder := copy_at(database, str(parent), generation)[0]) != ABSENT:
            return stat.S_ISDIR(folder.mode) and not folder.is_copied
    return False


def prune(database: sqlite3.Connection) -> None:
    held = "SELECT 1 FROM holds WHERE holds.generation >= copies.generation AND holds.generation < outdated"
    database.execute(f"DELETE FROM copies WHERE outdated > 0 AND NOT EXISTS ({held})")


def purge_old_caches() -> None:
    """Release 0.1.0 kept copies, indexes and plans here. They could hold secrets, and outlive a session."""
    for name in ("workspaces", "plans"):
        shutil.rmtree(cache_dir() / name, ignore_errors=True)
