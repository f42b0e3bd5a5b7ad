"""One request to a model: streams it as events and keeps it for the inspector."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from agent_tui_agents.events import BATCH_SECONDS, ModelFinished, ModelStarted, ModelText
from agent_tui_agents.harness import current, emitter, visit_id
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.thinking import ThinkSplitter
from agent_tui_agents.state import Message

Kind = Literal["text", "thinking", "private"]


@dataclass
class Reply:
    call: str
    text: str = ""
    ending: str = ""  # `stop`, `length`, or empty when the stream just ended
    tool_calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    logprobs: list[Any] = field(default_factory=list)

    @property
    def cut(self) -> bool:
        return self.ending != "stop"


class Call:
    def __init__(self, model: Model, role: str, messages: Sequence[Message], shown: bool) -> None:
        self.model, self.role, self.messages = model, role, messages
        self.reply = Reply(uuid4().hex[:12])
        self._kind: Kind = "text" if shown else "private"
        self._readable = False
        self._emit = emitter()
        self._batch: list[tuple[Kind, str]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._raw: list[str] = []
        self._last: Any = {}
        self._request: dict[str, Any] = {}
        self._started, self._first_token = time.monotonic(), 0.0

    async def run(
        self, options: dict[str, Any], request: dict[str, Any], enough: Callable[[str], bool] | None
    ) -> Reply:
        reply, splitter, self._request = self.reply, ThinkSplitter(), request
        self._readable = "format" not in request
        loaded = await self.model.server.is_loaded(self.model.name)
        self._emit(
            ModelStarted(
                type="model_started", role=self.role, call=reply.call, model=self.model.name, loaded=loaded
            )
        )
        try:
            async with aclosing(self.model.stream(self.messages, options, **request)) as parts:
                async for part in parts:
                    thinking, text = part.message.thinking or "", part.message.content or ""
                    self._raw.append(thinking + text)
                    self._add(thinking, "")
                    self._add(*splitter.feed(text))
                    reply.logprobs += part.logprobs or []
                    for made in part.message.tool_calls or []:
                        reply.tool_calls.append((made.function.name, dict(made.function.arguments)))
                        self._raw.append(made.model_dump_json())
                    if part.done:
                        self._last, reply.ending = part, part.done_reason or "stop"
                    elif enough and enough(reply.text):
                        reply.ending = "stop"
                        break
            self._add(*splitter.finish())
        finally:
            self._flush()
        return reply

    def finish(self, outcome: Literal["done", "cut", "retry", "failed"]) -> None:
        def seconds(name: str) -> float:
            return float(self._last.get(f"{name}_duration") or 0) / 1e9

        # A reply that was ended early has no timings from the server, so our own clock stands in.
        now = time.monotonic()
        first = self._first_token or now
        counted = self._last.get("prompt_eval_count") or 0
        if "tools" not in self._request:
            self.model.calibrate(self.messages, counted)
        self._emit(
            ModelFinished(
                type="model_finished",
                role=self.role,
                call=self.reply.call,
                outcome=outcome,
                prompt_tokens=counted or sum(self.model.estimate(turn["content"]) for turn in self.messages),
                output_tokens=self._last.get("eval_count") or len(self._raw),
                window=self.model.window,
                load_s=seconds("load"),
                read_s=seconds("prompt_eval") if self._last else first - self._started,
                write_s=seconds("eval") if self._last else now - first,
            )
        )
        record = {"model": self.model.name, "messages": list(self.messages), "reply": "".join(self._raw)}
        extras = {"schema": self._request.get("format"), "tools": self._request.get("tools")}
        current().session.record_call(visit_id(), record | {k: v for k, v in extras.items() if v})

    def _add(self, thinking: str, text: str) -> None:
        self.reply.text += text
        self._first_token = self._first_token or time.monotonic()
        if thinking:
            self._batch.append(("thinking", thinking))
        if text:
            self._batch.append((self._kind, text))
        if self._batch and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self._flush)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, [], None
        for kind in dict.fromkeys(kind for kind, _ in batch):
            pieces = [text for its_kind, text in batch if its_kind == kind]
            event = ModelText(
                type="model_text",
                role=self.role,
                call=self.reply.call,
                kind=kind,
                text="".join(pieces),
                tokens=len(pieces),
            )
            if kind == "private" and self._readable:
                event["readable"] = True
            self._emit(event)
