"""One session's engine, shared by every request and reader."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from fastapi import HTTPException

from agent_tui_graphs.protocol.commands import Command
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.link import Link, Message, Ready, Refused, Reply
from agent_tui_graphs.runtime.storage.journal import Standing

RECENT = 256  # events kept in memory; a reader that is further behind reads the store


class Hosted:
    id: str
    ready: Ready

    def __init__(self, link: Link) -> None:
        self.recent: deque[Event] = deque(maxlen=RECENT)
        self.standing = Standing()
        self.unfinished = False
        self.openings = 0  # a rewind opens the session again, on another branch
        self.gone: Refused | None = None
        self.news = asyncio.Event()  # set, then replaced, whenever anything above changes
        self._link, self._numbers = link, count(1)
        self._users, self._used = 0, time.monotonic()
        self._turn = asyncio.Lock()
        self._refusals: list[Refused] = []
        self._replies: dict[int, Reply] = {}
        self._pump = asyncio.create_task(self._listen())

    @property
    def busy(self) -> bool:
        return not self.gone and (self.standing.running or bool(self.standing.approvals))

    @property
    def idle_seconds(self) -> float:
        return 0 if self.busy or self._users else time.monotonic() - self._used

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users, self._used = self._users - 1, time.monotonic()

    async def settled(self) -> None:
        """Raises what the engine refused. It is silent about success, but replies to a query in turn."""
        await self.query("log", {})
        if self._refusals:
            raise _error(self._refusals[0])

    async def command(self, command: Command) -> None:
        with self.in_use():
            async with self._turn:
                self._refusals.clear()
                self._link.send(command)
                await self.settled()

    async def query(self, name: str, args: dict[str, Any]) -> Any:
        number = next(self._numbers)
        self._link.send({"type": "query", "id": number, "name": name, "args": args})
        with self.in_use():
            while number not in self._replies:
                await self._next_news()
        reply = self._replies.pop(number)
        if "error" in reply:
            raise HTTPException(400, reply["error"])
        return reply.get("result")

    async def close(self) -> None:
        await self._link.close()
        self._pump.cancel()
        await asyncio.wait([self._pump])

    async def _next_news(self) -> None:
        if self.gone:
            raise _error(self.gone)
        await self.news.wait()

    async def _listen(self) -> None:
        try:
            async for batch in self._link.messages():
                for message in batch:
                    self._take(message)
                self._announce()
        finally:
            closed = Refused(type="refused", message="The session was closed.", usage=False, fatal=True)
            self.gone = self.gone or closed
            self._announce()

    def _announce(self) -> None:
        self.news.set()
        self.news = asyncio.Event()

    def _take(self, message: Message) -> None:
        match message["type"]:
            case "ready":
                self.ready = message.copy()
                self.ready.pop("untrusted", None)  # only the server's own user can give trust
            case "opened":
                self.id, self.unfinished = message["session"], message["unfinished"]
                self.standing = Standing(message["events"])
                self.recent.clear()
                self.openings += 1
            case "reply":
                self._replies[message["id"]] = message
            case "refused":
                self._refusals.append(message)
                self.gone = message if message["fatal"] else self.gone
            case _:
                self.standing.take(message)
                self.recent.append(message)
                if message["type"] == "session_finished":
                    self.unfinished, self._used = message["status"] != "success", time.monotonic()


def _error(refused: Refused) -> HTTPException:
    return HTTPException(400 if refused["usage"] else 409, refused["message"])
