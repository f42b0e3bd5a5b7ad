"""The engine as a `Link` in this process: commands in, messages out, one session at a time."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from agent_tui_graphs.protocol.commands import Command, Launch
from agent_tui_graphs.protocol.link import Message
from agent_tui_graphs.runtime.engine.host import Host
from agent_tui_graphs.runtime.engine.launching import Restart, anchored, for_session, set_up
from agent_tui_graphs.runtime.engine.refusal import refusal
from agent_tui_graphs.runtime.storage import sessions

if TYPE_CHECKING:
    from agent_tui_graphs.runtime.engine.command_handler import CommandHandler
    from agent_tui_graphs.runtime.engine.server_handler import ServerHandler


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

    def _prepare(self) -> "CommandHandler | ServerHandler":
        launch, stored = anchored(self._launch), None
        if "server" in launch:
            from agent_tui_graphs.runtime.engine.server_handler import ServerHandler

            return ServerHandler(launch, self._post, self._host)
        if "resume" in launch:
            stored = sessions.find_mended(launch["resume"], launch["workspace"])
            launch = for_session(launch, stored, flags_win=True)
        setup = set_up(launch)
        if self._host:
            self._host.admit(setup)
        # Only now: it loads LangGraph, which is wasted if the host moves to another interpreter.
        from agent_tui_graphs.runtime.engine.command_handler import CommandHandler

        return CommandHandler(setup, stored, self._post, self._host)

    async def _serve(self) -> None:
        handler = None
        try:
            handler = await asyncio.to_thread(self._prepare)
            await handler.start(idle=not self._commands)
            while True:
                while self._commands:
                    await self._carry_out(handler, self._commands.popleft())
                self._sent.clear()
                await self._sent.wait()
        except Restart as restart:
            self.restart = restart
        except Exception as error:
            self._post(refusal(error, fatal=True))
        finally:
            self._closing = True
            if handler:
                await handler.close()

    async def _carry_out(self, handler: "CommandHandler | ServerHandler", command: Command) -> None:
        try:
            await handler.carry_out(command)
        except Restart:
            raise
        except Exception as error:
            self._post(refusal(error))
