"""Finds damage in a session's database, and saves all that was written before it.

The log is only appended to, and a record refers only to earlier values. So any start of it is a session.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from agent_tui_graphs.runtime.storage.blobs import digest, newest_reference
from agent_tui_graphs.runtime.storage.log import FORMAT, SCHEMA

Row = tuple[Any, ...]

# These are faults of the machine, and say nothing about the file.
OUTSIDE_FAULTS = (
    *("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR", "SQLITE_FULL"),
    *("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM", "SQLITE_PROTOCOL"),
)


def is_damaged(path: Path) -> bool:
    if not path.exists():
        return True
    try:
        with closing(sqlite3.connect(path)) as database:
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                return False
            database.execute("BEGIN")  # one view for every query
            if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                return True
            written = database.execute("SELECT count(*) FROM log").fetchone()[0]
            return not written or len(_intact(database)["log"]) < written
    except sqlite3.DatabaseError as error:
        return not _is_outside_fault(error)


def salvage(path: Path) -> Path:
    """Replaces the database with its intact start. Returns where the damaged one is kept."""
    path.touch(0o600)
    with closing(sqlite3.connect(path)) as old:
        with suppress(sqlite3.DatabaseError):
            old.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that was cut short
        tables = _intact(old)
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    with closing(sqlite3.connect(draft)) as new:
        new.executescript(SCHEMA)
        with new:
            for table, rows in tables.items():
                if rows:
                    new.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        new.execute("PRAGMA journal_mode = WAL")
    kept = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.db")
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")
    draft.rename(path)
    return kept


def _intact(database: sqlite3.Connection) -> dict[str, list[Row]]:
    def is_whole(blob: Row) -> bool:
        return isinstance(blob[2], bytes) and digest(blob[2]) == blob[1]

    blobs = list(takewhile(is_whole, _rows(database, "blobs")))
    branches = list(_rows(database, "branches"))

    def is_readable(record: Row) -> bool:
        _, branch, _, _, value = record
        try:
            return bool(0 <= branch <= len(branches) and newest_reference(value) <= len(blobs))
        except (ValueError, TypeError):
            return False

    log = list(takewhile(is_readable, _rows(database, "log")))
    return {"blobs": blobs, "branches": branches[: log[-1][1] if log else 0], "log": log}


def _rows(database: sqlite3.Connection, table: str) -> Iterator[Row]:
    """Rows 1, 2, 3 and so on, until one is missing or cannot be read."""
    try:
        for number, row in enumerate(database.execute(f"SELECT * FROM {table} ORDER BY rowid"), 1):
            if row[0] != number:
                return
            yield row
    except sqlite3.DatabaseError as error:
        if _is_outside_fault(error):
            raise


def _is_outside_fault(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(OUTSIDE_FAULTS)
