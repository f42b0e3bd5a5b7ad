"""The cluster's child processes. Each writes to a log, and ends when its parent does."""

import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.setup.keeper import end_with_parent

START_SECONDS, STOP_SECONDS = 120, 15


class Child:
    def __init__(
        self, name: str, command: Sequence[str | Path], folder: Path, fds: Sequence[int] = ()
    ) -> None:
        self.name, self._log = name, folder / f"{name.lower().replace(' ', '-')}.log"
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=fds,
                start_new_session=True,  # so that Ctrl+C stops the workers before their databases
                preexec_fn=end_with_parent,
            )

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.ended or time.monotonic() > deadline:
                raise self.failure("did not start")
            time.sleep(0.05)

    def failure(self, what: str) -> Stop:
        last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return Stop(f"{self.name} {what}: {last or 'it printed nothing'}\nIts log is {self._log}.")

    def ask_to_stop(self) -> None:
        self.process.send_signal(signal.SIGINT)  # on SIGTERM, PostgreSQL would wait for its clients

    def wait_for_stop(self) -> None:
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def stop(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait_for_stop()
