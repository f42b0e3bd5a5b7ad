"""A front end's connection to an engine, whether in this process, a child process or over HTTP."""

from collections.abc import AsyncIterator
from typing import Any, Literal, NotRequired, Protocol

from typing_extensions import TypedDict

from agent_tui_graphs.protocol.commands import Command
from agent_tui_graphs.protocol.events import Event, Topology


class Ready(TypedDict):
    """The settings in force. Sent at the start and whenever they change."""

    type: Literal["ready"]
    server: NotRequired[str]  # the LangGraph server that runs the graph, under its own settings
    workspace: str
    graph: str
    topology: Topology
    own_graph: bool  # the user's code, which runs outside the gate
    input_schema: NotRequired[dict[str, Any]]  # what a user's graph needs besides a message
    model: str
    host: str
    remote_hosts: list[str]  # model servers in use that are not this machine
    window: int
    approve: str
    max_steps: int
    pause_drafts: bool
    untrusted: NotRequired[str]  # the text of a project settings file that awaits the user's trust


class Opened(TypedDict):
    """Drop what is shown and start from `events`, the past of this session's current branch."""

    type: Literal["opened"]
    session: str
    events: list[Event]
    running: bool
    unfinished: bool  # `continue` would pick up a run


class Reply(TypedDict):
    type: Literal["reply"]
    id: int
    result: NotRequired[Any]
    error: NotRequired[str]


class Refused(TypedDict):
    """A command could not be carried out. After a `fatal` one the engine is gone."""

    type: Literal["refused"]
    message: str
    usage: bool  # bad usage or settings
    fatal: bool


Message = Event | Ready | Opened | Reply | Refused


class Link(Protocol):
    def send(self, command: Command) -> None:
        """Never blocks; commands sent before the engine is up wait their turn."""

    def messages(self) -> AsyncIterator[list[Message]]:
        """Yields whatever has arrived: `ready` and `opened` first, then events as they happen."""

    async def close(self) -> None: ...
