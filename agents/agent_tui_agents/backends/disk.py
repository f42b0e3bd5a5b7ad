"""Whole-file writes that cannot be seen half done, and private databases."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """An existing file keeps its owner, its hard links and, unless `mode` is given, its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if old and old.st_nlink > 1 and os.access(path, os.W_OK) and not path.is_symlink():
        _write_in_place(path, data, mode)
        return
    draft = path.with_name(f".{uuid4().hex[:12]}.tmp")
    try:
        with draft.open("xb") as file:
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                mode = old.st_mode if mode is None else mode
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_in_place(path: Path, data: bytes, mode: int | None) -> None:
    """Replacing a hard-linked file would part it from its other names."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:  # it grows first, so that a full disk finds the old text whole
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
    if mode is not None and stat.S_IMODE(mode) != stat.S_IMODE(path.stat().st_mode):
        path.chmod(stat.S_IMODE(mode))


def stamp(status: os.stat_result) -> str:
    """Differs once a file has changed."""
    return f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}"


@contextmanager
def transaction(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """Opens a database that only this user can read, and holds its write lock."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not path.exists():
        path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=300)) as database, database:
            database.executescript(f"BEGIN IMMEDIATE; {schema}")
            yield database
    except sqlite3.DatabaseError as error:
        raise OSError(f"Cannot use {path}: {error}. Check the free space, or delete that file.") from error
