"""Wraps a pattern in a graph of one node, whose whole state is `messages`."""

import asyncio
import os
from collections.abc import Coroutine, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.errors import InvalidUpdateError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, StateUpdate

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.harness import notify
from agent_tui_agents.settings.load import Loaded, load_settings
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns import registry
from agent_tui_graphs.plain import hosting
from agent_tui_graphs.plain.threaded_saver import ThreadedSaver

# A server has no flags, and must not take these from a request.
WORKSPACE, APPROVE = "AGENT_TUI_WORKSPACE", "AGENT_TUI_APPROVE"
Updates = Sequence[Sequence[StateUpdate]]


class PlainGraph(CompiledStateGraph[MessagesState, None, MessagesState, MessagesState]):
    """Refuses edits to the pattern's own state, where a caller could plant a command as approved."""

    def bulk_update_state(self, config: RunnableConfig, supersteps: Updates) -> RunnableConfig:
        _refuse_inner_edit(config, supersteps)
        return super().bulk_update_state(config, supersteps)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Updates) -> RunnableConfig:
        _refuse_inner_edit(config, supersteps)
        return await super().abulk_update_state(config, supersteps)


def build_graph(
    name: str,
    *,
    checkpointer: Checkpointer = None,
    workspace: str | os.PathLike[str] | None = None,
    test: str = "",
    files: Sequence[str] = (),
    max_attempts: int = 0,
    **settings: Any,
) -> PlainGraph:
    """A built-in graph or a team. `settings` are keys of config.toml, and beat it.

    `test`, `files` and `max_attempts` are for repair. `test` counts as approved.
    """
    name = name.strip().lower()
    if isinstance(files, str):
        raise UsageError(f"files must be a list of paths, as in files=[{files!r}].")
    given = {"test": test, "files": list(files), "max_attempts": max_attempts}

    def load() -> Loaded:
        return _load(workspace, settings | {"graph": name})

    pattern: Any = registry.find(name, load().settings).compile()

    async def answer(state: MessagesState, config: RunnableConfig) -> Update:
        try:
            return {"messages": [await hosting.answer(pattern, state["messages"], given, load(), config)]}
        except Stop as error:
            notify("error", str(error))  # a server may hide an exception's text from its client
            raise

    def answer_blocking(state: MessagesState, config: RunnableConfig) -> Update:
        where = dict(config["configurable"])
        if saver := where.get(CONFIG_KEY_CHECKPOINTER):
            where[CONFIG_KEY_CHECKPOINTER] = ThreadedSaver(saver)
        return _run(answer(state, {**config, "configurable": where}))

    node = RunnableLambda(answer_blocking, answer, name=name)
    label = name.replace("/", "-")
    graph = StateGraph(MessagesState).add_node(label, node).add_edge(START, label).add_edge(label, END)
    compiled = graph.compile(checkpointer, name=label)
    compiled.nodes[label].subgraphs = [pattern]  # so that drawings and states show the pattern
    return PlainGraph(**vars(compiled.copy()))


def _load(workspace: str | os.PathLike[str] | None, settings: dict[str, Any]) -> Loaded:
    """Called for each turn, since a script may set its environment after its imports."""
    if approve := os.environ.get(APPROVE, "").strip():
        settings = {"approve": approve} | settings
    folder = workspace or os.environ.get(WORKSPACE) or "."
    return load_settings({"workspace": folder, "flags": settings, "source": f"build_graph() or {APPROVE}"})


def _run(turn: Coroutine[Any, Any, Update]) -> Update:
    if not _in_event_loop():
        return asyncio.run(turn)  # in this thread, where Ctrl+C cancels it
    with ContextThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, turn).result()


def _in_event_loop() -> bool:
    """As in a notebook."""
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _refuse_inner_edit(config: RunnableConfig, supersteps: Updates) -> None:
    inner = config.get("configurable", {}).get("checkpoint_ns")
    if inner and any(update.values or update.as_node for step in supersteps for update in step):
        raise InvalidUpdateError(
            "The state inside a built-in graph cannot be edited. Edit its messages instead."
        )
