"""`keeper.py LOCK COMMAND...` runs the command until no process holds the lock."""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

PR_SET_PDEATHSIG = 1
GRACE_SECONDS = 5


def keep(lock: str, command: list[str]) -> None:
    server = subprocess.Popen(command, start_new_session=True, preexec_fn=end_with_parent)
    threading.Thread(target=_stop_when_unused, args=(lock, server), daemon=True).start()
    server.wait()
    with suppress(OSError):
        os.killpg(server.pid, signal.SIGKILL)  # model runners that it left behind


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop_when_unused(lock: str, server: "subprocess.Popen[bytes]") -> None:
    # Held until the keeper ends, so a newcomer waits for the port to be free and then starts afresh.
    fcntl.flock(os.open(lock, os.O_RDWR), fcntl.LOCK_EX)
    server.terminate()
    try:
        server.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
