"""What a session changed in the workspace, and how to take it back."""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from agent_tui_agents.backends.disk import transaction
from agent_tui_agents.backends.mirror import ABSENT, UNKNOWN, Mirror, Version, read_version
from agent_tui_agents.backends.reversal import Changes, Reversal, is_direct, put, report, reverse
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError

HEARTBEAT_NS = 500_000_000
CLOCK_TICK_NS = 20_000_000  # file times lag the clock by up to this
# An undo is a change too, which `undoes` all changes to its path from that ID on.
SCHEMA = """
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY, path TEXT, undoes INTEGER,
    old_mode INTEGER, old BLOB, new_mode INTEGER, new BLOB);
CREATE INDEX IF NOT EXISTS by_path ON changes (path);
CREATE TABLE IF NOT EXISTS actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, generation INTEGER, alive INTEGER);
CREATE TABLE IF NOT EXISTS originals (action INTEGER, path TEXT, mode INTEGER, data BLOB);
"""


class History:
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace = workspace
        self._file = folder / "changes.db"
        self._mirror = Mirror(workspace)
        self._lock = threading.Lock()
        self._position: int | None = None

    def position(self) -> int:
        """Grows with each change. Pass it as `since` later."""
        if self._position is None and self._file.exists():
            with self._database():
                pass
        return self._position or 0

    @asynccontextmanager
    async def recording(self, paths: Sequence[str] | None) -> AsyncIterator[None]:
        """Records what happens to `paths` inside the block, or to any file if that is None."""
        action = await asyncio.to_thread(self._begin, paths)
        heartbeat = asyncio.create_task(self._beat(action))
        try:
            yield
        finally:
            heartbeat.cancel()
            await asyncio.shield(asyncio.to_thread(self._end, action))

    def changes(self, since: int = 0) -> Changes:
        return report(self._reversals(since))

    def files_changed(self, since: int) -> list[str]:
        """Cheaper than `changes`, since it makes no diff."""
        with self._database() as database:
            rows = database.execute("SELECT DISTINCT path FROM changes WHERE id > ? ORDER BY path", [since])
            return [path for (path,) in rows if not (self.workspace.root / path).is_dir()]

    def restore(self, since: int = 0) -> Changes:
        """Puts the files back as they were at a position, even one that was undone in the meantime."""
        reversals = self._reversals(since)
        # Removals come first and deepest first, so that a folder is empty by its turn.
        removals = [reversal for reversal in reversed(reversals) if reversal.target == ABSENT]
        for reversal in removals + [reversal for reversal in reversals if reversal.target != ABSENT]:
            try:
                if reversal.target != reversal.now:
                    put(self.workspace.root / reversal.path, reversal.now, reversal.target)
            except OSError:
                reversal.stuck, reversal.target = (reversal.target, reversal.now), reversal.now
                reversal.earliest = 0
        if rows := [
            (item.path, item.earliest, *item.now, *item.target) for item in reversals if item.earliest
        ]:
            with self._database() as database:
                database.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
        return report(reversals)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock, transaction(self._file, SCHEMA) as database:
            if self._position is None:
                # Actions that are open now were cut short by a crash.
                for action, alive in database.execute("SELECT id, alive FROM actions").fetchall():
                    self._record(database, action, until=alive + 2 * HEARTBEAT_NS)
            yield database
            self._position = last_change(database)

    def _begin(self, paths: Sequence[str] | None) -> int:
        position = self.position()
        originals = {}
        for path in paths or ():
            with suppress(ToolError):
                real = self.workspace.resolve(path)
                for made in (real, *(parent for parent in real.parents if not os.path.exists(parent))):
                    originals[self.workspace.relative(made)] = read_version(made)
        generation = self._mirror.update() if paths is None else 0
        with self._database() as database:
            row = (position, generation, time.time_ns())
            action = database.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
            rows = [(action, path, *version) for path, version in originals.items()]
            database.executemany("INSERT INTO originals VALUES (?, ?, ?, ?)", rows)
        return action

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
            self._record(database, action)

    def _record(self, database: sqlite3.Connection, action: int, until: int | None = None) -> None:
        root = self.workspace.root
        query = "SELECT position, generation FROM actions WHERE id = ?"
        position, generation = database.execute(query, [action]).fetchone() or (0, 0)
        if generation:
            found = self._by_command(generation)
        else:
            rows = database.execute("SELECT path, mode, data FROM originals WHERE action = ?", [action])
            found = [(path, Version(mode, data), read_version(root / path)) for path, mode, data in rows]
        for path, before, after in found:
            # An action that ran alongside may have recorded part of this already.
            query = "SELECT new_mode, new FROM changes WHERE path = ? AND id > ? ORDER BY id DESC LIMIT 1"
            if recorded := database.execute(query, (path, position)).fetchone():
                before = Version(*recorded)
            if (before != after or after == UNKNOWN) and not (until and changed_at(root / path) > until):
                database.execute(
                    "INSERT INTO changes VALUES (NULL, ?, 0, ?, ?, ?, ?)", (path, *before, *after)
                )
        database.execute("DELETE FROM originals WHERE action = ?", [action])
        database.execute("DELETE FROM actions WHERE id = ?", [action])

    def _by_command(self, generation: int) -> list[tuple[str, Version, Version]]:
        found = list(self._mirror.changes_since(generation))
        saved = {before.data for _, before, _ in found}
        for index, (path, before, after) in enumerate(found):
            # A new file with an old date may have been moved from an ignored place, and be the only copy.
            if before == ABSENT and after.data and after.data not in saved:
                with suppress(OSError):
                    if os.lstat(self.workspace.root / path).st_mtime_ns < generation - CLOCK_TICK_NS:
                        found[index] = (path, UNKNOWN, after)
        return found

    def _reversals(self, since: int) -> list[Reversal]:
        if not self._file.exists():
            return []
        reversals: dict[str, Reversal] = {}
        cancelled: dict[str, int] = {}  # an undo and all that it undid add up to nothing
        with self._database() as database:
            query = "SELECT * FROM changes WHERE id > ? ORDER BY id DESC"
            for change, path, undoes, old_mode, old, new_mode, new in database.execute(query, [since]):
                if change >= cancelled.get(path, change + 1):
                    continue
                if undoes > since:
                    cancelled[path] = undoes
                    continue
                if path not in reversals:
                    place = self.workspace.root / path
                    now = read_version(place) if is_direct(place) else ABSENT
                    reversals[path] = Reversal(path, now, now)
                reversal, before = reversals[path], Version(old_mode, old)
                if reversal.stuck:
                    reversal.stuck = (before, reversal.stuck[1])
                elif target := reverse(before, Version(new_mode, new), reversal.target):
                    reversal.target, reversal.earliest = target, change
                else:
                    reversal.stuck = (before, Version(new_mode, new))
        return [reversals[path] for path in sorted(reversals)]


def last_change(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])


def changed_at(path: Path) -> int:
    """For a deleted file, this is when its folder last changed."""
    return next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat().st_ctime_ns
