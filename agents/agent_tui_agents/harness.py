"""Everything that a node needs besides its state. The engine passes it as LangGraph's `context`."""

from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from langgraph.config import get_config, get_stream_writer
from langgraph.runtime import get_runtime

from agent_tui_agents.backends.history import History
from agent_tui_agents.backends.mirror import purge_old_caches
from agent_tui_agents.backends.shell import Shell
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.events import Envelope, Notice
from agent_tui_agents.gate.rules import Rules
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.state import Entry

if TYPE_CHECKING:
    from agent_tui_agents.models.pool import Models


class Session(Protocol):
    """What the engine keeps for the agents."""

    @property
    def folder(self) -> Path:
        """Private to this session."""

    @property
    def branch(self) -> int:
        """Changes at each rewind, so that no earlier approval or outcome is reused."""

    def load(self, key: str) -> Any:
        """The JSON value saved under `key`, or None."""

    def save(self, key: str, value: Any) -> None:
        """Has survived a crash once it returns."""

    def record_call(self, visit: str, call: Mapping[str, Any]) -> None:
        """Keeps a model call's exact prompt and reply for the inspector."""

    def steering(self, subagent: str = "") -> list[Entry]:
        """All that was sent during this run to the main graph, or to one background subagent."""

    def tree_wishes(self) -> list[tuple[Literal["prune", "explore"], str]]:
        """All that the user asked of the tree during this run, oldest first."""

    def launch(self, subagent: str, graph: Any, state: Mapping[str, Any]) -> None:
        """Runs a compiled graph on a thread of its own, routing its events and approvals."""

    def subagents(self) -> dict[str, tuple[Literal["running", "done", "failed", "cancelled"], str]]:
        """Each background subagent's status and answer."""

    async def wait(self, subagent: str) -> None: ...

    def tell(self, subagent: str, text: str) -> None: ...

    def cancel(self, subagent: str) -> None: ...


@dataclass
class Harness:
    settings: Settings
    session: Session
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)
    loaded_tools: dict[str, Any] = field(default_factory=dict)  # filled by `tools.registry.tools_of`
    servers_down: set[str] = field(default_factory=set)  # MCP servers that have not yet answered
    retry_servers: bool = False  # set by each new message
    _headers: dict[bool, str] = field(default_factory=dict)

    @cached_property
    def workspace(self) -> Workspace:
        purge_old_caches()
        return Workspace(self.settings.workspace)

    @cached_property
    def shell(self) -> Shell:
        return Shell(self.workspace, self.settings.commands)

    @cached_property
    def history(self) -> History:
        return History(self.workspace, self.session.folder / "history")

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.workspace.root)

    @cached_property
    def models(self) -> "Models":
        # Imported here because a user's graph may run where langchain-ollama is not installed.
        from agent_tui_agents.models.pool import Models

        models = Models(self.settings)
        self.cleanup.push_async_callback(models.close)
        return models

    @property
    def plain_loop(self) -> bool:
        """Whether the task goes straight to the model and its native tools, with no work order."""
        return bool(self.settings.native_tools) and self.settings.graph.strip().lower() == "agent"

    @property
    def header(self) -> str:
        """Fixed while the graph stays the same: any change would lose the server's cached prompt."""
        from agent_tui_agents.context.memory import header

        if self.plain_loop not in self._headers:
            self._headers[self.plain_loop] = header(self.workspace.root, with_guide=not self.plain_loop)
        return self._headers[self.plain_loop]


def current() -> Harness:
    """The harness of the node that is running."""
    return get_runtime(Harness).context


def visit_id() -> str:
    """LangGraph's ID for this run of this node. It stays the same when the node is resumed."""
    return str(get_config()["metadata"]["langgraph_checkpoint_ns"]).rpartition(":")[2]


def emitter() -> Callable[[Envelope], None]:
    """An `emit` bound to the running node, for use from callbacks and timers."""
    write, visit = get_stream_writer(), visit_id()
    return lambda event: write({"visit": visit, **event})


def emit(event: Envelope) -> None:
    emitter()(event)


def notify(level: Literal["info", "warning", "error"], message: str, role: str = "") -> None:
    emit(Notice(type="notice", level=level, message=message, role=role))
