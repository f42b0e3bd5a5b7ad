"""Carries out commands on a LangGraph server, where a session is a thread."""

import asyncio
from collections.abc import Callable

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.commands import Command, Launch, Query, Rewind
from agent_tui_graphs.protocol.link import Message, Ready
from agent_tui_graphs.runtime.engine.host import Host
from agent_tui_graphs.runtime.engine.refusal import refusal
from agent_tui_graphs.runtime.engine.replies import answer
from agent_tui_graphs.runtime.engine.server_queries import ServerQueries
from agent_tui_graphs.runtime.execution.server_edits import write_edits
from agent_tui_graphs.runtime.execution.server_reopening import catch_up
from agent_tui_graphs.runtime.execution.server_thread import Moved, ServerThread
from agent_tui_graphs.runtime.history.server_history import id_of, label, parent_of, source_of
from agent_tui_graphs.runtime.sources.server.connection import Connection, assistant_of
from agent_tui_graphs.runtime.sources.server.graph import ServerGraph

FIXED = "The server's own settings fix the model, the approvals and the limits."


class ServerHandler:
    thread: ServerThread

    def __init__(self, launch: Launch, post: Callable[[Message], None], host: Host | None) -> None:
        self._launch, self._post, self._host = launch, post, host
        self._connection = Connection(launch)
        self._breakpoints: list[str] = []
        self._replying: set[asyncio.Task[None]] = set()

    async def start(self, idle: bool) -> None:
        name = self._launch["flags"].get("graph", "")
        with self._connection.explaining():
            if "resume" in self._launch:
                assistant = (await self._connection.assistant(name))["assistant_id"] if name else ""
                await self._open_stored(self._launch["resume"], assistant)
            else:
                await self._open(await ServerGraph.load(self._connection, name))
        if self._host:
            self._host.started()

    async def _open_stored(self, wanted: str, assistant: str) -> None:
        """A thread goes on with its own graph. `assistant` is for one that has none yet."""
        stored = await self._connection.thread(wanted, assistant)
        graph = await ServerGraph.load(self._connection, assistant_of(stored) or assistant)
        await self._open(graph, stored["thread_id"])

    async def _open(self, graph: ServerGraph, stored: str | None = None, at: str | None = None) -> None:
        thread = ServerThread(self._connection, graph, stored, self._launch.get("unattended", False))
        thread.rewound_to = at
        going = await catch_up(thread)
        if hasattr(self, "thread"):
            await self.thread.leave()
        self.thread = thread
        self._post(self._ready())
        self._post(
            {
                "type": "opened",
                "session": thread.id,
                "events": thread.journal.past(),
                "running": going is not None,
                "unfinished": thread.unfinished,
            }
        )
        thread.journal.deliver = self._post
        if going:
            thread.follow(going)

    def _ready(self) -> Ready:
        graph = self.thread.graph
        ready: Ready = {
            "type": "ready",
            "server": self._connection.url,
            "workspace": self._launch["workspace"],
            "graph": graph.name,
            "topology": graph.topology,
            "own_graph": True,
            "model": "",
            "host": "",
            "remote_hosts": [],
            "window": 0,
            "approve": "",
            "max_steps": 0,
            "pause_drafts": False,
        }
        if graph.form["properties"]:
            ready["input_schema"] = graph.form
        return ready

    async def carry_out(self, command: Command) -> None:
        with self._connection.explaining():
            try:
                await self._carry_out(command)
            except Moved:
                await self._open(self.thread.graph, self.thread.id)
                raise

    async def _carry_out(self, command: Command) -> None:
        if self.thread.lost and command["type"] == "send":
            await self._open(self.thread.graph, self.thread.id)
        thread = self.thread
        thread.breakpoints = [node for node in self._breakpoints if node in thread.graph.topology["nodes"]]
        match command["type"]:
            case "send":
                await thread.begin(*thread.graph.input_and_context(command))
            case "answer":
                await thread.answer(command)
            case "cancel":
                await thread.cancel()
            case "pause" if thread.following:
                raise UsageError("A server cannot pause a run that is going. Set a breakpoint, or cancel it.")
            case "pause":
                thread.stepping = True
            case "step" | "continue" if thread.lost:
                await self._open(thread.graph, thread.id)
            case "step" | "continue":
                paused_ahead, thread.stepping = thread.stepping, command["type"] == "step"
                if thread.unfinished or not paused_ahead:
                    await thread.go_on()
            case "breakpoints":
                self._set_breakpoints(command["nodes"])
            case "configure" if command["flags"].keys() == {"graph"}:
                await self._open(await ServerGraph.load(self._connection, command["flags"]["graph"]))
            case "configure":
                raise UsageError(FIXED)
            case "reload":
                graph = await ServerGraph.load(self._connection, thread.graph.id)
                await self._open(graph, thread.id if thread.stored else None)
            case "open" if command.get("session"):
                await self._open_stored(command["session"], thread.graph.id)
            case "open":
                await self._open(thread.graph)
            case "rewind":
                await self._rewind(command)
            case "query":
                task = asyncio.create_task(self._reply(command))
                self._replying.add(task)
                task.add_done_callback(self._replying.discard)
            case other:
                raise UsageError(f"A graph on a server cannot be asked to {other}.")

    def _set_breakpoints(self, places: list[list[str]]) -> None:
        if any(len(place) != 1 for place in places):
            raise UsageError("A server stops only before nodes of the top graph. Set the breakpoint there.")
        self._breakpoints = [name for (name,) in places]
        if self.thread.following:
            later = "The breakpoints apply once this run has stopped."
            self.thread.journal.emit({"type": "notice", "level": "info", "message": later})

    async def _rewind(self, command: Rewind) -> None:
        if command.get("model"):
            raise UsageError(FIXED)
        thread, text, edits = self.thread, command.get("text", "").strip(), command.get("state", {})
        state = (await thread.history()).find(command["checkpoint"])
        before_a_turn = source_of(state) == "input"
        inside = bool(state["tasks"]) and not before_a_turn
        if edits and before_a_turn:
            raise UsageError("That checkpoint lies before a message. Choose a later one to edit.")
        request = thread.graph.input_and_context({"text": text}) if text and not inside else None
        await thread.cancel()
        await thread.require_idle()
        at = parent_of(state) if before_a_turn else id_of(state)
        if edits or (text and inside):
            at = await write_edits(thread, state, edits, text if inside else "")
        await self._open(thread.graph, thread.id if at else None, at)  # nothing lies before the first message
        self.thread.context, self.thread.breakpoints = thread.context, thread.breakpoints
        said = f"Rewound to {label(state)}. What the graph did outside its state is not taken back."
        self.thread.journal.emit(
            {"type": "rewound", "checkpoint": id_of(state), "to_seq": 0, "message": said}
        )
        if request:
            await self.thread.begin(*request)
        elif inside and (text or edits):
            await self.thread.go_on()

    async def _reply(self, query: Query) -> None:
        try:
            with self._connection.explaining():
                queries = ServerQueries(self.thread, self._launch["workspace"])
                result = await answer(
                    queries, query, missing="That is not available for a graph on a server."
                )
            self._post({"type": "reply", "id": query["id"], "result": result})
        except Exception as error:
            self._post({"type": "reply", "id": query["id"], "error": refusal(error)["message"]})

    async def close(self) -> None:
        for task in self._replying:
            task.cancel()
        if hasattr(self, "thread"):
            await self.thread.leave()
        await self._connection.close()
