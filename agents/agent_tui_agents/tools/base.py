"""What a tool is: a description for the model, a preview for the user, and the work itself."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.events import Effect

if TYPE_CHECKING:
    from agent_tui_agents.harness import Harness

Args = dict[str, Any]


@dataclass(frozen=True)
class Param:
    """Our own tools' arguments are flat, which small models fill in best."""

    type: Literal["string", "integer", "number", "boolean", "array", "object"] = "string"
    description: str = ""
    required: bool = True
    is_file: bool = False  # names an existing file, so a small model can be given a list to pick from
    long: bool = False  # a small model writes it as plain text, not inside JSON
    shape: dict[str, Any] | None = None  # a JSON schema that stands in for `type`

    @property
    def schema(self) -> dict[str, Any]:
        return self.shape or {"type": self.type}


class Action(TypedDict):
    """What a call would do. An approval covers exactly this."""

    effect: Effect
    title: str  # follows "asks to": "edit cart.py  +1 −1"
    preview: NotRequired[str]
    language: NotRequired[str]
    subjects: NotRequired[list[str]]  # the paths, command or host that an "always" rule is matched with
    fingerprint: NotRequired[str]  # differs once the files have changed under the preview
    editable: NotRequired[str]  # the argument that the user may edit
    warning: NotRequired[str]
    always_ask: NotRequired[bool]  # no mode or rule lets it through unasked
    confined: NotRequired[bool]  # it runs in the sandbox
    writes: NotRequired[list[str]]  # all the workspace's paths that it can change, if that is known


class Result(TypedDict):
    text: str  # for the model
    summary: str  # a few words for the screen
    ok: NotRequired[bool]
    seen: NotRequired[dict[str, str]]  # path to the hash of the content that the agent now knows
    sources: NotRequired[dict[str, str]]  # source ID (`path:line`, or a URL) to the text really read
    images: NotRequired[list[str]]  # for the model to look at: the names of their copies
    update: NotRequired[dict[str, Any]]  # for the shared state: `scratch`, `todos`


@dataclass(frozen=True)
class Caller:
    """The agent that makes a call."""

    harness: "Harness"
    role: str
    state: Mapping[str, Any] = field(default_factory=dict)  # its graph state, with `scratch` and `seen`
    room: int = 4000  # characters of output that suit its window
    show: Callable[[str], None] = lambda text: None  # live output


@dataclass(frozen=True)
class Tool:
    """`prepare` changes nothing, and may block. Both functions raise `ToolError` with advice."""

    name: str
    description: str
    params: Mapping[str, Param]
    prepare: Callable[[Args, Caller], Action]
    run: Callable[[Args, Caller], Awaitable[Result]]
