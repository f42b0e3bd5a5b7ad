"""`agent-tui cluster`: Aegra on PostgreSQL and Redis, with several workers behind one port."""

import os
import signal
import socket
import sys
import time
from argparse import Namespace
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.local_server import prepare
from agent_tui.cli.terminal import UNTRUSTED, YELLOW, size, tell
from agent_tui.cluster import config, databases
from agent_tui.cluster.processes import Child, stop
from agent_tui.server.token import VARIABLE, given_token, stored_token, token_file
from agent_tui_agents.backends.workspace import folder_key
from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import data_dir, private
from agent_tui_agents.settings.load import load_settings
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.patterns import registry

NO_AEGRA = "The cluster needs Aegra. In the checkout, run: pip install '.[cluster]'"


def main(args: Namespace) -> NoReturn:
    launch = launch_of(args)
    loaded = load_settings(launch)
    settings, graphs = loaded.settings, _graphs(loaded.settings, args.graph)
    if not find_spec("aegra_api"):
        raise UsageError(NO_AEGRA)
    if os.geteuid() == 0:
        raise UsageError("PostgreSQL does not run as root. Start the cluster as an ordinary user.")
    token, folder = given_token() or stored_token(), _folder(settings.workspace)
    with _lock(folder), _listen(args.port) as listener:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.default_int_handler)  # as Ctrl+C does, they stop the children
        prepare(launch)
        programs = databases.find_programs(
            lambda total: tell(f"Downloading PostgreSQL and Redis from conda-forge, once ({size(total)}).")
        )
        with databases.running(programs, folder, args.workers) as running:
            given = config.Config(
                graphs=graphs,
                workspace=str(settings.workspace),
                flags=launch["flags"] | {"approve": settings.approve},
                token=token,
                variables=running.variables,
            )
            config.write(folder, given)
            workers = Workers(folder, listener)
            try:
                for number in range(1, args.workers + 1):
                    workers.start(f"Worker {number}")  # one by one, since the first makes the tables
                if loaded.untrusted:
                    tell(UNTRUSTED, YELLOW)
                url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                tell(f"Serving {settings.workspace} at {url} with --approve {settings.approve}")
                tell(f"The key is in {VARIABLE if given_token() else token_file()}, and the logs in {folder}")
                workers.keep_running(running.children)
            finally:
                stop(list(workers.children.values()))


class Workers:
    def __init__(self, folder: Path, listener: socket.socket) -> None:
        self._folder, self._socket = folder, listener.fileno()
        self.children: dict[str, Child] = {}

    def start(self, name: str) -> None:
        ready = self._folder / "ready"
        ready.unlink(missing_ok=True)
        command = [sys.executable, "-Pm", "agent_tui.cluster.worker", str(self._socket), str(ready)]
        self.children[name] = child = Child(name, command, self._folder, [self._socket])
        child.wait_until(ready.exists)
        tell(f"{name} is process {child.process.pid}")

    def keep_running(self, needed: list[Child]) -> NoReturn:
        """Replaces a worker that ends, for as long as all that they need is running."""
        while True:
            time.sleep(0.5)
            for child in needed:
                if child.ended:
                    raise child.failure("stopped")
            for name in [name for name, child in self.children.items() if child.ended]:
                tell(f"{name} ended. Its runs are taken over within a minute.", YELLOW)
                self.start(name)


def _graphs(settings: Settings, only: str | None) -> dict[str, str]:
    names = [only.strip().lower()] if only else [info["name"] for info in registry.catalogue(settings)]
    for name in names:
        if ":" in name:
            raise UsageError(
                f"The cluster serves built-in graphs and teams, not {name}. See docs/cluster.md."
            )
        registry.find(name, settings)  # so that a fault is reported here, and not in a worker's log
    return {name: f"{Path(config.__file__).with_name('graphs.py')}:{name}" for name in names}


def _folder(workspace: Path) -> Path:
    return private(private(private(data_dir()) / "cluster") / folder_key(workspace))


def _lock(folder: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError("A cluster already serves this workspace. Use it, or stop it first.") from None


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Try --port."
        ) from None
