"""A session's database: one log of records, only ever appended to.

Each record has a tick and a branch. A branch sees its own records, and its parent's up to the tick where it
forked. So a rewind copies and deletes nothing, and events, checkpoints and notes all go back together.
"""

import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_graphs.runtime.storage.blobs import Blobs, OnObject, fields_only

FORMAT = 1
NOW = sys.maxsize
SCHEMA = f"""
BEGIN;
CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB UNIQUE, data BLOB);
CREATE TABLE log (tick INTEGER PRIMARY KEY, branch INTEGER, kind TEXT, key TEXT, value BLOB);
CREATE INDEX log_by_key ON log (kind, key);
CREATE TABLE branches (id INTEGER PRIMARY KEY, parent INTEGER, tick INTEGER);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Kind = Literal["event", "checkpoint", "head", "writes", "mark", "visit", "call", "note", "saved"]
View = dict[int, int]  # each visible branch, with its last visible tick


class StorageError(Stop):
    """The session could not be written."""


class Record(NamedTuple):
    tick: int
    branch: int
    key: str
    data: bytes


class Log:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()  # nodes that are plain functions run in threads
        try:
            path.touch(0o600)
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._prepare()
        except (sqlite3.OperationalError, OSError) as error:
            raise self._unwritable(error) from error
        except sqlite3.DatabaseError as error:
            raise UsageError(
                f"{path} is damaged ({error}). Delete the session, or start a new one."
            ) from error
        self._blobs = Blobs(self._database)
        self.branch: int = self._database.execute("SELECT coalesce(max(id), 0) FROM branches").fetchone()[0]
        self.view = self.view_at(self.branch, NOW)

    def _prepare(self) -> None:
        version = self._database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise UsageError(
                f"{self._path} was saved by a newer agent-tui (format {version}). Upgrade to open it."
            )
        self._database.execute("PRAGMA synchronous = NORMAL")
        if version == 0:
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.executescript(SCHEMA)

    def _unwritable(self, error: Exception) -> StorageError:
        advice = "If the disk is full, free some space and continue."
        return StorageError(f"The session cannot be saved in {self._path.parent}: {error}. {advice}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._lock:
            try:
                with self._database:
                    yield
            except BaseException as error:
                self._blobs.forget()
                if isinstance(error, sqlite3.OperationalError):
                    raise self._unwritable(error) from error
                raise

    def add(self, *records: tuple[Kind, str, Any]) -> None:
        """All of them or none. They outlive this process; `add_durably` also outlives a power cut."""
        with self._writing():
            rows = [(self.branch, kind, key, self._blobs.pack(value)) for kind, key, value in records]
            self._database.executemany("INSERT INTO log VALUES (NULL, ?, ?, ?, ?)", rows)

    def add_durably(self, *records: tuple[Kind, str, Any]) -> None:
        with self._lock:
            self._database.execute("PRAGMA synchronous = FULL")
            try:
                self.add(*records)
            finally:
                self._database.execute("PRAGMA synchronous = NORMAL")

    def records(
        self,
        kind: Kind,
        key: str | None,
        view: View | None,
        last: bool = False,
        after: int = 0,
        limit: int = -1,
    ) -> Iterator[Record]:
        """Oldest first, or only the `last`. No key means any key, and no view means every branch."""
        query = "SELECT tick, branch, key, value FROM log WHERE kind = ?"
        query += f" AND tick > {after}"
        query += " AND key = ?" if key is not None else ""
        if view is not None:
            limits = " ".join(f"WHEN {branch} THEN {tick}" for branch, tick in view.items())
            query += f" AND tick <= CASE branch {limits} ELSE 0 END"
        query += " ORDER BY tick DESC LIMIT 1" if last else f" ORDER BY tick LIMIT {limit}"
        with self._lock:
            rows = self._database.execute(query, (kind,) if key is None else (kind, key)).fetchall()
        return map(Record._make, rows)

    def value(self, record: Record, on_object: OnObject = fields_only) -> Any:
        with self._lock:
            return self._blobs.unpack(record.data, on_object)

    def values(self, kind: Kind, key: str, view: View | None) -> list[Any]:
        return [self.value(record) for record in self.records(kind, key, view)]

    def last(self, kind: Kind, key: str | None, view: View | None) -> Any:
        record = next(self.records(kind, key, view, last=True), None)
        return self.value(record) if record else None

    def view_at(self, branch: int, tick: int) -> View:
        view = {branch: tick}
        with self._lock:
            while branch:
                query = "SELECT parent, tick FROM branches WHERE id = ?"
                branch, tick = self._database.execute(query, (branch,)).fetchone()
                view[branch] = tick
        return view

    def fork(self, at: Record) -> None:
        with self._writing():
            self._database.execute(
                "INSERT INTO branches VALUES (?, ?, ?)", (self.branch + 1, at.branch, at.tick)
            )
        self.branch += 1
        self.view = self.view_at(self.branch, NOW)

    def close(self) -> None:
        with self._lock:
            self._database.close()
