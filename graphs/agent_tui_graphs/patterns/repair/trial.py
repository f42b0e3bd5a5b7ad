"""A copy of the workspace in which changes are tested, so that the real files are written only once."""

import asyncio
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from agent_tui_agents.backends.disk import stamp
from agent_tui_agents.backends.inventory import surveyor
from agent_tui_agents.backends.listing import ENVIRONMENT_MARKS, GENERATED
from agent_tui_agents.backends.protection import MOST_MOUNTS
from agent_tui_agents.backends.secrecy import SecretRule
from agent_tui_agents.backends.shell import Finished
from agent_tui_agents.backends.text import bytes_for
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import Stop
from agent_tui_agents.harness import Harness

LARGEST_COPY = 2_000_000_000
LARGEST_IGNORED = 50_000_000  # a larger ignored file or folder is lent read-only
LENT = (".git", "node_modules", ".venv", ".tox", ".nox")
BYTECODE = "__pycache__/trial"


class Trial:
    """In the sandbox the copy stands at the workspace's own path, where editable installs point."""

    def __init__(self, harness: Harness, folder: Path) -> None:
        self.shell, self.workspace, self.folder = harness.shell, harness.workspace, folder
        self._copy = Workspace(folder)
        self._lent: list[str] = []
        self._secrets: list[str] = []  # never copied, but lent
        self._stamps: dict[str, tuple[str, str]] = {}  # of each file and its copy, when it was copied
        self._used: set[str] | None = None  # the ignored paths that were copied
        self._is_secret = SecretRule()
        self._clock = 0

    async def run(
        self, command: str, edits: Mapping[str, str], patience: float, env: Mapping[str, str] | None = None
    ) -> Finished:
        """Gives up once the command has printed nothing for `patience` seconds."""
        await asyncio.to_thread(self._lay_out, edits)
        root = self.workspace.root if self.shell.sandboxed else self.folder
        # Installed packages are read-only here. Without a place for their bytecode, every run compiles them.
        extra = {"PYTHONPYCACHEPREFIX": str(root / BYTECODE), "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
        if not self.shell.sandboxed:
            command = command.replace(str(self.workspace.root), str(root))
            first = [str(root / "src"), str(root), os.environ.get("PYTHONPATH")]
            extra["PYTHONPATH"] = os.pathsep.join(filter(None, first))
        printed: list[str] = []

        def heard(text: str) -> None:
            printed.append(text)
            if not silence.expired():
                silence.reschedule(asyncio.get_running_loop().time() + patience)

        try:
            async with asyncio.timeout(patience) as silence:
                done = await self.shell.run(
                    command, show=heard, instead=self.folder, borrow=[*self._lent, *self._secrets], env=extra
                )
        except TimeoutError:
            done = Finished(124, "".join(printed), timed_out=True)
        output = done.output.replace(str(self.folder), str(self.workspace.root))
        return Finished(done.code, output, done.timed_out)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _lay_out(self, edits: Mapping[str, str]) -> None:
        """Undoes the last candidate and whatever its tests wrote, then writes this one."""
        tree, found = self.workspace.tree(), surveyor(self.workspace).by_name()
        self._is_secret = self.workspace.secret_rule(tree)
        self._secrets = [path for path in found.having("secret")[:MOST_MOUNTS] if path not in edits]
        if self._used is None:
            if sum(_size(self.workspace.root / path) for path in tree.files) > LARGEST_COPY:
                raise Stop(
                    f"The workspace holds over {LARGEST_COPY // 10**9} GB, too much to copy for testing. "
                    "List its data in .gitignore, or choose a smaller folder with --workspace."
                )
            self._used = self._bring_ignored(tree.skipped)
        left = self._copy.tree()
        for path in {*left.files} - {*tree.files, *self._lent, *self._used}:
            (self.folder / path).unlink(missing_ok=True)
        for path in sorted({*left.folders} - {*tree.folders}, reverse=True):
            with suppress(OSError):  # it still holds ignored files
                (self.folder / path).rmdir()
        for path in tree.folders:
            self._place(path).mkdir(exist_ok=True)
        for path in {*tree.files} - {*edits}:
            with suppress(OSError):  # unreadable or just deleted, so the command could not read it either
                self._refresh(path)
        for path, text in edits.items():
            target = self._place(path)
            target.unlink(missing_ok=True)
            target.write_bytes(bytes_for(self.workspace.root / path, text))
            with suppress(FileNotFoundError):
                shutil.copymode(self.workspace.root / path, target)
            self._stamps[path] = ("", "")
            self._age(target)

    def _place(self, path: str) -> Path:
        """A test may have left a link where a folder was, and nothing may be written through it."""
        for part in (*reversed(PurePath(path).parents[:-1]), PurePath(path)):
            if (self.folder / part).is_symlink():
                (self.folder / part).unlink()
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path

    def _refresh(self, path: str) -> None:
        source, target = self.workspace.root / path, self.folder / path
        stamps = self._stamps.get(path)
        if os.path.lexists(target) and stamps == (stamp(source.lstat()), stamp(target.lstat())):
            return
        self._place(path).unlink(missing_ok=True)
        self._copy_file(source, target)
        if stamps:
            self._age(target)
        self._stamps[path] = stamp(source.lstat()), stamp(target.lstat())

    def _copy_file(self, source: str | Path, target: str | Path) -> None:
        if os.path.islink(source) or not self._is_secret(str(source)):
            shutil.copy2(source, target, follow_symlinks=False)

    def _age(self, target: Path) -> None:
        """Python trusts bytecode whose source has the same size and second, so no second is used twice."""
        self._clock = max(self._clock + 1, int(time.time()) + 1)
        os.utime(target, (self._clock, self._clock), follow_symlinks=False)

    def _bring_ignored(self, paths: list[str]) -> set[str]:
        """Tests may need generated files and installed packages. They never need a cache."""
        self.folder.mkdir(parents=True, exist_ok=True)
        copied = set()
        for path in paths:
            source = self.workspace.root / path
            if source.name in LENT or any(os.path.exists(source / mark) for mark in ENVIRONMENT_MARKS):
                self._lent.append(path)
            elif source.name in GENERATED or source in self.workspace.private or _is_cache(source):
                continue
            elif _exceeds(source, LARGEST_IGNORED):
                self._lent.append(path)
            else:
                with suppress(OSError):  # a socket, or a file that we may not read
                    if source.is_dir() and not source.is_symlink():
                        ignore = shutil.ignore_patterns("__pycache__")
                        shutil.copytree(source, self._place(path), True, ignore, self._copy_file)
                    elif source.is_file():
                        self._copy_file(source, self._place(path))
                copied.add(path)
        return copied


def _is_cache(path: Path) -> bool:
    return os.path.exists(path / "CACHEDIR.TAG")


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.lstat().st_size
    return 0


def _exceeds(path: Path, limit: int) -> bool:
    limit -= _size(path)
    for folder, _, names in os.walk(path):
        limit -= sum(4096 + _size(Path(folder, name)) for name in names)
        if limit < 0:
            break
    return limit < 0


_open: dict[Path, Trial] = {}


def trial(harness: Harness, name: str) -> Trial:
    """One copy serves a whole repair, which keeps its builds warm. A resumed session starts a new one."""
    folder = (harness.session.folder / "trials" / name).resolve()
    if folder not in _open:
        _open[folder] = Trial(harness, folder)
        _open[folder].discard()
        harness.cleanup.callback(close, folder)
    return _open[folder]


def close(folder: Path) -> None:
    if opened := _open.pop(folder, None):
        opened.discard()
