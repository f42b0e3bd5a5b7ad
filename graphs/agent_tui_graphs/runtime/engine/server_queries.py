"""Answers those of the queries in `protocol/queries.py` that a LangGraph server can."""

from pathlib import Path
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.records import Changes
from agent_tui_graphs.protocol.queries import CheckpointInfo, GraphInfo, SessionInfo, Visit
from agent_tui_graphs.runtime.events.server_translator import KEPT_VISITS
from agent_tui_graphs.runtime.execution.server_thread import ServerThread
from agent_tui_graphs.runtime.history.export import document, write_export
from agent_tui_graphs.runtime.sources.topology import mermaid
from agent_tui_graphs.runtime.storage.sessions import title_from


class ServerQueries:
    """Each public method is a query."""

    def __init__(self, thread: ServerThread, workspace: str) -> None:
        self._thread, self._workspace = thread, Path(workspace)
        self._connection, self._threads = thread.connection, thread.connection.client.threads

    async def graphs(self) -> list[GraphInfo]:
        return await self._connection.graphs()

    async def files(self, text: str = "") -> list[str]:
        return []  # the graph cannot read this machine's

    async def sessions(self, search: str = "") -> list[SessionInfo]:
        return await self._connection.sessions(search)

    async def rename_session(self, id: str, title: str) -> None:
        if not title.strip():
            raise UsageError("A session's title cannot be empty.")
        await self._threads.update(id, metadata={"thread_name": title_from(title)})

    async def delete_session(self, id: str, title: str = "") -> None:
        if id == self._thread.id:
            raise UsageError("This session is open. Start a new one, then delete it.")
        await self._threads.delete(id)

    async def export(self, format: str = "markdown", path: str = "") -> str:
        if not self._thread.stored:
            raise UsageError("This session is empty. Send a message first.")
        info = self._connection.session_info(await self._threads.get(self._thread.id))
        text = document(info, self._thread.journal.past(), format)
        return write_export(text, info["id"], format, self._workspace, path)

    async def visit(self, visit: str) -> Visit:
        if visit not in self._thread.translator.visits:
            raise UsageError(
                f"Only the newest {KEPT_VISITS} visits are kept. The timeline has earlier states."
            )
        return self._thread.translator.visits[visit]

    async def state(self, checkpoint: str | None = None) -> Any:
        return (await self._thread.state(checkpoint))["values"] if self._thread.stored else {}

    async def checkpoints(self) -> list[CheckpointInfo]:
        return (await self._thread.history()).checkpoints(self._thread.rewound_to)

    async def rewind_preview(self, checkpoint: str) -> Changes:
        return {"diff": "", "paths": [], "kept": []}

    async def mermaid(self) -> str:
        return mermaid(self._thread.graph.topology)
