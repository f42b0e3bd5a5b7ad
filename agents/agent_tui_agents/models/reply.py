"""A model's reply, and how it is put together from a stream."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import uuid4

from agent_tui_agents.models.schemas import starts_as_json
from agent_tui_agents.models.server.exchange import Chunk, Request, Token
from agent_tui_agents.models.thinking import CLOSE, ThinkSplitter, lone_close


@dataclass
class Reply:
    call: str
    text: str = ""
    ending: str = ""  # `stop`, `length`, or empty when the stream just ended
    tool_calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    logprobs: list[Token] = field(default_factory=list)
    thinking: str = ""

    @property
    def cut(self) -> bool:
        return self.ending != "stop"

    @property
    def thought(self) -> bool:
        return bool(self.thinking.strip())

    @property
    def empty(self) -> bool:
        return not self.text.strip() and not self.tool_calls


class Added(NamedTuple):
    thinking: str
    text: str
    withdrawn: bool = False  # the text before this turned out to be reasoning, and is in `thinking`


class ReplyReader:
    def __init__(self, request: Request) -> None:
        self.reply = Reply(uuid4().hex[:12])
        self._request = request
        self._splitter = ThinkSplitter()
        # After a prefill the reply starts mid-text, where a tag cannot be told from content.
        self._may_be_reasoning = not request.prefilled

    def read(self, chunk: Chunk) -> Added:
        self.reply.tool_calls += chunk.tool_calls
        self.reply.logprobs += chunk.tokens
        self.reply.ending = chunk.ending
        thinking, text = self._splitter.feed(chunk.text)
        if thinking:
            self._may_be_reasoning = False
        return self._add(chunk.thinking + thinking, text)

    def finish(self) -> Added:
        return self._add(*self._splitter.finish())

    def _add(self, thinking: str, text: str) -> Added:
        reply, withdrawn = self.reply, False
        whole = reply.text + text
        if (end := self._end_of_reasoning(whole, len(text))) is not None:
            thinking, text = thinking + whole[:end], whole[end + len(CLOSE) :]
            reply.text, withdrawn, self._may_be_reasoning = "", bool(reply.text), False
        reply.thinking += thinking
        if reply.thinking and not reply.text:
            text = text.lstrip("\n")
        reply.text += text
        return Added(thinking, text, withdrawn)

    def _end_of_reasoning(self, text: str, new: int) -> int | None:
        if not self._may_be_reasoning or CLOSE not in text[-new - len(CLOSE) :]:
            return None
        if self._request.format and starts_as_json(text):
            return None  # the tag is inside a JSON string
        return lone_close(text)
