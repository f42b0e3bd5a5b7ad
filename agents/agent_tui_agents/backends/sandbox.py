"""Confines a command with bubblewrap: it reads the system, and writes only the workspace and /tmp."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from agent_tui_agents.backends.secrecy import credential_stores, has_secret_name
from agent_tui_agents.backends.workspace import PROTECTED, Workspace
from agent_tui_agents.settings.folders import private

ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
# Replaced by empty folders. They hold the sockets of Docker, ssh-agent, D-Bus, X11 and tmux.
TEMPORARY = ("/tmp", "/var/tmp", "/run")
BUILD_CACHES = ("go-build", "pip", "uv", "ccache", "deno", "zig")  # their tools fail if they cannot write

Mount = tuple[str | Path, ...]


@cache
def bubblewrap() -> str | None:
    """Its path, if it is installed and the kernel lets it work."""
    if program := shutil.which("bwrap"):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run([program, *ISOLATION, "true"], capture_output=True, check=True, timeout=20)
            return program
    return None


def confine(
    command: Sequence[str],
    workspace: Workspace,
    env: Mapping[str, str],
    instead: Path | None,
    borrow: Sequence[str],
) -> list[str]:
    """The command line that runs `command` in the sandbox. A later mount covers an earlier one."""
    root, source = workspace.root, instead or workspace.root
    temporary = [*TEMPORARY, env.get("TMPDIR"), env.get("XDG_RUNTIME_DIR")]
    emptied = sorted({Path(path).resolve() for path in temporary if path and os.path.isdir(path)})
    caches = Path(env.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    shown = [path for path in toolchains(command, root, env) if within(path, emptied) and path not in emptied]

    mounts: list[Mount] = [("--tmpfs", folder) for folder in emptied]
    mounts += map(read_only, shown)
    if caches.is_dir() and not within(caches, [root, *emptied]):
        mounts.append(("--tmpfs", caches))
        mounts += [read_only(path) for path in caches.iterdir() if path.name not in BUILD_CACHES]
    mounts.append(("--bind", source, root))
    mounts += [read_only(root / name) for name in borrow]
    mounts += protecting(workspace, source)
    covered: list[Path] = []
    for path in sorted({Path(os.path.realpath(path)) for path in off_limits(workspace)}):
        visible = within(path, [root, *shown]) or not within(path, emptied)
        if visible and os.path.exists(path) and not root.is_relative_to(path) and not within(path, covered):
            mounts.append(("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path))
            covered.append(path)
    options = [str(word) for mount in mounts for word in mount]
    return [str(bubblewrap()), *ISOLATION, *options, "--chdir", str(root), "--", *command]


def read_only(path: Path) -> Mount:
    return ("--ro-bind-try", path, path)


def protecting(workspace: Workspace, source: Path) -> Iterator[Mount]:
    """Keeps a command from changing repositories and our settings inside the workspace."""
    root, names = workspace.root, [*PROTECTED]
    if source == root:
        names += [path for path in workspace.tree().skipped if path.endswith("/.git")]
        # In a home folder, ours must exist to be hidden, and their parents must not be renamed away.
        ours = [private(folder) for folder in workspace.private if folder.is_relative_to(root)]
        parents = {parent for folder in ours for parent in folder.parents if root in parent.parents}
        yield from (("--bind", parent, parent) for parent in sorted(parents))
    for name in names:
        if (real := Path(os.path.realpath(source / name))).is_relative_to(source):
            yield ("--ro-bind-try", real, root / real.relative_to(source))


def within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def off_limits(workspace: Workspace) -> list[Path]:
    at_home = [path for path in Path.home().glob("*") if has_secret_name(str(path)) and path.is_file()]
    return [*workspace.private, *credential_stores(), *at_home, *map(Path, sockets())]


def toolchains(command: Sequence[str], root: Path, env: Mapping[str, str]) -> Iterator[Path]:
    """What the command needs in order to start, which must stay readable even under /tmp or /run."""
    named = re.findall(r"/[^\s'\"=:;]+/bin(?=/)", " ".join(command))
    searched = [path for name in ("PATH", "PYTHONPATH") for path in env.get(name, "").split(os.pathsep)]
    folders = [Path(os.path.normpath(path)) for path in (*named, *searched) if os.path.isabs(path)]
    for folder in dict.fromkeys([*folders, (root / ".venv/bin").resolve()]):
        if os.path.isdir(folder) and not folder.is_relative_to(root):
            yield folder.parent if folder.name == "bin" and str(folder.parent) not in TEMPORARY else folder


def sockets() -> list[str]:
    """A read-only mount does not stop a connection, so each listening socket is covered."""
    with suppress(OSError):
        rows = (line.split(None, 7) for line in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines())
        return [row[7] for row in rows if len(row) == 8 and row[7][0] == "/" and row[7][:5] != "/dev/"]
    return []
