"""A graph that is ready to run: what goes into it, and what counts as its answer."""

from collections.abc import Mapping
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.harness import Harness
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.state import Entry
from agent_tui_graphs.protocol.events import SessionFinished
from agent_tui_graphs.runtime.events.translator import Translator, explain
from agent_tui_graphs.runtime.history.inspector import Inspector
from agent_tui_graphs.runtime.sources.topology import topology
from agent_tui_graphs.runtime.storage.log import View
from agent_tui_graphs.runtime.storage.session import Session


class Program:
    """One of our own graphs. They share a thread, so a conversation goes on after a switch between them."""

    from_user = False
    converses = True

    def __init__(self, name: str, graph: Any) -> None:
        self.name = self.short_name = name
        self.graph = graph
        self.caveats: list[str] = []  # shown with the first run
        self.topology = topology(graph)
        self.input_schema: dict[str, Any] | None = None

    def thread(self, session: str) -> str:
        return session

    def inspector(self, session: Session, view: View | None = None) -> Inspector:
        return Inspector(session.log, self.graph, self.from_user, self.thread(session.id), view)

    def checked(self, request: Mapping[str, Any], session: Session) -> dict[str, Any]:
        """The request as its turn keeps it. Refuses one that could not start a run."""
        if request.get("input"):
            raise UsageError(f"--input is for your own graph; {self.name} takes a task in words.")
        if request["type"] == "send" and not request["text"].strip():
            raise UsageError("The message is empty. Say what you want done.")
        if request["type"] != "send" and not session.info:
            raise UsageError(f"There is nothing to {request['type']} yet. Send a message first.")
        return dict(request)

    def worded(self, request: Mapping[str, Any]) -> str:
        return str(request["text"])

    def translator(self, session: Session) -> Translator:
        return Translator(session.journal, [])

    async def input(self, request: Mapping[str, Any], harness: Harness) -> Any:
        from agent_tui_graphs.patterns.opening import opening

        if request["type"] != "send":
            return {"chore": request["type"], "path": request.get("path", "")}
        given = {key: request[key] for key in ("files", "test", "ask_test", "max_attempts") if key in request}
        return {**await opening(request["text"], harness), **given}

    def context(self, request: Mapping[str, Any], harness: Harness) -> Any:
        return harness

    def configurable(self, context: Any) -> dict[str, Any]:
        return {}

    def with_message(self, state: Mapping[str, Any], text: str) -> dict[str, Any]:
        """The edit that puts a message into a run at a checkpoint. Our graphs read it as steering instead."""
        return {}

    def unheard(self, steering: list[Entry], state: Any) -> list[str]:
        heard = {said["id"] for said in state.get("transcript", [])}
        return [said["text"] for said in steering if said["id"] not in heard]

    def explain(self, error: BaseException) -> str:
        return explain(error)

    def ending(self, state: Any) -> SessionFinished:
        status: Any = "failed" if state.get("failed") else "success"
        ending = SessionFinished(type="session_finished", status=status, summary=state.get("answer", ""))
        ending["answered"] = True
        if status == "success" and any(part["kind"] != "chat" for part in state.get("parts", [])):
            ending["checked"] = bool(state.get("evidence"))
        return ending


def built_in(settings: Settings) -> Program:
    from agent_tui_graphs.patterns import registry

    name = settings.graph.strip()
    return Program(name.lower(), registry.find(name, settings).compile())


def housekeeping(beside: Program) -> Program:
    """The screen keeps showing the session's graph while a chore runs."""
    from agent_tui_graphs.patterns.slash_commands import build

    program = Program(beside.name, build().compile())
    program.topology = beside.topology
    return program
