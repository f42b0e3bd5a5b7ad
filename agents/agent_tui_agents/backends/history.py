"""What a session changed in the workspace, and how to take it back."""

import asyncio
import os
import sqlite3
import sys
import threading
import time
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from agent_tui_agents.backends import inventory
from agent_tui_agents.backends.disk import transaction
from agent_tui_agents.backends.mirror import Change, Mirror
from agent_tui_agents.backends.protection import rescuable
from agent_tui_agents.backends.reversal import (
    CHOSEN,
    Origin,
    Reversal,
    carry_out,
    limit_to_reversible,
    report,
)
from agent_tui_agents.backends.versions import (
    ABSENT,
    Version,
    from_columns,
    is_direct,
    read_like,
    read_version,
)
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError, UsageError
from agent_tui_agents.records import Changes

HEARTBEAT_NS = 500_000_000
CLOCK_TICK_NS = 20_000_000  # file times lag the clock by up to this
# An undo is a change too, which `undoes` all changes to its path from that ID on.
SCHEMA = """
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY, path TEXT, undoes INTEGER,
    old_mode INTEGER, old BLOB, new_mode INTEGER, new BLOB);
CREATE INDEX IF NOT EXISTS by_path ON changes (path);
CREATE TABLE IF NOT EXISTS notes (change INTEGER PRIMARY KEY, origin TEXT, undoes INTEGER);
CREATE TABLE IF NOT EXISTS undos (start INTEGER PRIMARY KEY, end INTEGER);
CREATE TABLE IF NOT EXISTS actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, generation INTEGER, alive INTEGER);
CREATE TABLE IF NOT EXISTS confined (action INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS originals (action INTEGER, path TEXT, mode INTEGER, data BLOB);
"""


class History:
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace = workspace
        self.mirror = Mirror(workspace, owner=folder)
        self._file = folder / "changes.db"
        self._lock = threading.Lock()
        self._position: int | None = None
        # By generation. A secret is stored only if a command destroys it, when this is its last copy.
        self._secrets: dict[int, dict[str, Version]] = {}

    def position(self) -> int:
        """Grows with each change. Pass it as `since` later."""
        if self._position is None and self._file.exists():
            with self._database():
                pass
        return self._position or 0

    @asynccontextmanager
    async def recording(self, paths: Sequence[str] | None, confined: bool = False) -> AsyncIterator[None]:
        """Records what happens to `paths` inside the block, or to any file if that is None.

        `confined` promises that the block cannot write to what is irreplaceable, or outside the workspace.
        """
        action = await asyncio.to_thread(self._begin, paths, confined)
        heartbeat = asyncio.create_task(self._beat(action))
        try:
            yield
        finally:
            heartbeat.cancel()
            await asyncio.shield(asyncio.to_thread(self._end, action))

    def changes(self, since: int = 0, keep: Collection[str] = ()) -> Changes:
        return report(self._reversals(since, keep=keep))

    def files_changed(self, since: int) -> list[str]:
        """Shallow ones first. Cheaper than `changes`, since it makes no diff."""
        with self._database() as database:
            rows = database.execute("SELECT DISTINCT path FROM changes WHERE id > ?", [since])
            paths = [path for (path,) in rows if not (self.workspace.root / path).is_dir()]
        return sorted(paths, key=lambda path: (path.count("/"), path))

    def restore(self, since: int = 0) -> Changes:
        """Puts the files back as they were at a position, even one that was undone in the meantime."""
        return self._apply(self._reversals(since))

    def undo(self, keep: Collection[str] = ()) -> Changes:
        """Takes back the whole session, apart from the files in `keep`."""
        return self._apply(self._reversals(0, keep=keep), for_redo=True)

    def redo(self) -> Changes:
        """Takes back the last undo that still stands."""
        last = None
        if self._file.exists():
            with self._database() as database:
                last = database.execute("SELECT start, end FROM undos ORDER BY start DESC").fetchone()
        if not last:
            raise UsageError("There is no undo to take back.")
        changes = self._apply(self._reversals(*last), cancels=False)
        with self._database() as database:
            database.execute("DELETE FROM undos WHERE start = ?", [last[0]])
        return changes

    def _apply(self, reversals: list[Reversal], for_redo: bool = False, cancels: bool = True) -> Changes:
        """What is about to be replaced is stored first, so that not even a crash loses it."""
        if not (planned := [item for item in reversals if item.earliest]):
            return report(reversals)
        with self._database() as database:
            start = last_change(database)
            rows = [add_change(database, (item.path, item.now, item.target), item.origin) for item in planned]
            if for_redo:
                database.execute("INSERT INTO undos VALUES (?, ?)", (start, rows[-1]))
        carry_out(self.workspace.root, reversals)
        with self._database() as database:
            for row, item in zip(rows, planned, strict=True):
                if not item.earliest:  # it failed, and a change that undoes only itself counts for nothing
                    database.execute("UPDATE notes SET undoes = change WHERE change = ?", [row])
                elif cancels:
                    database.execute("UPDATE notes SET undoes = ? WHERE change = ?", (item.earliest, row))
        return report(reversals)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        released = []
        with self._lock, transaction(self._file, SCHEMA) as database:
            if self._position is None:
                # Actions that are open now were cut short by a crash.
                for action, alive in database.execute("SELECT id, alive FROM actions").fetchall():
                    released.append(self._record(database, action, until=alive + 2 * HEARTBEAT_NS))
            yield database
            self._position = last_change(database)
        for generation in filter(None, released):
            self.mirror.release(generation)

    def _begin(self, paths: Sequence[str] | None, confined: bool = False) -> int:
        with self._database() as database:
            position = last_change(database)
        originals = {}
        for path in paths or ():
            with suppress(ToolError):
                real = self.workspace.resolve(path)
                for made in (real, *(parent for parent in real.parents if not os.path.exists(parent))):
                    originals[self.workspace.relative(made)] = self._read(made)
        generation = self.mirror.hold() if paths is None else 0
        if generation and not confined:
            secrets = rescuable(self.workspace, self.mirror.last_found)
            self._secrets[generation] = {path: self._read(path) for path in secrets}
        with self._database() as database:
            row = (position, generation, time.time_ns())
            action = database.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
            rows = [(action, path, *version.columns()) for path, version in originals.items()]
            database.executemany("INSERT INTO originals VALUES (?, ?, ?, ?)", rows)
            if confined:
                database.execute("INSERT INTO confined VALUES (?)", [action])
        return action

    def _read(self, path: str | Path) -> Version:
        return read_version(self.workspace.root / path, inventory.MAX_FILE_BYTES)

    async def _beat(self, action: int) -> None:
        """After a crash, the last beat tells the action's changes from the user's later ones."""

        def mark() -> None:
            with self._database() as database:
                database.execute("UPDATE actions SET alive = ? WHERE id = ?", (time.time_ns(), action))

        while True:
            await asyncio.sleep(HEARTBEAT_NS / 1e9)
            await asyncio.to_thread(mark)

    def _end(self, action: int) -> None:
        with self._database() as database:
            generation = self._record(database, action)
        if generation:
            self.mirror.release(generation)

    def _record(self, database: sqlite3.Connection, action: int, until: int | None = None) -> int:
        """Returns the mirror's generation, which can be released once this is committed, or 0."""
        root = self.workspace.root
        query = "SELECT position, generation, id IN confined FROM actions WHERE id = ?"
        position, generation, confined = database.execute(query, [action]).fetchone() or (0, 0, False)
        found = self._by_command(generation, confined) if generation else self._by_tool(database, action)
        for (path, before, after), origin in found:
            # An action that ran alongside may have recorded part of this already.
            query = "SELECT new_mode, new FROM changes WHERE path = ? AND id > ? ORDER BY id DESC LIMIT 1"
            if recorded := database.execute(query, (path, position)).fetchone():
                before = from_columns(*recorded)
            if before != after and not (until and changed_at(root / path) > until):
                add_change(database, (path, before, after), origin)
        database.execute("DELETE FROM originals WHERE action = ?", [action])
        database.execute("DELETE FROM confined WHERE action = ?", [action])
        database.execute("DELETE FROM actions WHERE id = ?", [action])
        return int(generation)

    def _by_tool(self, database: sqlite3.Connection, action: int) -> Iterator[tuple[Change, Origin]]:
        query = "SELECT path, mode, data FROM originals WHERE action = ?"
        for path, mode, data in database.execute(query, [action]).fetchall():
            yield (path, from_columns(mode, data), self._read(path)), "tool"

    def _by_command(self, generation: int, confined: bool) -> Iterator[tuple[Change, Origin]]:
        changes = self.mirror.changes_since(generation)
        saved = {before.data for _, before, _ in changes}
        secrets, still_there = self._secrets.pop(generation, {}), {after for _, _, after in changes}
        for path, before, after in changes:
            if path in secrets and before not in still_there:
                before, after = secrets[path], ABSENT if after == ABSENT else self._read(path)
            if confined and before.is_irreplaceable and after != ABSENT:
                continue  # it was read-only to the command, so the user changed it
            origin: Origin = "command"
            # A new file with an old date may have been moved in from outside.
            if not confined and before == ABSENT and after.data and after.data not in saved:
                with suppress(OSError):
                    if os.lstat(self.workspace.root / path).st_mtime_ns < generation - CLOCK_TICK_NS:
                        origin = "elsewhere"
            yield (path, before, after), origin

    def _reversals(self, since: int, until: int = sys.maxsize, keep: Collection[str] = ()) -> list[Reversal]:
        if not self._file.exists():
            return []
        reversals: dict[str, Reversal] = {}
        cancelled: dict[str, int] = {}  # an undo and all that it undid add up to nothing
        query = """SELECT id, path, coalesce(notes.undoes, changes.undoes), origin,
            old_mode, old, new_mode, new FROM changes LEFT JOIN notes ON change = id
            WHERE id > ? AND id <= ? ORDER BY id DESC"""
        with self._database() as database:
            for change, path, undoes, origin, *columns in database.execute(query, (since, until)):
                if change >= cancelled.get(path, change + 1):
                    continue
                if undoes > since:
                    cancelled[path] = undoes
                    continue
                before, after = from_columns(*columns[:2]), from_columns(*columns[2:])
                if path not in reversals:
                    place, known = self.workspace.root / path, before if after == ABSENT else after
                    now = read_like(place, known, inventory.MAX_FILE_BYTES) if is_direct(place) else ABSENT
                    reversals[path] = Reversal(path, now, now)
                reversals[path].take_back(change, before, after, origin or unnoted_origin(before, after))
        ordered = [reversals[path] for path in sorted(reversals)]
        for item in ordered:
            if item.path in keep and item.is_pending:
                item.leave(CHOSEN)
        limit_to_reversible(ordered)
        return ordered


def unnoted_origin(before: Version, after: Version) -> Origin:
    """Release 0.1.0 saw no ignored file go, so a new binary file may be the archive of some."""
    return "elsewhere" if before == ABSENT and b"\0" in (after.data or b"") else "tool"


def add_change(database: sqlite3.Connection, change: Change, origin: Origin) -> int:
    path, before, after = change
    row = (path, *before.columns(), *after.columns())
    added = database.execute("INSERT INTO changes VALUES (NULL, ?, 0, ?, ?, ?, ?)", row).lastrowid or 0
    database.execute("INSERT INTO notes VALUES (?, ?, 0)", (added, origin))
    return added


def last_change(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])


def changed_at(path: Path) -> int:
    """For a deleted file, this is when its folder last changed."""
    return next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat().st_ctime_ns
