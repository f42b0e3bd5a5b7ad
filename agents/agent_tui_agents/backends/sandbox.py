"""Confines a command with bubblewrap: it reads the system, and writes only the workspace and /tmp."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from agent_tui_agents.backends.protection import fewest_mounts
from agent_tui_agents.backends.workspace import PROTECTED, Workspace
from agent_tui_agents.settings.folders import private

ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
# Replaced by empty folders. They hold the sockets of Docker, ssh-agent, D-Bus, X11 and tmux.
TEMPORARY = ("/tmp", "/var/tmp", "/run")
BUILD_CACHES = ("go-build", "pip", "uv", "ccache", "deno", "zig")  # their tools fail if they cannot write
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")  # on from Ubuntu 24.04

Mount = tuple[str | Path, ...]


@cache
def _trial() -> tuple[str | None, str]:
    """Bubblewrap's path if it works, and otherwise what is wrong and what to do."""
    if not (program := shutil.which("bwrap")):
        if sys.platform != "linux":
            return None, "The sandbox needs Linux."
        return None, "Bubblewrap is not installed. Install your distribution's bubblewrap package."
    try:
        tried = subprocess.run([program, *ISOLATION, "true"], capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.SubprocessError) as error:
        return None, f"Bubblewrap cannot start: {error}."
    if not tried.returncode:
        return program, ""
    said = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    with suppress(OSError):
        if APPARMOR_SWITCH.read_text().strip() == "1":
            return None, (
                f"Bubblewrap is installed, but AppArmor blocks it ({said}). "
                f"Give {program} a profile that allows user namespaces, as docs/safety.md shows."
            )
    return None, (
        f"Bubblewrap is installed, but this system does not let it work ({said}). "
        "Allow unprivileged user namespaces, in the kernel or the container's settings."
    )


def bubblewrap() -> str | None:
    return _trial()[0]


def why_no_sandbox() -> str:
    return _trial()[1]


def confine(
    command: Sequence[str],
    workspace: Workspace,
    env: Mapping[str, str],
    instead: Path | None,
    borrow: Sequence[str],
    protect: Collection[str],
    hide: Collection[Path],
) -> list[str]:
    """The command line that runs `command` in the sandbox. A later mount covers an earlier one.

    `protect` names paths of the workspace that stay read-only.
    """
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
    # In a home folder, ours must exist to be hidden.
    ours = [private(folder) if folder.is_relative_to(source) else folder for folder in workspace.private]
    secret = {Path(os.path.realpath(path)) for path in (*ours, *hide)}
    hidden = sorted(secret | {Path(os.path.realpath(path)) for path in sockets()})
    if not instead:
        mounts += pinning(secret, root)
        places = (root / path for path in fewest_mounts(protect))
        mounts += [read_only(place) for place in places if not place.is_symlink()]  # no mount can cover one
    for name in PROTECTED:
        if (real := Path(os.path.realpath(source / name))).is_relative_to(source):
            mounts.append(("--ro-bind-try", real, root / real.relative_to(source)))
    covered: list[Path] = []
    for path in hidden:
        visible = within(path, [root, *shown]) or not within(path, emptied)
        if visible and is_reachable(path) and not root.is_relative_to(path) and not within(path, covered):
            mounts.append(("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path))
            covered.append(path)
    options = [str(word) for mount in mounts for word in mount]
    return [str(bubblewrap()), *ISOLATION, *options, "--chdir", str(root), "--", *command]


def read_only(path: Path) -> Mount:
    return ("--ro-bind-try", path, path)


def pinning(paths: Collection[Path], root: Path) -> list[Mount]:
    """A folder that is mounted cannot be renamed, which would take a secret out from under its name."""
    parents = {parent for path in paths for parent in path.parents if root in parent.parents}
    return [("--bind", parent, parent) for parent in sorted(parents)]


def is_reachable(path: Path) -> bool:
    """Root has no special powers in the sandbox, where a mount in another user's private folder fails."""
    if not os.path.exists(path):
        return False
    if os.getuid():
        return True
    folders, groups = map(os.stat, path.parents), {os.getgid(), *os.getgroups()}
    return all(
        not each.st_uid or each.st_mode & (0o010 if each.st_gid in groups else 0o001) for each in folders
    )


def within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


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
