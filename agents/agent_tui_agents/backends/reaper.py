"""Runs one command, and leaves no process behind when it exits or when standard input closes.

The engine holds the other end of standard input, so this works even if the engine is killed outright.
It is a script: `reaper.py [GUARDED_PATH...] -- COMMAND...`. It imports little, to start quickly.
"""

import os
import select
import signal
import sys
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, daemons that leave the process group then become our children."""
    with suppress(ImportError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children() -> list[int]:
    found: list[int] = []
    with suppress(ChildProcessError, FileNotFoundError):
        os.waitpid(-1, os.WNOHANG)  # raises when there is none, which saves the search
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(pid))
    return found


def run(command: list[str]) -> int:
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    pid = os.posix_spawnp(
        command[0],
        command,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setpgroup=0,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    ended = status = 0
    while not ended:
        if 0 in select.select([0, woken], [], [])[0] or signal.SIGTERM in os.read(woken, 4096):
            break
        ended, status = os.waitpid(pid, os.WNOHANG)
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    if not ended:
        status = os.waitpid(pid, 0)[1]
    with suppress(PermissionError):
        while orphans := children():
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def set_aside(paths: list[str]) -> bool:
    """A path that does not exist cannot be mounted read-only, so one that appeared is renamed."""
    moves = {path: f"{path}.blocked-{os.urandom(3).hex()}" for path in paths if os.path.lexists(path)}
    for path, aside in moves.items():
        os.rename(path, aside)
    for path, aside in moves.items():
        print(f"{os.path.basename(path)} is protected, so it was renamed to {os.path.basename(aside)}.")
    return bool(moves)


def main() -> int:
    split = sys.argv.index("--")
    guarded, command = sys.argv[1:split], sys.argv[split + 1 :]
    adopt_orphans()
    try:
        code = run(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}")
        return 127
    return (code or 1) if set_aside(guarded) else code


if __name__ == "__main__":
    sys.exit(main())
