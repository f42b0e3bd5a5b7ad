"""The engine's own process, as `ChildLink` starts it: JSON lines on two pipes, and a third as a lifeline."""

import gc

if __name__ == "__main__":
    gc.disable()  # imports make little garbage, and looking for it slows them

import asyncio
import json
import os
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import agent_tui_agents
import agent_tui_graphs
from agent_tui_graphs.protocol.child import GRACE_SECONDS
from agent_tui_graphs.runtime.engine.engine import Engine
from agent_tui_graphs.runtime.engine.launching import Restart, Setup
from agent_tui_graphs.runtime.sources.user_graphs.source import Source, check_interpreter

OUTPUT_LIMIT = 1_000_000  # bytes kept of what one run prints
THREADS = 64  # a node that is a plain function keeps one while it waits for a model, or is paused
# Our packages come after the project's own, and nothing is installed beside those.
BOOT = "import runpy, sys; sys.path += {paths!r}; runpy.run_module({module!r}, run_name='__main__')"


class Process:
    def __init__(self, commands: int, messages: int, lifeline: int, handover: int | None = None) -> None:
        self._pipes = (commands, messages, lifeline)
        self._unread = bytearray()
        self._source: Source | None = None  # the user's graph whose code is in this process
        packages = [str(Path(package.__path__[0]).parent) for package in (agent_tui_agents, agent_tui_graphs)]
        paths = [*packages, *(path for path in sys.path if path.endswith("-packages"))]
        self._home: dict[str, Any] = {"python": sys.executable, "paths": paths}
        self._home |= {"environment": dict(os.environ), "folder": os.getcwd(), "now": sys.executable}
        for descriptor in self._pipes:
            os.set_inheritable(descriptor, False)
        if handover is not None:
            with open(handover, "rb") as file:
                self._home = json.loads(file.readline())
                self._unread += file.read()

    def admit(self, setup: Setup, reload: bool = False) -> None:
        source = setup.source
        python = (source and source.python) or self._home["python"]
        if python != self._home["now"]:  # not `sys.executable`, which differs behind a launcher script
            if python != self._home["python"]:
                check_interpreter(python)
            raise Restart(setup.launch, python)
        if self._source and (reload or source != self._source):
            raise Restart(setup.launch, python)  # only a new process forgets a user's modules
        self._source = source
        if source:
            os.chdir(source.root)

    def started(self) -> None:
        gc.freeze()
        gc.enable()

    def printed(self, keep: bool = False) -> bytes:
        output = os.pread(1, OUTPUT_LIMIT, max(0, os.fstat(1).st_size - OUTPUT_LIMIT))
        if not keep:
            os.ftruncate(1, 0)
        return output

    def _watch_parent(self) -> None:
        """Ends this process even when a user's graph has blocked the event loop."""
        os.read(self._pipes[2], 1)
        time.sleep(GRACE_SECONDS - 1)
        os.killpg(0, signal.SIGKILL)

    def _lines(self) -> list[Any]:
        *lines, self._unread = self._unread.split(b"\n")
        return [json.loads(line) for line in lines]

    def _read(self) -> bool:
        data = os.read(self._pipes[0], 1 << 20)
        self._unread += data
        return bool(data)

    async def serve(self) -> NoReturn:
        threading.Thread(target=self._watch_parent, daemon=True).start()
        while b"\n" not in self._unread:
            if not self._read():
                os._exit(0)
        launch, *commands = self._lines()
        engine, loop = Engine(launch, self), asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(THREADS))
        for command in commands:
            engine.send(command)
        closing: list[asyncio.Task[None]] = []

        def close() -> None:
            loop.remove_reader(self._pipes[0])
            closing.append(loop.create_task(engine.close()))

        def receive() -> None:
            if not self._read():
                close()
            for command in self._lines():
                engine.send(command)

        loop.add_reader(self._pipes[0], receive)
        loop.add_signal_handler(signal.SIGTERM, close)
        writer = ThreadPoolExecutor(1)  # a front end that reads slowly must not hold up the run
        async for batch in engine.messages():
            await loop.run_in_executor(writer, self._write, json.dumps(batch).encode() + b"\n")
        if engine.restart and not closing:
            self._restart(engine.restart)
        os._exit(0)  # without waiting for the threads of a user's graph

    def _write(self, line: bytes) -> None:
        try:
            with open(self._pipes[1], "wb", closefd=False) as pipe:
                pipe.write(line)
        except BrokenPipeError:
            pass  # the front end is gone, and the closing of its other pipe ends the engine

    def _restart(self, restart: Restart) -> NoReturn:
        """Becomes another interpreter, on the same pipes: the front end sees only `ready` and `opened`."""
        with tempfile.TemporaryFile() as file:
            for line in (self._home | {"now": restart.python}, restart.launch, *restart.commands):
                file.write(json.dumps(line).encode() + b"\n")
            file.write(self._unread)
            file.seek(0)
            descriptors = (*self._pipes, file.fileno())
            for descriptor in descriptors:
                os.set_inheritable(descriptor, True)
            boot = BOOT.format(paths=self._home["paths"], module="agent_tui_graphs.runtime.engine.process")
            os.chdir(self._home["folder"])
            arguments = [restart.python, "-P", "-u", "-c", boot, *map(str, descriptors)]
            os.execve(restart.python, arguments, self._home["environment"])


if __name__ == "__main__":
    asyncio.run(Process(*map(int, sys.argv[1:])).serve())
