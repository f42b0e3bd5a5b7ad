"""A connection to one MCP server, made again whenever it has broken."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.hosts import is_local
from agent_tui_agents.settings.schema import McpServer

START_SECONDS = 30
RETRY_SECONDS = 5  # a server that stays down holds up each message for this long at most
MAX_PAGES = 20
MAX_REPLY_BYTES = 20_000_000


class Connection:
    """Every method raises `ToolError` with the cause."""

    def __init__(self, server: McpServer, folder: Path, reconnected: Callable[[], None]) -> None:
        self._server, self._folder, self._reconnected = server, folder, reconnected
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self._checking = asyncio.Lock()
        self._status = 0  # of the last HTTP reply, which the library's errors leave out

    async def list_tools(self, is_retry: bool) -> list[types.Tool]:
        offered, cursor = [], None
        try:
            async with asyncio.timeout(RETRY_SECONDS if is_retry else START_SECONDS):
                client = await self._connect()
                for _ in range(MAX_PAGES):
                    page = await client.list_tools(cursor=cursor)
                    offered += page.tools
                    if not (cursor := page.next_cursor):
                        break
        except Exception as error:  # the library raises its own, its HTTP client's and the system's
            raise ToolError(self._cause(error)) from None
        return offered

    async def call(self, tool: str, args: dict[str, Any], seconds: float) -> types.CallToolResult:
        """Sends the call once at most, as the server may have acted on one that broke off."""
        try:
            client = await self._working_client(seconds)
        except Exception as error:
            raise ToolError(f"{self._cause(error)}. The call was not made") from None
        try:
            async with asyncio.timeout(seconds):
                return await client.call_tool(tool, args)
        except Exception as error:
            raise ToolError(f"{self._cause(error)}. The call may still have taken effect") from None

    async def close(self) -> None:
        if self._holder:
            if not self._client and not self._closing.is_set():
                self._holder.cancel()  # it is still starting
            self._closing.set()
            await asyncio.wait([self._holder])
        self._client = self._holder = None

    async def _working_client(self, seconds: float) -> Client:
        """A request that changes nothing shows whether the server has ended, restarted or hung."""
        async with self._checking:
            if client := self._client:
                with suppress(Exception):
                    await asyncio.wait_for(client.list_tools(cache_mode="refresh"), seconds)
                    return client
            client = await asyncio.wait_for(self._connect(), START_SECONDS)
            self._reconnected()
            return client

    async def _connect(self) -> Client:
        await self.close()
        ready: asyncio.Future[Client] = asyncio.Future()
        self._closing, self._status = asyncio.Event(), 0
        self._holder = asyncio.create_task(self._hold(ready))
        self._client = await ready
        return self._client

    async def _hold(self, ready: "asyncio.Future[Client]") -> None:
        """The client's cancel scopes must be left by the task that entered them, so it has its own."""
        try:
            async with self._open() as client:
                ready.set_result(client)
                await self._closing.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Client]:
        server = self._server
        if server.url:
            http = httpx2.AsyncClient(
                headers={name: value.get_secret_value() for name, value in server.headers.items()},
                timeout=httpx2.Timeout(None, connect=START_SECONDS),
                trust_env=not is_local(server.url),  # a proxy would be sent loopback requests too
                event_hooks={"response": [self._note_status]},
            )
            transport = streamable_http_client(
                server.url,
                http_client=http,
                max_sse_event_size=MAX_REPLY_BYTES,
                keep_open_on_network_error=True,
            )
            async with http, Client(transport) as client:
                yield client
        elif server.command:
            program, *args = server.command
            process = StdioServerParameters(command=program, args=args, env=server.env, cwd=self._folder)
            async with Client(process) as client:
                yield client
        else:
            raise ValueError("it has neither a command nor a url")

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "it did not answer in time"
        if self._status in (401, 403):
            return f"it wants other credentials in headers (HTTP {self._status})"
        cause = str(error).rstrip(".") or repr(error)
        for value in self._server.headers.values():
            cause = cause.replace(value.get_secret_value(), "(header)")
        return cause
