"""Streams an Ollama chat through langchain-ollama, putting back what the library leaves out."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx
from langchain_core.messages import convert_to_messages
from langchain_ollama import ChatOllama

from agent_tui_agents.models.server.ollama import Server
from agent_tui_agents.state import Message

# Ollama's default is to drop the oldest text in silence. These make overflow an error.
STRICT = {"truncate": False, "shift": False}
LARGE_SCHEMA = 3000  # characters
MOST_PADDING = 256 * 1024  # the server never gives a grammar more than 1 MB
NO_READ_LIMIT = httpx.Timeout(None, connect=5)


class _CompletingTransport(httpx.AsyncBaseTransport):
    """Adds what the client library has no way to send: `STRICT`, and the whole of each tool's schema."""

    def __init__(self, server: Server) -> None:
        self.server = server

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content) | STRICT
        body["tools"] = [tool["function"]["parameters"]["items"] for tool in body.get("tools", [])]
        if isinstance(body.get("format"), dict):
            body["format"] = _with_room_for_its_grammar(body["format"])
        # The client adds OLLAMA_API_KEY for any host, and that key belongs to Ollama's cloud.
        headers = self.server.headers | {
            name: value
            for name, value in request.headers.items()
            if name != "content-length" and not value.startswith("Bearer ")
        }
        return await self.server.transport.handle_async_request(
            httpx.Request(
                request.method, request.url, headers=headers, json=body, extensions=request.extensions
            )
        )


def _with_room_for_its_grammar(schema: dict[str, Any]) -> dict[str, Any]:
    """Before 0.30, Ollama cuts a grammar at 32 KB or four times its schema's length, and then crashes."""
    length = len(json.dumps(schema))
    if length < LARGE_SCHEMA:
        return schema
    return schema | {"$comment": " " * min(7 * length, MOST_PADDING)}


class ChatClient(ChatOllama):
    async def parts(self, messages: Sequence[Message], fields: Mapping[str, Any]) -> AsyncGenerator[Any]:
        """The server's own chunks. LangChain's would turn a JSON file's text into a dict."""
        params = self._chat_params(convert_to_messages(messages)) | dict(fields)
        for sent, message in zip(params["messages"], messages, strict=True):
            if message["role"] == "tool":
                sent["tool_name"] = message["name"]
            if message.get("thinking"):
                sent["thinking"] = message["thinking"]
            if message.get("images"):
                sent["images"] = [Path(path) for path in message["images"]]
        # The client strips nested fields from a tool, but leaves `items` alone. The transport unpacks it.
        params["tools"] = [
            {"function": {"parameters": {"items": tool}}} for tool in params.get("tools") or []
        ]
        stream = await self._async_client.chat(**params)
        try:
            async for part in stream:
                yield part
        finally:
            await stream.aclose()  # hanging up is what stops the server


def open_client(server: Server, model: str) -> ChatClient:
    return ChatClient(
        model=model,
        base_url=server.url,
        client_kwargs={"trust_env": False, "follow_redirects": False, "timeout": NO_READ_LIMIT},
        sync_client_kwargs={"transport": httpx.BaseTransport()},  # never used
        async_client_kwargs={"transport": _CompletingTransport(server)},
    )
