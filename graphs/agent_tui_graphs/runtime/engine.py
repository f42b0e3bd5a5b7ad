"""The engine as a `Link` in this process: commands in, messages out, one session at a time."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_graphs.protocol.commands import Command, Launch
from agent_tui_graphs.protocol.link import Message, Refused
from agent_tui_graphs.runtime import sessions
from agent_tui_graphs.runtime.launching import Restart, Setup, anchored, for_session, set_up

if TYPE_CHECKING:
    from agent_tui_graphs.runtime.desk import Desk


class Host(Protocol):
    """The process, when the engine has one to itself."""

    def admit(self, setup: Setup, reload: bool = False) -> None:
        """Raises `Restart` if this process cannot load the graph of `setup`."""

    def started(self) -> None: ...

    def printed(self, keep: bool = False) -> bytes:
        """What went to the standard streams since it was last taken. With `keep`, it is only read."""


def refusal(error: BaseException, fatal: bool = False) -> Refused:
    if not isinstance(error, Stop):
        logging.error("A command failed", exc_info=error)
    message = str(error) if isinstance(error, Stop) else f"{type(error).__name__}: {error}"
    return {"type": "refused", "message": message, "usage": isinstance(error, UsageError), "fatal": fatal}


class Engine:
    """Starts when its messages are first read. Without a `host`, a user's graph loads into this process."""

    def __init__(self, launch: Launch, host: Host | None = None) -> None:
        self.restart: Restart | None = None
        self._launch, self._host = launch, host
        self._commands: deque[Command] = deque()
        self._outbox: list[Message] = []
        self._sent, self._posted = asyncio.Event(), asyncio.Event()
        self._serving: asyncio.Task[None] | None = None
        self._closing = False

    def send(self, command: Command) -> None:
        self._commands.append(command)
        self._sent.set()

    async def messages(self) -> AsyncIterator[list[Message]]:
        if self._serving is None:
            self._serving = asyncio.create_task(self._serve())
            self._serving.add_done_callback(lambda _: self._posted.set())
        while self._outbox or not self._serving.done():
            if self._outbox:
                batch, self._outbox = self._outbox, []
                yield batch
            else:
                self._posted.clear()
                await self._posted.wait()
        if self.restart:
            self.restart.commands += self._commands

    async def close(self) -> None:
        if self._serving:
            if not self._closing:
                self._closing = True
                self._serving.cancel()
            await asyncio.wait([self._serving])

    def _post(self, message: Message) -> None:
        self._outbox.append(message)
        self._posted.set()

    def _prepare(self) -> "Desk":
        launch, stored = anchored(self._launch), None
        if "resume" in launch:
            stored = sessions.find(launch["resume"], launch["workspace"])
            launch = for_session(launch, stored, flags_win=True)
        setup = set_up(launch)
        if self._host:
            self._host.admit(setup)
        desk: Desk = import_module("agent_tui_graphs.runtime.desk").Desk(
            setup, stored, self._post, self._host
        )
        return desk

    async def _serve(self) -> None:
        desk = None
        try:
            desk = await asyncio.to_thread(self._prepare)
            await desk.start(idle=not self._commands)
            while True:
                while self._commands:
                    await self._carry_out(desk, self._commands.popleft())
                self._sent.clear()
                await self._sent.wait()
        except Restart as restart:
            self.restart = restart
        except Exception as error:
            self._post(refusal(error, fatal=True))
        finally:
            self._closing = True
            if desk:
                await desk.close()

    async def _carry_out(self, desk: "Desk", command: Command) -> None:
        try:
            await desk.carry_out(command)
        except Restart:
            raise
        except Exception as error:
            self._post(refusal(error))
