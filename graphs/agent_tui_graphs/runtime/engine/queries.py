"""Answers the queries that `protocol/queries.py` lists."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.text import bytes_for
from agent_tui_agents.errors import ToolError, UsageError
from agent_tui_agents.records import Changes
from agent_tui_graphs.protocol.queries import CheckpointInfo, Visit
from agent_tui_graphs.runtime.events.values import jsonable
from agent_tui_graphs.runtime.execution.session_runner import SessionRunner
from agent_tui_graphs.runtime.history.export import export, write_export
from agent_tui_graphs.runtime.history.inspector import Inspector
from agent_tui_graphs.runtime.sources.catalogue import all_graphs
from agent_tui_graphs.runtime.sources.program import Program
from agent_tui_graphs.runtime.sources.topology import mermaid
from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.log import View

LOG_TAIL = 64_000


def _paths(given: object) -> set[str]:
    if not isinstance(given, list | tuple) or not all(isinstance(path, str) for path in given):
        raise UsageError("`keep` must be a list of paths.")
    return set(given)


class Queries:
    """Each public method is a query. The plain ones run in a thread."""

    def __init__(
        self, runner: SessionRunner, program: Callable[[], Program], printed: Callable[[], bytes]
    ) -> None:
        self._runner, self._program, self._printed = runner, program, printed
        self._session, self._harness = runner.session, runner.harness

    def _stored(self) -> str:
        if not self._session.info:
            raise UsageError("This session is empty. Send a message first.")
        return self._session.id

    def _inspector(self, view: View | None = None) -> Inspector:
        self._stored()
        return self._program().inspector(self._session, view)

    def graphs(self) -> Any:
        return all_graphs(self._harness.settings)

    async def models(self) -> Any:
        from agent_tui_agents.models.server import Server

        server = Server(self._harness.settings)
        try:
            return await server.models()
        finally:
            await server.close()

    def files(self, text: str = "") -> list[str]:
        return self._harness.workspace.complete(text)

    def sessions(self, search: str = "") -> Any:
        return sessions.listed(search)

    def rename_session(self, id: str, title: str) -> None:
        sessions.rename(id, title)

    def delete_session(self, id: str, title: str = "") -> None:
        if sessions.find(id)["id"] == self._session.id:
            raise UsageError("This session is open. Start a new one, then delete it.")
        sessions.delete(id)

    def export(self, format: str = "markdown", path: str = "") -> str:
        text = export(self._stored(), format)
        return write_export(text, self._session.id, format, self._harness.settings.workspace, path)

    def visit(self, visit: str) -> Visit:
        return self._inspector().visit(visit)

    def state(self, checkpoint: str | None = None) -> Any:
        if not checkpoint:
            return jsonable(self._inspector().state()) if self._session.info else {}
        record, mark = self._runner.timeline.find(checkpoint)
        view = self._session.log.view_at(record.branch, record.tick)
        return jsonable(self._inspector(view).state(mark["namespace"], thread=mark.get("thread", "")))

    def checkpoints(self) -> list[CheckpointInfo]:
        return self._runner.timeline.checkpoints()

    async def rewind_preview(self, checkpoint: str) -> Changes:
        return await self._runner.timeline.preview(checkpoint)

    def diff(self, keep: Sequence[str] = ()) -> Changes:
        return self._harness.history.changes(keep=_paths(keep))

    def undo(self, keep: Sequence[str] = ()) -> Changes:
        self._runner.require_idle()
        return self._harness.history.undo(_paths(keep))

    def redo(self) -> Changes:
        self._runner.require_idle()
        return self._harness.history.redo()

    async def context(self) -> Any:
        if self._program().from_user:
            raise UsageError("Your own graph builds its own prompts. Select a node to see them.")
        from agent_tui_agents.context.usage import parts

        return await parts(self._harness, await asyncio.to_thread(self.state))

    def memory(self) -> Any:
        from agent_tui_agents.context.memory import memory_files

        return memory_files(self._harness.workspace.root)

    def save_memory(self, scope: str, text: str) -> None:
        files = {file["scope"]: Path(file["path"]) for file in self.memory()}
        if scope not in files:
            raise UsageError(f"There is no {scope!r} memory. Choose from: {', '.join(files)}.")
        try:
            write_atomically(files[scope], bytes_for(files[scope], text))
        except ToolError as error:
            raise UsageError(str(error)) from error
        except OSError as error:
            raise UsageError(f"Cannot write {files[scope]}: {error.strerror}.") from error

    def rules(self) -> Any:
        return self._harness.rules.listed()

    def revoke_rule(self, id: str) -> Any:
        self._harness.rules.revoke(id)
        return self.rules()

    def log(self) -> str:
        printed = self._printed()
        with suppress(FileNotFoundError), open(self._session.folder / "output.log", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - LOG_TAIL))
            return file.read().decode(errors="replace")
        return printed[-LOG_TAIL:].decode(errors="replace")

    def mermaid(self) -> str:
        return mermaid(self._program().topology)
