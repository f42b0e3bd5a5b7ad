"""The sessions of the server's workspace. An engine is opened on demand, and closed once idle."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from fastapi import HTTPException

from agent_tui.server.bounds import Bounds
from agent_tui.server.hosted import Hosted
from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.protocol.child import ChildLink
from agent_tui_graphs.protocol.commands import Command, Launch, Query
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.engine.engine import Engine
from agent_tui_graphs.runtime.sources.user_graphs.source import find_source
from agent_tui_graphs.runtime.storage import sessions

IDLE_SECONDS = 30
MAX_OPEN = 64


class Hub:
    def __init__(self, launch: Launch, settings: Settings) -> None:
        self.settings, self.bounds = settings, Bounds(settings)
        self.open: dict[str, Hosted] = {}
        self._launch: Launch = {**launch, "workspace": str(settings.workspace), "remote": True}
        self._launch.pop("trust", None)  # it was given once, for the files as they were then
        # A user's graph may block or crash, so it gets a process of its own.
        self._isolated = find_source(settings, launch.get("python", "")) is not None
        self.closed = False
        self._changing = asyncio.Lock()

    def listed(self, search: str = "") -> list[SessionInfo]:
        return sessions.listed(search, str(self.settings.workspace))

    def stored(self, session: str) -> SessionInfo:
        try:
            info = sessions.find(session)
        except UsageError:
            info = None
        if not info or info["workspace"] != str(self.settings.workspace):
            raise HTTPException(404, f"No session in this server's workspace has the ID {session!r}.")
        return info

    async def new(self, flags: Mapping[str, Any]) -> Hosted:
        self.bounds.check_flags(flags)
        async with self._changing:
            return await self._start({**self._launch, "flags": {**self._launch["flags"], **flags}})

    async def host(self, session: str, flags: Mapping[str, Any] = {}) -> Hosted:
        """`flags` count only if the engine has to be started, which may settle a waiting approval."""
        async with self._changing:
            if session not in self.open:
                session = self.stored(session)["id"]
            if (hosted := self.open.get(session)) and not hosted.gone:
                return hosted
            await self.release(session)
            flags = {**self._launch["flags"], "graph": self.stored(session)["graph"], **flags}
            for graph in {flags["graph"], *_graphs_run_in(session)}:
                self.bounds.check_graph(graph)
            return await self._start({**self._launch, "flags": flags, "resume": session})

    async def carry_out(self, session: str, command: Command) -> Any:
        """Returns the result of a query."""
        self.bounds.check(command)
        hosted = await self.host(session)
        if command["type"] == "query":
            return await self._query(hosted, command)
        if command["type"] == "rewind":
            changes = await hosted.query("rewind_preview", {"checkpoint": command["checkpoint"]})
            if changes["paths"]:
                self.bounds.check_writable()
        return await hosted.command(command)

    async def release(self, session: str) -> None:
        if hosted := self.open.pop(session, None):
            await hosted.close()

    async def tidy(self, idle_for: float = IDLE_SECONDS) -> None:
        async with self._changing:
            await self._release_idle(idle_for)

    async def close(self) -> None:
        self.closed = True
        async with self._changing:
            await asyncio.gather(*map(self.release, list(self.open)))

    async def _release_idle(self, idle_for: float) -> None:
        for session in list(self.open):
            if session in self.open and self.open[session].idle_seconds > idle_for:
                await self.release(session)

    async def _start(self, launch: Launch) -> Hosted:
        if self.closed:
            raise HTTPException(503, "The server is shutting down.")
        if len(self.open) >= MAX_OPEN:
            await self._release_idle(0)
        if len(self.open) >= MAX_OPEN:
            raise HTTPException(429, f"{MAX_OPEN} sessions are in use, the limit. Finish or cancel one.")
        hosted = Hosted(ChildLink(launch) if self._isolated else Engine(launch))
        try:
            await hosted.settled()
        except BaseException:
            await hosted.close()
            raise
        self.open[hosted.id] = hosted
        return hosted

    async def _query(self, hosted: Hosted, query: Query) -> Any:
        """An engine knows every workspace's sessions and every graph; the API shows only its own."""
        name, args = query["name"], query["args"]
        if name == "sessions":
            return self.listed(str(args.get("search", "")))
        if name in ("rename_session", "delete_session"):
            args = args | {"id": self.stored(str(args.get("id", "")))["id"]}
            other = self.open.get(args["id"], hosted)
            if name == "delete_session" and other is not hosted and other.idle_seconds:
                await self.release(other.id)
        answer = await hosted.query(name, args)
        return (
            [graph for graph in answer if graph["name"] in self.bounds.graphs()]
            if name == "graphs"
            else answer
        )


def _graphs_run_in(session: str) -> set[str]:
    """On any branch, since a rewind goes on with the graph of that time."""
    with closing(sessions.open_log(sessions.find_mended(session)["id"])) as log:
        return {turn["graph"] for turn in log.values("note", "turn", None)}
