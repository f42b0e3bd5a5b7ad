"""What is at a path at one moment."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

REBUILDABLE = "rebuildable "


class Version(NamedTuple):
    """`data` is a file's bytes or a link's target. With no copy it is None, and `identity` stands in."""

    mode: int
    data: bytes | None
    identity: str = ""

    @property
    def is_copied(self) -> bool:
        return self.data is not None

    @property
    def is_folder(self) -> bool:
        """One whose entries are recorded each by itself."""
        return stat.S_ISDIR(self.mode) and self.is_copied

    @property
    def has_content(self) -> bool:
        return self != ABSENT and not self.is_folder

    @property
    def is_irreplaceable(self) -> bool:
        return not self.is_copied and not self.identity.startswith(REBUILDABLE)

    def columns(self) -> tuple[int, bytes | str]:
        return self.mode, self.identity if self.data is None else self.data


ABSENT = Version(0, b"")


def from_columns(mode: int, stored: bytes | str | None) -> Version:
    return Version(mode, stored) if isinstance(stored, bytes) else Version(mode, None, stored or "")


def identify(status: os.stat_result) -> str:
    """Stays the same when it is moved, and differs once a file is written."""
    if stat.S_ISDIR(status.st_mode):
        return str(status.st_ino)
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def uncopied(status: os.stat_result, rebuildable: bool = False) -> Version:
    return Version(stat.S_IFMT(status.st_mode), None, (REBUILDABLE if rebuildable else "") + identify(status))


def read_version(path: str | Path, limit: int) -> Version:
    try:
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            return Version(status.st_mode, b"")
        if stat.S_ISLNK(status.st_mode):
            return Version(stat.S_IFLNK, os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return uncopied(status)
        with open(path, "rb", buffering=0) as file:
            return Version(status.st_mode, file.readall())
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return Version(stat.S_IFREG, None, "unreadable")


def read_like(path: Path, known: Version, limit: int) -> Version:
    """In a form that can be compared with `known`. What was left unread before is not read now."""
    if known.is_copied or not os.path.lexists(path):
        return read_version(path, limit)
    return uncopied(path.lstat(), rebuildable=not known.is_irreplaceable)


def is_direct(path: Path) -> bool:
    """False once a folder on the way has become a link, which could lead anywhere."""
    return os.path.realpath(path.parent) == str(path.parent)
