"""What we ask of a model server and what comes back, in no server's own terms."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from agent_tui_agents.settings.schema import Think
from agent_tui_agents.state import Message


@dataclass(frozen=True)
class Description:
    capabilities: frozenset[str]
    trained_window: int  # 0 when the server does not say
    configured_window: int  # what the model's own configuration asks for; 0 when it does not
    billions: float
    remote: bool
    bytes_per_token: int  # the memory that the window takes; 0 when the server does not say


class Loaded(NamedTuple):
    """A model that is in the server's memory now."""

    name: str
    size: int
    size_on_gpu: int | None  # None when the server does not say
    window: int


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    limit: int  # tokens, thinking included
    temperature: float | None = None  # None leaves the model's own
    options: Mapping[str, Any] = field(default_factory=dict)  # further sampling options
    think: Think = False
    format: Mapping[str, Any] | None = None  # a JSON schema for the reply
    tools: Sequence[Mapping[str, Any]] | None = None
    logprobs: bool = False
    top_logprobs: int = 0

    @property
    def prefilled(self) -> bool:
        """The model is to carry on from the last message."""
        return bool(self.messages) and self.messages[-1]["role"] == "assistant"

    @property
    def free(self) -> bool:
        """Neither a schema nor a prefill keeps the model from reasoning first."""
        return not self.format and not self.prefilled


class Token(NamedTuple):
    text: str
    likeliest: list[tuple[str, float]]  # tokens for this position with their log-probabilities, best first


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    output_tokens: int
    load_s: float
    read_s: float
    write_s: float


@dataclass(frozen=True)
class Chunk:
    text: str
    thinking: str
    tool_calls: list[tuple[str, dict[str, Any]]]
    tokens: list[Token]
    ending: str = ""  # `stop` or `length`, on the last chunk
    usage: Usage | None = None


class ServerFault(Exception):
    """A request failed. `denied` and `refused` would fail again, while `other` may pass."""

    def __init__(
        self,
        kind: Literal["unreachable", "denied", "overflow", "tool_call", "refused", "other"],
        message: str,
    ) -> None:
        super().__init__(message)
        self.kind = kind


class Runner(Protocol):
    """Makes every request to one model, in a way that never reloads it."""

    async def is_loaded(self) -> bool: ...

    def chat(self, request: Request) -> AsyncGenerator[Chunk]:
        """Raises ServerFault. Closing it stops the generation."""

    async def warm(self, messages: Sequence[Message]) -> None:
        """Loads the model and has it read `messages`. A fault is left for a real call to report."""

    async def render(self, messages: Sequence[Message]) -> str:
        """The chat as the model reads it, with its last turn left open. Empty if the server will not say."""

    def complete(
        self, prompt: str, limit: int, options: Mapping[str, Any], alternatives: int
    ) -> AsyncGenerator[Token]:
        """What follows raw text. A fault just ends the tokens."""
