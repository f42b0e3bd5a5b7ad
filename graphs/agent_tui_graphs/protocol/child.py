"""The link to an engine in a child process, where no graph can block or crash its front end."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent_tui_graphs.protocol.commands import Command, Launch
    from agent_tui_graphs.protocol.link import Message

GRACE_SECONDS = 3  # for the engine to close its session before it is ended


class ChildLink:
    """Starts the engine at once, with or without an event loop, so that both sides import in parallel."""

    def __init__(self, launch: "Launch") -> None:
        commands, self._commands = os.pipe()
        self._messages, messages = os.pipe()
        lifeline, self._lifeline = os.pipe()  # never written: it closes when this process ends
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - lives as long as the link
        theirs = (commands, messages, lifeline)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "agent_tui_graphs.runtime.engine.process", *map(str, theirs)],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=theirs,
            start_new_session=True,  # Ctrl-C belongs to the front end
        )
        for descriptor in theirs:
            os.close(descriptor)
        self._closed = False
        self._outbox: queue.SimpleQueue[Launch | Command | None] = queue.SimpleQueue()
        self._outbox.put(launch)
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, command: "Command") -> None:
        self._outbox.put(command)

    def _write(self) -> None:
        with suppress(BrokenPipeError), open(self._commands, "w") as pipe:
            while (line := self._outbox.get()) is not None:
                print(json.dumps(line), file=pipe, flush=True)

    async def messages(self) -> "AsyncIterator[list[Message]]":
        import asyncio  # after the spawn, which it would delay

        reader = asyncio.StreamReader(limit=sys.maxsize)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader),
            open(os.dup(self._messages), "rb", 0),  # noqa: SIM115
        )
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                batch = json.loads(line)
                yield batch
                if batch[-1].get("fatal"):
                    return
        finally:
            transport.close()
        if not self._closed:
            reason = await asyncio.to_thread(self._cause_of_death)
            yield [{"type": "refused", "message": reason, "usage": False, "fatal": True}]

    def _cause_of_death(self) -> str:
        code = self._reap()
        how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        size = os.fstat(self._log.fileno()).st_size
        last = os.pread(self._log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace").strip()
        reason = f"The engine {how}. What was done is saved: start again with --resume to go on."
        return f"{reason}\nIts last output:\n{last}" if last else reason

    def _reap(self) -> int:
        try:
            return self.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    async def close(self) -> None:
        import asyncio

        if self._closed:
            return
        self._closed = True
        self._outbox.put(None)
        os.close(self._lifeline)
        os.close(self._messages)
        await asyncio.to_thread(self._reap)
        self._log.close()
