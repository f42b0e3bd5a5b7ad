"""An Ollama server that runs for as long as some copy of agent-tui uses it."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from agent_tui_agents.errors import Stop
from agent_tui_agents.settings.folders import data_dir, private
from agent_tui_agents.settings.hosts import OLLAMA_PORT, is_local

START_SECONDS = 60


def private_copy() -> Path:
    """The folder for an Ollama of our own, and for its models."""
    return data_dir() / "ollama"


def private_program() -> Path:
    return private_copy() / "env" / "bin" / "ollama"


def find_program() -> str | None:
    return shutil.which("ollama") or shutil.which(str(private_program()))


def runs_cpu_build() -> bool:
    """Whether this machine's Ollama is a private copy that cannot use a graphics card."""
    installed = private_copy().glob("env/conda-meta/ollama-*-cpu*.json")
    return any(installed) and find_program() == str(private_program())


class LocalServer:
    """Each user holds a shared lock, which the system frees however the user ends. See `keeper.py`."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.url = url
        self.address = (parts.hostname or "", parts.port or 80)
        self.possible = is_local(url) and url == f"http://{parts.netloc}" and not parts.username
        self._folder = data_dir() / "servers" / str(self.address[1])

    @property
    def expected(self) -> bool:
        """Any other local port may be a tunnel that is down, so only set-up starts a server there."""
        return self.possible and (self.address[1] == OLLAMA_PORT or self._folder.exists())

    def join(self) -> bool:
        """Whether a server runs. If another copy started it, it now stays until this process ends."""
        if self._folder.exists():
            self._hold()
        return self._listening()

    def start(self, program: str) -> None:
        private(data_dir())
        private(self._folder)
        self._hold()
        with (self._folder / "start.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not self._listening():
                self._launch(program)

    def _hold(self) -> None:
        # Never closed: the lock lasts as long as this process.
        fcntl.flock(os.open(self._folder / "users.lock", os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_SH)

    def _listening(self) -> bool:
        try:
            socket.create_connection(self.address, timeout=2).close()
        except OSError:
            return False
        return True

    def _launch(self, program: str) -> None:
        environment = os.environ | {"OLLAMA_HOST": self.url, "OLLAMA_NO_CLOUD": "1"}
        if program == str(private_program()):
            environment["HOME"] = str(private_copy())  # it keeps its key and its models under the home
        log, lock = self._folder / "log", self._folder / "users.lock"
        with log.open("w") as output:
            keeper = subprocess.Popen(
                [sys.executable, "-I", Path(__file__).with_name("keeper.py"), lock, program, "serve"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._listening():
            if keeper.poll() is not None or time.monotonic() > deadline:
                last = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Stop(f"{program} did not start: {last or 'it printed nothing'}. Its log is {log}.")
            time.sleep(0.02)
