"""A copy of the workspace in the user's cache, so that what a command overwrites can be brought back.

Sessions share it, and each update adds only the files that changed, under a new generation.
"""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from agent_tui_agents.backends.disk import stamp, transaction
from agent_tui_agents.backends.listing import SETTLE_NS, is_utf8
from agent_tui_agents.backends.workspace import Workspace

MAX_FILE_BYTES = 20_000_000
MAX_TOTAL_BYTES = 1_000_000_000
KEEP_NS = 24 * 3600 * 10**9  # how long an outdated copy stays, for commands that are still running
SCHEMA = """
CREATE TABLE IF NOT EXISTS latest (path TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS copies (path TEXT, generation INTEGER, outdated INTEGER, mode INTEGER, data BLOB);
CREATE INDEX IF NOT EXISTS by_path ON copies (path, generation);
CREATE INDEX IF NOT EXISTS by_generation ON copies (generation);
CREATE INDEX IF NOT EXISTS by_age ON copies (outdated) WHERE outdated;
"""


class Version(NamedTuple):
    """What is at a path. `data` is a file's bytes or a link's target, and None if no copy was kept."""

    mode: int
    data: bytes | None


ABSENT = Version(0, b"")
FOLDER = Version(stat.S_IFDIR, b"")
UNKNOWN = Version(stat.S_IFREG, None)
IGNORED = Version(-1, None)


def read_version(path: str | Path, limit: int = MAX_FILE_BYTES) -> Version:
    try:
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            return FOLDER
        if stat.S_ISLNK(status.st_mode):
            return Version(stat.S_IFLNK, os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return UNKNOWN
        with open(path, "rb", buffering=0) as file:
            return Version(status.st_mode, file.readall())
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return UNKNOWN


class Mirror:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.path = workspace.cache / "mirror.db"

    def update(self) -> int:
        """Brings the copy up to date, and returns its generation: the time in nanoseconds."""
        with transaction(self.path, SCHEMA) as database:
            newest = database.execute("SELECT max(generation) FROM copies").fetchone()[0] or 0
            generation = max(time.time_ns(), newest + 1)
            known = dict(database.execute("SELECT path, stamp FROM latest"))
            database.execute("DELETE FROM copies WHERE outdated AND outdated < ?", [generation - KEEP_NS])
            for path, mark, version in self._differences(known):
                if (
                    path not in known
                    or version == UNKNOWN
                    or version != version_at(database, path, generation)
                ):
                    # A file with no copy is only known to have changed by its stamp.
                    if version == UNKNOWN and known.get(path, "").rstrip("?") == mark.rstrip("?"):
                        continue
                    if path in known:
                        outdate = "UPDATE copies SET outdated = ? WHERE path = ? AND NOT outdated"
                        database.execute(outdate, (generation, path))
                    row = (path, generation, generation if version == ABSENT else 0, *version)
                    database.execute("INSERT INTO copies VALUES (?, ?, ?, ?, ?)", row)
                if version == ABSENT:
                    database.execute("DELETE FROM latest WHERE path = ?", [path])
                else:
                    database.execute("REPLACE INTO latest VALUES (?, ?)", (path, mark))
        return generation

    def _differences(self, known: dict[str, str]) -> Iterator[tuple[str, str, Version]]:
        tree, top = self.workspace.tree(), os.path.join(self.workspace.root, "")
        gone, space, settled = set(known), MAX_TOTAL_BYTES, time.time_ns() - SETTLE_NS
        for paths, mark, version in ((tree.folders, "folder", FOLDER), (tree.skipped, "ignored", IGNORED)):
            gone.difference_update(paths)
            yield from ((path, mark, version) for path in paths if known.get(path) != mark and is_utf8(path))
        for path in tree.files:
            try:
                status = os.lstat(top + path)
            except OSError:
                continue
            gone.discard(path)
            limit = min(MAX_FILE_BYTES, space)
            space -= status.st_size if status.st_size <= limit else 0
            if known.get(path) != (mark := stamp(status)):
                yield (
                    path,
                    mark if status.st_ctime_ns < settled else f"{mark}?",
                    read_version(top + path, limit),
                )
        for path in gone:
            if not os.path.lexists(top + path):
                yield path, "", ABSENT
            elif known[path] != "ignored":
                yield path, "ignored", IGNORED

    def changes_since(self, generation: int) -> Iterator[tuple[str, Version, Version]]:
        """Each path that differs now, with what it was and what it is. Ignored paths are left out."""
        if not self.path.exists():
            return
        now = self.update()
        with transaction(self.path, SCHEMA) as database:
            query = "SELECT DISTINCT path FROM copies INDEXED BY by_generation WHERE generation > ?"
            for (path,) in database.execute(query, [generation]).fetchall():
                before, after = version_at(database, path, generation), version_at(database, path, now)
                parents = (version_at(database, str(parent), generation) for parent in PurePath(path).parents)
                if IGNORED not in (before, after) and not (before == ABSENT and IGNORED in parents):
                    yield path, before, after


def version_at(database: sqlite3.Connection, path: str, generation: int) -> Version:
    query = (
        "SELECT mode, data FROM copies WHERE path = ? AND generation <= ? ORDER BY generation DESC LIMIT 1"
    )
    row = database.execute(query, (path, generation)).fetchone()
    return Version(*row) if row else ABSENT
