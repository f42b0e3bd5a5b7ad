"""What a session changed in the workspace, and how to take it back."""

import asyncio
import os
import sqlite3
import stat
import threading
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from typing_extensions import TypedDict

from agent_tui_agents.backends.diffs import take_back, unified_diff
from agent_tui_agents.backends.disk import transaction, write_atomically
from agent_tui_agents.backends.mirror import ABSENT, FOLDER, UNKNOWN, Mirror, Version, read_version
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError

HEARTBEAT_NS = 500_000_000
CLOCK_TICK_NS = 20_000_000  # file times lag the clock by up to this
SCHEMA = """
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY, path TEXT, undone INTEGER,
    old_mode INTEGER, old BLOB, new_mode INTEGER, new BLOB);
CREATE INDEX IF NOT EXISTS by_path ON changes (path);
CREATE TABLE IF NOT EXISTS actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, generation INTEGER, alive INTEGER);
CREATE TABLE IF NOT EXISTS originals (action INTEGER, path TEXT, mode INTEGER, data BLOB);
"""


class Changes(TypedDict):
    diff: str
    paths: list[str]  # the files that undoing changes
    kept: list[str]  # the files that it cannot take all the way back


@dataclass
class Reversal:
    """How one path gets from `now` back to `target`. `stuck` is the change that cannot be taken back."""

    path: str
    now: Version
    target: Version
    undoes: list[int] = field(default_factory=list)
    stuck: tuple[Version, Version] | None = None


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

    def restore(self, since: int = 0) -> Changes:
        reversals = self._reversals(since)
        # Removals come first and deepest first, so that a folder is empty by its turn.
        removals = [reversal for reversal in reversed(reversals) if reversal.target == ABSENT]
        for reversal in removals + [reversal for reversal in reversals if reversal.target != ABSENT]:
            try:
                if reversal.target != reversal.now:
                    put(self.workspace.root / reversal.path, reversal.now, reversal.target)
            except OSError:
                reversal.stuck, reversal.target = (reversal.target, reversal.now), reversal.now
                reversal.undoes.clear()
        if reversals:
            with self._database() as database:
                undone = [(change,) for reversal in reversals for change in reversal.undoes]
                database.executemany("UPDATE changes SET undone = 1 WHERE id = ?", undone)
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
        self.position()
        originals = {}
        for path in paths or ():
            with suppress(ToolError):
                real = self.workspace.resolve(path)
                for made in (real, *(parent for parent in real.parents if not os.path.exists(parent))):
                    originals[self.workspace.relative(made)] = read_version(made)
        position = self.position()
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
        position, generation = database.execute(query, [action]).fetchone()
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
        with self._database() as database:
            query = "SELECT * FROM changes WHERE id > ? AND NOT undone ORDER BY id DESC"
            for change, path, _, old_mode, old, new_mode, new in database.execute(query, [since]):
                if path not in reversals:
                    place = self.workspace.root / path
                    now = read_version(place) if is_direct(place) else ABSENT
                    reversals[path] = Reversal(path, now, now)
                reversal, before = reversals[path], Version(old_mode, old)
                if reversal.stuck:
                    reversal.stuck = (before, reversal.stuck[1])
                elif target := reverse(before, Version(new_mode, new), reversal.target):
                    reversal.target = target
                    reversal.undoes.append(change)
                else:
                    reversal.stuck = (before, Version(new_mode, new))
        return [reversals[path] for path in sorted(reversals)]


def last_change(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0])


def changed_at(path: Path) -> int:
    """For a deleted file, this is when its folder last changed."""
    return next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat().st_ctime_ns


def is_direct(path: Path) -> bool:
    """False once a folder on the way has become a link, which could lead anywhere."""
    return os.path.realpath(path.parent) == str(path.parent)


def reverse(before: Version, after: Version, now: Version) -> Version | None:
    if before.data is None or after.data is None or now.data is None:
        return now if now == before == ABSENT else None
    if now in (before, after):
        return before
    if all(stat.S_ISREG(version.mode) for version in (before, after, now)):
        data = before.data if now.data == after.data else take_back(before.data, after.data, now.data)
        if data is not None:
            return Version(before.mode if now.mode == after.mode else now.mode, data)
    return None


def put(path: Path, now: Version, target: Version) -> None:
    if not is_direct(path):
        raise NotADirectoryError(path.parent)
    if now == FOLDER:
        path.rmdir()
    elif not (stat.S_ISREG(now.mode) and stat.S_ISREG(target.mode)):
        path.unlink(missing_ok=True)
    if target == FOLDER:
        path.mkdir(parents=True)
    elif stat.S_ISLNK(target.mode):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.fsdecode(target.data or b""))
    elif target != ABSENT:
        write_atomically(path, target.data or b"", target.mode)


def report(reversals: list[Reversal]) -> Changes:
    changes: Changes = {"diff": "", "paths": [], "kept": []}
    parts = []
    for reversal in reversals:
        pending = (reversal.target, reversal.now)
        for names, pair in ((changes["kept"], reversal.stuck), (changes["paths"], pending)):
            if pair and (pair is reversal.stuck or pair[0] != pair[1]) and not {*pair} <= {ABSENT, FOLDER}:
                names.append(reversal.path)
                parts.append(describe(reversal.path, *pair))
    changes["diff"] = "".join(parts)
    return changes


def describe(path: str, before: Version, after: Version) -> str:
    if before.data is None or after.data is None:
        return f"{path} changed, and no copy of it was kept\n"
    if b"\0" in before.data or b"\0" in after.data:
        return f"Binary file {path} changed\n"
    if before.data == after.data and before.mode and after.mode:
        return f"{path} changed from {stat.filemode(before.mode)} to {stat.filemode(after.mode)}\n"
    old = None if before in (ABSENT, FOLDER) else before.data.decode(errors="replace")
    return unified_diff(path, old, None if after in (ABSENT, FOLDER) else after.data.decode(errors="replace"))
