"""One model on one server, with the window that every request to it uses."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

import httpx
from langchain_core.messages import convert_to_messages
from langchain_ollama import ChatOllama
from ollama import ResponseError

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server import Description, Server
from agent_tui_agents.state import Message

SMALL_BELOW_BILLIONS = 4


class _Strict(httpx.AsyncBaseTransport):
    """Makes overflow an error. Ollama's default drops the oldest messages, and its client cannot say no."""

    def __init__(self, inner: httpx.AsyncBaseTransport) -> None:
        self.inner = inner

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content) | {"truncate": False, "shift": False}
        # The client adds OLLAMA_API_KEY for any host, and that key belongs to Ollama's cloud.
        headers = {
            name: value
            for name, value in request.headers.items()
            if name != "content-length" and not value.startswith("Bearer ")
        }
        return await self.inner.handle_async_request(
            httpx.Request(
                request.method, request.url, headers=headers, json=body, extensions=request.extensions
            )
        )


class _Chat(ChatOllama):
    async def parts(self, messages: Sequence[Message], **request: Any) -> AsyncGenerator[Any]:
        """The server's own chunks. LangChain's would turn a JSON file's text into a dict."""
        params = self._chat_params(convert_to_messages(messages), **request)
        for sent, message in zip(params["messages"], messages, strict=True):
            if message["role"] == "tool":
                sent["tool_name"] = message["name"]
        stream = await self._async_client.chat(**params)
        try:
            async for part in stream:
                yield part
        finally:
            await stream.aclose()  # hanging up is what stops the server


class Model:
    def __init__(self, server: Server, name: str, about: Description, window: int) -> None:
        self.server, self.name, self.window = server, name, window
        self.small = about.billions < SMALL_BELOW_BILLIONS
        self.calls_tools = "tools" in about.capabilities
        self.thinks = "thinking" in about.capabilities
        self.must_think_to_decide = False
        self._scale = 1.0
        self._chat = _Chat(
            model=name,
            base_url=server.url,
            client_kwargs={
                "trust_env": False,
                "follow_redirects": False,
                "timeout": httpx.Timeout(None, connect=5),
            },
            sync_client_kwargs={"transport": httpx.BaseTransport()},  # never used
            async_client_kwargs={"transport": _Strict(server.transport)},
        )

    def stream(
        self, messages: Sequence[Message], options: Mapping[str, Any], **request: Any
    ) -> AsyncGenerator[Any]:
        return self._chat.parts(messages, options={**options, "num_ctx": self.window}, **request)

    async def ping(self, prompt: str) -> str:
        """One short reply, outside any graph."""
        parts = self.stream(
            [{"role": "user", "content": prompt}],
            {"num_predict": 128},
            reasoning=False if self.thinks else None,
        )
        try:
            return "".join([part.message.content or "" async for part in parts]).strip()
        except httpx.TransportError as error:
            raise self.server.unreachable(error) from error
        except ResponseError as error:
            raise Stop(f"{self.name} failed: {error.error}. Check the Ollama server's log.") from error

    def estimate(self, text: str) -> int:
        """Tokens in `text`. There is no tokenizer endpoint, so replies' counts correct a guess."""
        return round(_guess(text) * self._scale)

    def calibrate(self, messages: Sequence[Message], tokens: int) -> None:
        guessed = sum(_guess(message["content"]) for message in messages)
        if tokens and guessed > 200:  # in a shorter prompt the template's own tokens dominate
            self._scale = min(3, max(0.4, tokens / guessed))


def _guess(text: str) -> float:
    # Each extra UTF-8 byte marks a script that tokenizers split finely, such as Korean.
    return 4 + len(text) / 3.6 + 0.7 * (len(text.encode(errors="replace")) - len(text))
