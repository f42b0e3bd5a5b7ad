"""What one agent reports while it works.

Events are plain JSON objects. Their types cost nothing at run time, so the screen never loads pydantic.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Effect = Literal["read", "edit", "subagent", "command", "secret", "outside"]
Decision = Literal["approve", "reject", "edit", "always", "respond", "accept"]


class Envelope(TypedDict, total=False):
    """The session stamps `seq`, `session` and `time` on every event."""

    seq: int
    session: str
    time: float
    role: str  # who acts
    message: str  # readable by itself
    visit: str  # the node run in which this happened


class ModelStarted(Envelope):
    type: Literal["model_started"]
    call: str
    model: str
    loaded: bool  # false while the server still has to load the model


class ModelText(Envelope):
    """A batch of tokens. Only `text` belongs in the conversation; `private` is a decision or a draft."""

    type: Literal["model_text"]
    call: str
    kind: Literal["text", "thinking", "private"]
    text: str
    tokens: int
    readable: NotRequired[bool]  # private text that is worth watching, such as a draft being written


class ModelFinished(Envelope):
    """After `retry`, the call's streamed text is void and a new call follows."""

    type: Literal["model_finished"]
    call: str
    outcome: Literal["done", "cut", "retry", "failed"]
    prompt_tokens: int
    output_tokens: int
    window: int
    load_s: float
    read_s: float
    write_s: float


class Said(Envelope):
    """`role` finished saying `message`. It replaces what `call` streamed; an empty one withdraws it."""

    type: Literal["said"]
    call: NotRequired[str]


class Notice(Envelope):
    type: Literal["notice"]
    level: Literal["info", "warning", "error"]


class ToolStarted(Envelope):
    type: Literal["tool_started"]
    id: str
    tool: str
    args: dict[str, Any]


class ToolOutput(Envelope):
    type: Literal["tool_output"]
    id: str
    text: str


class ToolFinished(Envelope):
    """`message` is a few words; `output` is what the model was told."""

    type: Literal["tool_finished"]
    id: str
    tool: str
    ok: bool
    output: str
    diff: NotRequired[str]


class Todo(TypedDict):
    text: str
    status: Literal["pending", "doing", "done"]


class Todos(Envelope):
    type: Literal["todos"]
    items: list[Todo]


class ApprovalRequested(Envelope):
    """Anything that waits for the user. `message` is its title: "coder asks to edit cart.py"."""

    type: Literal["approval_requested"]
    id: str
    kind: Literal["tool", "unknown_outcome", "question", "draft", "plan", "input"]
    choices: dict[Decision, str]  # the legal decisions, each with its label
    preview: str  # shown whole: the approval covers exactly this
    language: str  # of the preview: diff, bash, markdown, json or text
    editable: NotRequired[str]  # what `edit` starts from
    warning: NotRequired[str]
    options: NotRequired[list[str]]  # ready-made texts for `respond`
    tool: NotRequired[str]
    args: NotRequired[dict[str, Any]]
    effect: NotRequired[Effect]
    subjects: NotRequired[list[str]]
    always_ask: NotRequired[bool]


class Answer(TypedDict):
    """The resume value of an interrupt. `text` is the reason, the edited text or the response."""

    id: str
    decision: Decision
    text: NotRequired[str]


AgentEvent = (
    ModelStarted
    | ModelText
    | ModelFinished
    | Said
    | Notice
    | ToolStarted
    | ToolOutput
    | ToolFinished
    | Todos
    | ApprovalRequested
)
