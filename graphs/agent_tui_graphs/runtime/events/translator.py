"""Turns LangGraph's stream into events."""

import asyncio
import traceback
from collections.abc import Mapping
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from agent_tui_agents.errors import Stop
from agent_tui_graphs.runtime.events.values import changes_in
from agent_tui_graphs.runtime.storage.journal import Journal

MACHINERY = ("model", "agent", "tools")  # the nodes inside LangChain's agents
LOOP_TURNS = 50  # a subgraph's chunk reaches the reader in about five


def node_names(namespace: tuple[str, ...]) -> list[str]:
    """A namespace holds `node:task` for each level, and bare numbers where a node calls several graphs."""
    return [part.rpartition(":")[0] or part for part in namespace if not part.isdigit()]


def acting_role(graph: str, namespace: tuple[str, ...], task: Mapping[str, Any]) -> str:
    """An agent goes by its own name, or by the innermost node whose name is not its machinery's."""
    names = [
        name for name in (*node_names(namespace), task["name"]) if name not in MACHINERY and "." not in name
    ]
    return str(task.get("metadata", {}).get("lc_agent_name") or (names[-1] if names else graph))


def explain(error: BaseException) -> str:
    return str(error) if isinstance(error, Stop) else f"{type(error).__name__}: {error}".rstrip(": ")


def _traceback(error: BaseException) -> str:
    """From the node's own first frame on: the ones before it are LangGraph's."""
    frames = error.__traceback__
    while frames and frames.tb_next:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in ("langgraph", "langchain_core", "asyncio", "concurrent"):
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


class Translator:
    """For one thread: the main graph, or the background subagent at `base`."""

    modes: tuple[str, ...] = ("tasks", "custom")

    def __init__(self, journal: Journal, base: list[str]) -> None:
        self.journal, self.base = journal, base
        self.announced: dict[str, tuple[tuple[str, ...], Mapping[str, Any]]] = {}  # tasks yet to start
        self.visits: set[str] = set()

    def hooks(self) -> list[BaseCallbackHandler]:
        return []

    def role(self, visit: str) -> str:
        """Who acts in a node whose events do not say."""
        return "agent"

    async def claim(self, visit: str) -> tuple[tuple[str, ...], Mapping[str, Any]] | None:
        """The namespace and task of a node about to run, once all that came before it is translated.

        The stream also announces tasks that finished before a resume, so it cannot say what really starts.
        """
        for _ in range(LOOP_TURNS):
            if visit in self.announced:
                return self.announced.pop(visit)
            await asyncio.sleep(0)
        return None

    def started(self, namespace: tuple[str, ...], task: Mapping[str, Any], step: int) -> None:
        self.visits.add(task["id"])
        path = self.base + node_names(namespace)
        self.journal.emit(
            {"type": "node_started", "visit": task["id"], "node": task["name"], "path": path, "step": step}
        )

    def take(self, namespace: tuple[str, ...], mode: str, data: Any) -> None:
        if mode == "custom":
            self.journal.emit(data)
        elif "input" in data:
            self.announced[data["id"]] = (namespace, data)
        else:
            self.finished(namespace, data)

    def finished(self, namespace: tuple[str, ...], task: Mapping[str, Any]) -> None:
        visit, error = task["id"], task["error"]
        if (
            visit in self.announced
        ):  # it could not be held: an async node called `invoke` and blocked the loop
            self.started(*self.announced.pop(visit), step=len(self.journal.standing.steps) + 1)
        if visit not in self.journal.standing.nodes:
            return
        if task["interrupts"]:
            self.journal.finish_node(visit, "waiting", {})
        elif error is None:
            self.journal.finish_node(visit, "done", changes_in(task["result"]))
        elif isinstance(error, Exception):
            self.failed(visit, error)

    def failed(self, visit: str, error: Exception) -> None:
        details = {} if isinstance(error, Stop) else {"traceback": _traceback(error)}
        self.journal.finish_node(visit, "error", {}, message=explain(error), **details)
