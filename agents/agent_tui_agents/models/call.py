"""One request to a model: streams it as events and keeps it for the inspector."""

import json
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import Literal

from agent_tui_agents.events import ModelFinished, ModelStarted, ModelText, Said
from agent_tui_agents.harness import current, emitter, visit_id
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.reply import Added, Reply, ReplyReader
from agent_tui_agents.models.server.exchange import Request, Usage
from agent_tui_agents.token_batch import Kind, TokenBatch

__all__ = ["Call", "Reply"]


class Call:
    def __init__(self, model: Model, role: str, request: Request, shown: bool) -> None:
        self.model, self.role, self.request = model, role, request
        self._reader = ReplyReader(request)
        self.reply = self._reader.reply
        self.usage: Usage | None = None  # only a reply that the server ended has it
        self._kind: Kind = "text" if shown else "private"
        self._emit = emitter()
        self._tokens = TokenBatch(self._send_text)
        self._raw: list[str] = []
        self._started, self._first_token = time.monotonic(), 0.0

    def start(self, loaded: bool) -> None:
        self._emit(
            ModelStarted(
                type="model_started",
                role=self.role,
                call=self.reply.call,
                model=self.model.name,
                loaded=loaded,
            )
        )

    async def run(self, enough: Callable[[Reply], bool], thinking_bound: int | None) -> None:
        """Hangs up once `enough` says so, or when the thinking passes its bound."""
        self.start(await self.model.runner.is_loaded())
        try:
            async with aclosing(self.model.runner.chat(self.request)) as chunks:
                async for chunk in chunks:
                    self._raw.append(chunk.thinking + chunk.text)
                    for name, arguments in chunk.tool_calls:
                        self._raw.append(json.dumps({"name": name, "arguments": arguments}))
                    self._show(self._reader.read(chunk))
                    if chunk.ending:
                        self.usage = chunk.usage
                    elif enough(self.reply):
                        self.reply.ending = "stop"
                        break
                    elif thinking_bound and len(self._raw) > thinking_bound and self.reply.empty:
                        self.reply.ending = "length"
                        break
            self._show(self._reader.finish())
        finally:
            self.flush()

    def finish(self, outcome: Literal["done", "cut", "retry", "failed"]) -> None:
        # A reply that was ended early has no timings from the server, so our own clock stands in.
        now = time.monotonic()
        first = self._first_token or now
        usage = self.usage or Usage(0, 0, 0.0, first - self._started, now - first)
        messages = self.request.messages
        if not self.request.tools:
            self.model.calibrate(messages, usage.prompt_tokens)
        self._emit(
            ModelFinished(
                type="model_finished",
                role=self.role,
                call=self.reply.call,
                outcome=outcome,
                prompt_tokens=usage.prompt_tokens
                or sum(self.model.estimate(turn["content"]) for turn in messages),
                output_tokens=usage.output_tokens or len(self._raw),
                window=self.model.window,
                load_s=usage.load_s,
                read_s=usage.read_s,
                write_s=usage.write_s,
            )
        )
        record = {"model": self.model.name, "messages": list(messages), "reply": "".join(self._raw)}
        extras = {"schema": self.request.format, "tools": self.request.tools}
        current().session.record_call(visit_id(), record | {k: v for k, v in extras.items() if v})

    def _show(self, added: Added) -> None:
        self._first_token = self._first_token or time.monotonic()
        if added.withdrawn and self._kind == "text":
            self.flush()
            self._emit(Said(type="said", role=self.role, call=self.reply.call, message=""))
        self._tokens.add("thinking", added.thinking)
        self._tokens.add(self._kind, added.text)

    def flush(self) -> None:
        self._tokens.flush()

    def _send_text(self, kind: Kind, text: str, tokens: int) -> None:
        event = ModelText(
            type="model_text", role=self.role, call=self.reply.call, kind=kind, text=text, tokens=tokens
        )
        if kind == "private" and not self.request.format:
            event["readable"] = True
        self._emit(event)
