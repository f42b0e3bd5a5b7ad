"""Drives a real engine as a front end would.

async with open_engine(workspace, graph="agent") as engine:
    asked = await engine.ask("Fix it", until="approval_requested")
    engine.answer(asked, "approve")
    finished = await engine.until("session_finished")
"""

import asyncio
import itertools
from contextlib import asynccontextmanager

from agent_tui_graphs.protocol.child import ChildLink
from agent_tui_graphs.runtime.engine.engine import Engine

PATIENCE = 60
OUTSIDE_RUNS = ("opened", "ready", "refused", "rewound")


class Refusal(AssertionError):
    """A command was refused, or a query failed, while the test waited for something else."""


class Driver:
    def __init__(self, link):
        self.link = link
        self.messages = []
        self._seen = 0
        self._arrived = asyncio.Event()
        self._ids = itertools.count()
        self._reader = asyncio.create_task(self._read())

    async def _read(self):
        async for batch in self.link.messages():
            self.messages += batch
            self._arrived.set()

    async def _more(self):
        self._arrived.clear()
        try:
            await asyncio.wait_for(self._arrived.wait(), PATIENCE)
        except TimeoutError:
            raise AssertionError(f"The engine went quiet after {self.messages[-5:]}") from None

    def of(self, *types):
        """Every message of these types so far."""
        return [message for message in self.messages if message["type"] in types]

    @property
    def events(self):
        return [message for message in self.messages if "seq" in message]

    @property
    def session(self):
        return self.of("opened")[-1]["session"]

    def visited(self):
        """Each node that started, as `sub/node`."""
        return ["/".join([*event["path"], event["node"]]) for event in self.of("node_started")]

    def send(self, type, **fields):
        self.link.send({"type": type, **fields})

    def answer(self, request, decision, text=None):
        self.send("answer", id=request["id"], decision=decision, **({} if text is None else {"text": text}))

    async def next(self):
        while self._seen == len(self.messages):
            await self._more()
        self._seen += 1
        return self.messages[self._seen - 1]

    async def until(self, type, **fields):
        """The next message like this. Fails at once if a refusal or the end of the run comes first."""
        while True:
            message = await self.next()
            if message["type"] == type and fields.items() <= message.items():
                return message
            if message["type"] == "refused":
                raise Refusal(message["message"])
            if message["type"] == "session_finished" and type not in OUTSIDE_RUNS:
                raise AssertionError(f"The run ended before {type} {fields}: {message}")

    async def ask(self, text, until="session_finished", **fields):
        self.send("send", text=text, **fields)
        return await self.until(until)

    async def query(self, name, **args):
        number = next(self._ids)
        self.send("query", id=number, name=name, args=args)
        while not (replies := [reply for reply in self.of("reply") if reply["id"] == number]):
            await self._more()
        if "error" in replies[0]:
            raise Refusal(replies[0]["error"])
        return replies[0].get("result")


@asynccontextmanager
async def open_engine(workspace, launch=None, child=False, **flags):
    """`flags` are settings, `launch` adds `resume` or `unattended`, and `child` makes it a process."""
    launch = {"workspace": str(workspace), "flags": flags, **(launch or {})}
    driver = Driver(ChildLink(launch) if child else Engine(launch))
    try:
        await driver.until("opened")
        yield driver
    finally:
        await driver.link.close()
        await driver._reader
