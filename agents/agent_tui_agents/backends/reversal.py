"""Takes paths back to earlier versions, without losing what was done to them since."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

from agent_tui_agents.backends.diffs import take_back, unified_diff
from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.encoding import encoding_of
from agent_tui_agents.backends.inventory import CACHES
from agent_tui_agents.backends.secrecy import has_secret_name
from agent_tui_agents.backends.versions import ABSENT, Version, is_direct
from agent_tui_agents.records import Changes

LARGEST_DIFF = 2_000_000  # characters in all, after which files are only named

CHANGED_SINCE = "you changed it afterwards"
NO_COPY = "no copy of it was kept"
NOT_COPYABLE = "it cannot be copied, so undoing would destroy it"
LAST_COPY = "it may be the last copy of something"
CHOSEN = "you chose to keep it"

# Who made a change: a file tool, a command, or a command that may have moved the file in from outside.
Origin = Literal["tool", "command", "elsewhere"]


@dataclass
class Reversal:
    """How one path gets from `now` back to `target`. `stuck` is the change that cannot be taken back."""

    path: str
    now: Version
    target: Version
    earliest: int = 0  # the first of the changes that it takes back
    origin: Origin = "tool"
    stuck: tuple[Version, Version] | None = None
    why: str = CHANGED_SINCE
    moved: str = ""  # the other end of a move, for what has no copy

    @property
    def is_pending(self) -> bool:
        return self.target != self.now

    @property
    def is_loss(self) -> bool:
        """Whether something that the user had stays gone."""
        before, after = self.stuck or (ABSENT, ABSENT)
        return before.is_irreplaceable or (bool(before.data) and after == ABSENT)

    def take_back(self, change: int, before: Version, after: Version, origin: Origin) -> None:
        """Call it for each change to the path, newest first."""
        if origin != "tool":
            self.origin = "command"
        if self.stuck:
            self.stuck = (before, self.stuck[1])
        elif origin == "elsewhere" and self.target == after:
            self.stuck, self.why = (before, after), LAST_COPY
        elif target := reverse(before, after, self.target):
            self.target, self.earliest = target, change
        else:
            self.stuck = (before, after)

    def leave(self, why: str) -> None:
        earliest = self.stuck[0] if self.stuck else self.target
        self.stuck, self.why = (earliest, self.now), why
        self.target, self.earliest = self.now, 0


def reverse(before: Version, after: Version, now: Version) -> Version | None:
    if now in (before, after) or (now.is_folder and after.is_folder):
        return before
    if before.data is None or after.data is None or now.data is None:
        return None
    if all(stat.S_ISREG(version.mode) for version in (before, after, now)):
        data = before.data if now.data == after.data else take_back(before.data, after.data, now.data)
        if data is not None:
            return Version(before.mode if now.mode == after.mode else now.mode, data)
    return None


def limit_to_reversible(reversals: list[Reversal]) -> None:
    """What has no copy can only be moved back. After a loss, what commands wrote may be all that is left."""
    pending = [item for item in reversals if item.is_pending]
    strays = {item.now: item for item in pending if not item.now.is_copied and item.target == ABSENT}
    for item in pending:
        if item.now == ABSENT and not item.target.is_copied and (stray := strays.pop(item.target, None)):
            item.moved, stray.moved = stray.path, item.path
    for item in pending:
        if not item.moved and not (item.target.is_copied and item.now.is_copied):
            item.leave(NOT_COPYABLE if item.target.is_copied else NO_COPY)
    if any(item.is_loss for item in reversals):
        restored = {item.target.data for item in pending}
        for item in pending:
            data = item.now.data or b""
            may_hold_it = data and data not in restored and (item.target == ABSENT or b"\0" in data)
            if item.origin == "command" and may_hold_it:
                item.leave(LAST_COPY)


def carry_out(root: Path, reversals: list[Reversal]) -> None:
    """Restores first and removes last, so that a failure on the way leaves too much and never too little."""
    pending = {item.path: item for item in reversals if item.is_pending}
    removals = [item for item in reversed(pending.values()) if item.target == ABSENT and not item.moved]
    restorals = [item for item in pending.values() if item.target != ABSENT]
    files = {PurePath(item.path) for item in restorals if not item.target.is_folder}
    in_the_way = {item.path for item in removals if not files.isdisjoint(PurePath(item.path).parents)}

    def each(step: Callable[[Path, Reversal], None], items: Iterable[Reversal]) -> None:
        for item in items:
            try:
                step(root, item)
            except OSError as error:
                for end in (item, pending.get(item.moved, item)):
                    end.leave(f"it cannot be written ({error.strerror or 'a link is in the way'})")

    each(put, (item for item in removals if item.path in in_the_way))
    each(part_from_twins, newly_linked(root, restorals))
    each(put, restorals)
    removals = [item for item in removals if item.path not in in_the_way]
    if all(item.is_pending for item in restorals):
        each(put, removals)
    else:
        for item in removals:
            item.leave(LAST_COPY)
    # Last, since a folder may have been read-only. Release 0.1.0 kept no permissions for folders.
    folders = [item for item in restorals if item.is_pending and item.target.is_folder]
    each(set_mode, (item for item in reversed(folders) if stat.S_IMODE(item.target.mode)))


def newly_linked(root: Path, restorals: list[Reversal]) -> list[Reversal]:
    """Files that a command hard-linked to others, which writing through the link would change too."""
    linked = {
        item.path: inode
        for item in restorals
        if item.origin == "command" and not item.moved and (inode := shared_inode(root / item.path))
    }
    targets = {root / item.path: item.target for item in restorals}
    wanted: dict[int | None, set[Version | None]] = {}  # what each inode's names are to hold
    for folder, _, names in os.walk(root) if linked else ():
        for path in (Path(folder, name) for name in names):
            wanted.setdefault(shared_inode(path), set()).add(targets.get(path))
    return [item for item in restorals if item.path in linked and len(wanted.get(linked[item.path], ())) > 1]


def shared_inode(path: Path) -> int | None:
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            return status.st_ino
    return None


def part_from_twins(root: Path, item: Reversal) -> None:
    if is_direct(path := root / item.path):
        path.unlink()


def set_mode(root: Path, item: Reversal) -> None:
    (root / item.path).chmod(stat.S_IMODE(item.target.mode))


def put(root: Path, item: Reversal) -> None:
    path, now, target = root / item.path, item.now, item.target
    if not is_direct(path):
        raise NotADirectoryError
    if now.is_folder and target.is_folder:
        return
    if now.is_folder:
        remove_folder(path)
    elif now != ABSENT and not (stat.S_ISREG(now.mode) and stat.S_ISREG(target.mode)):
        path.unlink(missing_ok=True)
    if target == ABSENT:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if item.moved:
        (root / item.moved).rename(path)
    elif target.is_folder:
        path.mkdir(exist_ok=True)
    elif stat.S_ISLNK(target.mode):
        path.symlink_to(os.fsdecode(target.data or b""))
    else:
        write_atomically(path, target.data or b"", target.mode)


def remove_folder(path: Path) -> None:
    """Fails unless it holds nothing but caches."""
    if CACHES.issuperset(names := os.listdir(path)):
        for name in names:
            shutil.rmtree(path / name)
    path.rmdir()


def report(reversals: list[Reversal]) -> Changes:
    changes: Changes = {"diff": "", "paths": [], "kept": []}
    parts, room = [], LARGEST_DIFF
    for item in reversals:
        shown = []
        if item.stuck and any(version.has_content for version in item.stuck):
            changes["kept"].append(item.path)
            changes.setdefault("why_kept", {})[item.path] = item.why
            shown.append(item.stuck)
        if item.is_pending and (item.target.has_content or item.now.has_content):
            changes["paths"].append(item.path)
            if item.origin == "command" and item.now.has_content and not item.moved:
                changes.setdefault("by_command", []).append(item.path)
            if not item.moved:
                shown.append((item.target, item.now))
            elif item.now == ABSENT:
                parts.append(f"{item.path} was moved to {item.moved}\n")
        for before, after in shown:
            is_private = item.origin != "tool" and has_secret_name(item.path)
            parts.append(describe(item.path, before, after, 0 if is_private else room))
            room -= len(parts[-1])
    changes["diff"] = "".join(parts)
    return changes


def describe(path: str, before: Version, after: Version, room: int) -> str:
    happened = "was removed" if after == ABSENT else "was created" if before == ABSENT else "changed"
    if before.data is None or after.data is None:
        return f"{path} {happened}, and {NO_COPY}\n"
    if before.data == after.data and before.mode and after.mode:
        return f"{path} changed from {stat.filemode(before.mode)} to {stat.filemode(after.mode)}\n"
    if max(len(before.data), len(after.data)) > room:
        return f"{path} {happened}\n"
    if not (was := encoding_of(before.data)) or not (now := encoding_of(after.data)):
        return f"Binary file {path} {happened}\n"
    old = before.data.decode(was, "replace") if before.has_content else None
    return unified_diff(path, old, after.data.decode(now, "replace") if after.has_content else None)
