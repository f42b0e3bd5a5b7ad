"""The shapes of requests and responses."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_agents.settings.schema import AnyCase
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.queries import SessionInfo

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Short = Annotated[Text, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]
Paths = Annotated[
    list[Short],
    Field(max_length=1000),
    BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Ping(Body):
    prompt: Text


class RunCommand(Body):
    command: Short


class NewSession(Body):
    task: Text
    graph: Short | None = Field(default=None, description="Default: `repair` given a test, else the server's")
    files: Paths | None = None
    test: Short | None = Field(default=None, description="Goes through the gate, like any command")
    max_attempts: int | None = Field(default=None, ge=1, le=100)
    input: dict[str, Any] | None = Field(default=None, description="For the server's own graph")


class NewMessage(Body):
    text: Text


class NewAnswer(Body):
    decision: Annotated[Decision, AnyCase]
    text: str | None = Field(default=None, description="The reason, the edited text or the response")


class NewRewind(Body):
    checkpoint: Short
    text: Text | None = None
    model: Short | None = None


class Attach(Body):
    session: str | None = Field(default=None, description="Empty for the newest; omit it for a new one")
    flags: dict[str, Any] = {}


class Problem(BaseModel):
    detail: str


class Overview(BaseModel):
    model: str = Field(description="Empty when the best installed one is used")
    server: str
    workspace: str
    approve: str
    graph: str
    graphs: list[str]
    commands: list[str]


class Pong(BaseModel):
    model: str
    output: str
    latency_ms: int


class CommandResult(BaseModel):
    exit_code: int
    output: str
    timed_out: bool
    sandboxed: bool


class Page(BaseModel):
    sessions: list[SessionInfo]
    total: int
    next_offset: int | None


class SessionDetail(SessionInfo):
    approvals: list[ApprovalRequested]
    events: list[Event]
