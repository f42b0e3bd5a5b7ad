"""What a front end can ask of the engine."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.events import Answer


class Launch(TypedDict):
    """How an engine starts."""

    workspace: str
    flags: dict[str, Any]  # settings given on the command line
    trust: NotRequired[bool]
    server: NotRequired[str]  # a LangGraph server, which runs the graph and keeps the sessions
    python: NotRequired[str]
    resume: NotRequired[str]  # a session's ID or the start of one; empty for this workspace's newest
    unattended: NotRequired[bool]  # nobody can answer, so a run that must wait finishes as `waiting`
    remote: NotRequired[bool]  # commands come over the network, so a `test` command goes through the gate


class Send(TypedDict):
    """Starts a run or, while one is going, steers it."""

    type: Literal["send"]
    text: str
    input: NotRequired[dict[str, Any]]  # for a user's graph
    files: NotRequired[list[str]]  # these three are for `repair`
    test: NotRequired[str]
    max_attempts: NotRequired[int]


class AnswerApproval(Answer):
    type: Literal["answer"]


class Control(TypedDict):
    """`continue` also picks up a run that was cancelled, killed or failed, and so retries its node."""

    type: Literal["cancel", "pause", "step", "continue"]


class SetBreakpoints(TypedDict):
    type: Literal["breakpoints"]
    nodes: list[list[str]]  # each is a path that ends in the node's name


class SteerTree(TypedDict):
    type: Literal["prune", "explore"]
    thought: str


class Configure(TypedDict):
    """Changes settings as flags would: `{"model": …}`, `{"reflection": {"pause": true}}`."""

    type: Literal["configure"]
    flags: dict[str, Any]
    trust: NotRequired[bool]


class Open(TypedDict):
    """Opens a stored session or, without an ID, a new one."""

    type: Literal["open"]
    session: NotRequired[str]


class Reload(TypedDict):
    """Loads the user's graph again, in the same session."""

    type: Literal["reload"]


class Chore(TypedDict):
    """Runs outside the conversation. `save` writes the last draft, or else answer, to `path`."""

    type: Literal["compact", "save"]
    path: NotRequired[str]


class Rewind(TypedDict):
    """Takes state and files back to a checkpoint, and forks there with whatever else is given."""

    type: Literal["rewind"]
    checkpoint: str
    text: NotRequired[str]
    model: NotRequired[str]
    state: NotRequired[dict[str, Any]]


class Query(TypedDict):
    """Gets one `Reply`. `queries.py` lists the names, arguments and results."""

    type: Literal["query"]
    id: int
    name: str
    args: dict[str, Any]


Command = (
    Send
    | AnswerApproval
    | Control
    | SetBreakpoints
    | SteerTree
    | Configure
    | Open
    | Reload
    | Chore
    | Rewind
    | Query
)
