"""The screen's end of the link."""

import asyncio
from itertools import count
from typing import Any

from agent_tui_agents.errors import Stop
from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_graphs.protocol.commands import AnswerApproval, Command
from agent_tui_graphs.protocol.link import Link, Ready, Reply


class EngineClient:
    """Sends commands, matches replies to queries, and holds what every part of the screen needs to know."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.ready: Ready | None = None
        self.session = ""
        self.approvals: dict[str, ApprovalRequested] = {}  # those that wait, oldest first
        self.gone = ""  # why the engine stopped
        self._ids = count(1)
        self._queries: dict[int, asyncio.Future[Reply]] = {}

    def send(self, command: Command) -> None:
        self.link.send(command)

    def answer(self, id: str, decision: Decision, text: str | None = None) -> None:
        """The approval stays in `approvals` until the engine says that it is resolved."""
        command: AnswerApproval = {"type": "answer", "id": id, "decision": decision}
        if text is not None:
            command["text"] = text
        self.send(command)

    async def query(self, name: str, /, **args: Any) -> Any:
        """Raises `Stop` with the engine's explanation. Await it in a worker, not in a key handler."""
        if self.gone:
            raise Stop(self.gone)
        id = next(self._ids)
        future = self._queries[id] = asyncio.get_running_loop().create_future()
        self.send({"type": "query", "id": id, "name": name, "args": args})
        try:
            reply = await future
        finally:
            del self._queries[id]
        if "error" in reply:
            raise Stop(reply["error"])
        return reply.get("result")

    def resolve(self, reply: Reply) -> None:
        if (future := self._queries.get(reply["id"])) and not future.done():
            future.set_result(reply)

    def lose(self, why: str) -> None:
        self.gone = why
        for id in self._queries:
            self.resolve({"type": "reply", "id": id, "error": why})
