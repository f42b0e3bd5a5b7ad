"""Takes one path back to an earlier version, without losing what was done to it since."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from typing_extensions import TypedDict

from agent_tui_agents.backends.diffs import take_back, unified_diff
from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.mirror import ABSENT, FOLDER, Version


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
    earliest: int = 0  # the first of the changes that it takes back
    stuck: tuple[Version, Version] | None = None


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
