"""Every request that makes an Ollama model read or write."""

import json
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

import httpx
from ollama import ChatResponse, ResponseError

from agent_tui_agents.models.server.exchange import Chunk, Request, ServerFault, Token, Usage
from agent_tui_agents.models.server.ollama import DENIED, Server
from agent_tui_agents.models.server.ollama_client import NO_READ_LIMIT, STRICT, open_client
from agent_tui_agents.state import Message

KEEP_ALIVE_SECONDS = 30 * 60  # the server's five minutes run out while an approval waits
MARK = "<<carry on here>>"
# Hanging up on a reply's very last token can leave Ollama's slot taken for good. So the server's own limit
# is kept well beyond the place where we hang up.
SLACK = 16
_FAULTS = (httpx.HTTPError, ValueError, KeyError)
_LEVEL_REFUSED = re.compile(r"think value|reasoning.effort", re.IGNORECASE)
# Each model family's parser words its failure differently, and some pass on Go's own message.
_PARSER_FAILED = re.compile(
    r"tool.call|failed to parse|XML syntax error|invalid character|unexpected end of JSON", re.IGNORECASE
)


class OllamaRunner:
    def __init__(self, server: Server, name: str, window: int, thinks: bool) -> None:
        self._server, self._name, self._window, self._thinks = server, name, window, thinks
        self._client = open_client(server, name)
        self._takes_levels = True
        self._server_keeps_longer: bool | None = None  # unknown until the model is seen loaded

    async def is_loaded(self) -> bool:
        seconds = await self._server.seconds_until_unload(self._name)
        if seconds is not None and self._server_keeps_longer is None:
            self._server_keeps_longer = seconds > KEEP_ALIVE_SECONDS
        return seconds is not None

    async def chat(self, request: Request) -> AsyncGenerator[Chunk]:
        if isinstance(request.think, str) and not self._takes_levels:
            request = replace(request, think=True)
        try:
            async with aclosing(self._client.parts(request.messages, await self._fields(request))) as parts:
                async for part in parts:
                    yield _chunk(part)
            return
        except (ResponseError, httpx.TransportError, ValueError) as error:
            if not (isinstance(request.think, str) and _LEVEL_REFUSED.search(str(error))):
                raise self._fault(error, request) from error
        self._takes_levels = False
        async with aclosing(self.chat(request)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def warm(self, messages: Sequence[Message]) -> None:
        with suppress(*_FAULTS):
            await self._post_chat(messages)
            if self._server_keeps_longer is None:
                await self._post_chat([])  # it has only just loaded, so this sets how long it stays

    async def render(self, messages: Sequence[Message]) -> str:
        *earlier, last = messages
        marked = [*earlier, last | {"content": last["content"] + MARK}]
        with suppress(*_FAULTS):
            shown = await self._server.http.post("/api/show", json={"model": self._name})
            if shown.json()["template"]:
                response = await self._post_chat(marked, _debug_render_only=True)
                return str(response.json()["_debug_info"]["rendered_template"]).rpartition(MARK)[0]
        return ""

    async def complete(
        self, prompt: str, limit: int, options: Mapping[str, Any], alternatives: int
    ) -> AsyncGenerator[Token]:
        body = await self._common({**options, "num_predict": limit + SLACK})
        body |= {"prompt": prompt, "raw": True, "logprobs": True, "top_logprobs": alternatives, **STRICT}
        with suppress(*_FAULTS):
            async with self._server.http.stream(
                "POST", "/api/generate", json=body, timeout=NO_READ_LIMIT
            ) as response:
                async for line in response.raise_for_status().aiter_lines():
                    for chosen in json.loads(line).get("logprobs") or []:
                        others = [(other["token"], other["logprob"]) for other in chosen["top_logprobs"]]
                        yield Token(chosen["token"], others)
                        if (limit := limit - 1) <= 0:
                            return

    async def _common(self, options: Mapping[str, Any], think: bool | str = False) -> dict[str, Any]:
        """The start of every request. One with another window would reload the model."""
        fields: dict[str, Any] = {"model": self._name, "options": {**options, "num_ctx": self._window}}
        if self._thinks:
            fields["think"] = think  # left out, it would mean true
        # The server's own setting shows only in a model that was loaded under it.
        if self._server_keeps_longer is None:
            await self.is_loaded()
        if self._server_keeps_longer is False:
            fields["keep_alive"] = KEEP_ALIVE_SECONDS
        return fields

    async def _fields(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {"num_predict": request.limit}
        if request.temperature is not None:
            options["temperature"] = request.temperature
        fields = await self._common({**options, **request.options}, request.think)
        fields |= {"format": request.format, "tools": request.tools}
        if request.logprobs:
            fields |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        return fields

    async def _post_chat(self, messages: Sequence[Message], **extra: Any) -> httpx.Response:
        body = await self._common({"num_predict": 1})
        texts = [{key: value for key, value in turn.items() if key != "images"} for turn in messages]
        body |= {"messages": texts, "stream": False, **STRICT, **extra}
        return await self._server.http.post("/api/chat", json=body, timeout=NO_READ_LIMIT)

    def _fault(self, error: Exception, request: Request) -> ServerFault:
        if isinstance(error, httpx.TransportError):
            return ServerFault("unreachable", str(self._server.unreachable(error)))
        if not isinstance(error, ResponseError):
            return ServerFault("other", str(error))
        if error.status_code in DENIED:
            return ServerFault("denied", str(self._server.denied(error.status_code)))
        message = self._server.without_token(str(error.error))
        if 300 <= error.status_code < 500:
            return ServerFault("overflow" if "context" in message else "refused", message)
        if "error parsing tool call" in message or (request.tools and _PARSER_FAILED.search(message)):
            return ServerFault("tool_call", message)
        return ServerFault("other", message)


def _chunk(part: ChatResponse) -> Chunk:
    message = part.message
    calls = [(call.function.name, dict(call.function.arguments)) for call in message.tool_calls or []]
    tokens = []
    for chosen in part.logprobs or []:
        # A grammar can force a token that is not among the likeliest.
        likeliest = {one.token: one.logprob for one in [*(chosen.top_logprobs or []), chosen]}
        tokens.append(Token(chosen.token, list(likeliest.items())))
    chunk = Chunk(message.content or "", message.thinking or "", calls, tokens)
    if not part.done:
        return chunk
    usage = Usage(
        prompt_tokens=part.prompt_eval_count or 0,
        output_tokens=part.eval_count or 0,
        load_s=(part.load_duration or 0) / 1e9,
        read_s=(part.prompt_eval_duration or 0) / 1e9,
        write_s=(part.eval_duration or 0) / 1e9,
    )
    return replace(chunk, ending=part.done_reason or "stop", usage=usage)
