"""The link to an engine behind `agent-tui serve`. Closing it leaves the run going."""

import asyncio
import json
from collections.abc import AsyncIterator
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import httpx

from agent_tui.server.token import VARIABLE, given_token, stored_token, token_file
from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.settings.hosts import full_url, is_local, public
from agent_tui_graphs.protocol.commands import Command, Launch, Query
from agent_tui_graphs.protocol.link import Message, Refused

PORT = 3001
RETRY_SECONDS = 1
SILENCE_SECONDS = 30  # the server sends a heartbeat every ten


class Unreachable(Stop):
    pass


def attach(address: str, launch: Launch) -> HttpLink:
    try:
        url = full_url(address, PORT)
    except ValueError as error:
        raise UsageError(f"--attach: {error}.") from None
    token = given_token() or (stored_token() if is_local(url) and token_file().exists() else "")
    if not token:
        raise UsageError(f"Set {VARIABLE} to the server's token. `agent-tui serve` says where it is kept.")
    return HttpLink(url, token, launch.get("resume"), launch["flags"])


class HttpLink:
    def __init__(self, url: str, token: str, session: str | None, flags: dict[str, Any]) -> None:
        self._url, self._token = url, token
        self._session = session
        self._flags = flags  # sent with each connection, since an idle engine is closed and forgets them
        self._blank = False  # the session has had no event, so the server has not stored it
        self._outbox: asyncio.Queue[Command] = asyncio.Queue()
        self._inbox: asyncio.Queue[list[Message]] = asyncio.Queue()
        self._tasks: set[asyncio.Task[None]] = set()
        self._following: asyncio.Task[None] | None = None

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self._url,
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=5),
            verify=self._url.startswith("https"),
            trust_env=False,
        )

    def send(self, command: Command) -> None:
        self._outbox.put_nowait(command)

    async def messages(self) -> AsyncIterator[list[Message]]:
        self._spawn(self._work())
        while batch := await self._inbox.get():
            yield batch
            if batch[-1].get("fatal"):
                return

    async def close(self) -> None:
        self._inbox.put_nowait([])
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._http.aclose()

    def _spawn(self, work: Any) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _refuse(self, reason: object, fatal: bool = False) -> None:
        usage = isinstance(reason, UsageError)
        self._inbox.put_nowait([Refused(type="refused", message=str(reason), usage=usage, fatal=fatal)])

    async def _work(self) -> None:
        try:
            await self._open(self._session, self._flags)
        except Stop as error:
            return self._refuse(error, fatal=True)
        while True:
            command = await self._outbox.get()
            try:
                await self._carry_out(command)
            except Stop as error:  # never sent again: it may have arrived
                self._refuse(error)

    async def _carry_out(self, command: Command) -> None:
        if command["type"] == "query":
            self._spawn(self._reply(command))
        elif command["type"] == "open":
            session = command.get("session")
            kept = {key: value for key, value in self._flags.items() if key != "graph" or not session}
            await self._open(session, kept)
        else:
            await self._request("POST", f"/api/sessions/{self._session}/commands", json=command)
            if command["type"] == "configure":
                self._flags = self._flags | command["flags"]

    async def _reply(self, query: Query) -> None:
        try:
            if query["name"] == "export":
                answer = await self._export(**query["args"])
            else:
                response = await self._request("POST", f"/api/sessions/{self._session}/commands", json=query)
                answer = response.json()["result"]
            self._inbox.put_nowait([{"type": "reply", "id": query["id"], "result": answer}])
        except (Stop, OSError) as error:
            self._inbox.put_nowait([{"type": "reply", "id": query["id"], "error": str(error)}])

    async def _export(self, format: str = "markdown", path: str = "") -> str:
        """The file is written on this machine."""
        response = await self._request(
            "GET", f"/api/sessions/{self._session}/export", params={"format": format}
        )
        target = Path(path or f"session-{self._session}.{'jsonl' if format == 'jsonl' else 'md'}")
        with target.expanduser().open("xb") as file:
            file.write(response.content)
        return str(target.expanduser().absolute())

    async def _open(self, session: str | None, flags: dict[str, Any]) -> None:
        """Returns once the session is open. After a refusal, the earlier one is still followed."""
        response = await self._connect(session, flags)
        if self._following:
            self._following.cancel()
        self._flags, opened = flags, asyncio.Event()
        self._following = self._spawn(self._follow(response, opened))
        await opened.wait()

    async def _connect(self, session: str | None, flags: dict[str, Any]) -> httpx.Response:
        return await self._request(
            "POST", "/api/attach", stream=True, json={"session": session, "flags": flags}
        )

    async def _follow(self, response: httpx.Response, opened: asyncio.Event) -> None:
        try:
            while True:
                await self._relay(response, opened)
                self._refuse(f"Lost the connection to {public(self._url)}. Trying again…")
                response = await self._reconnect()
        except Stop as error:
            self._refuse(error, fatal=True)

    async def _relay(self, response: httpx.Response, opened: asyncio.Event) -> None:
        try:
            async for line in response.aiter_lines():
                if batch := json.loads(line):
                    if batch[0]["type"] == "opened":
                        self._session, self._blank = batch[0]["session"], not batch[0]["events"]
                        opened.set()
                    self._blank &= all(message["type"] != "session_started" for message in batch)
                    self._inbox.put_nowait(batch)
        except httpx.HTTPError, ValueError:
            return  # broken off, perhaps within a line
        finally:
            await response.aclose()

    async def _reconnect(self) -> httpx.Response:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            try:
                return await self._connect(None if self._blank else self._session, self._flags)
            except Unreachable:
                continue

    async def _request(self, method: str, path: str, stream: bool = False, **content: Any) -> httpx.Response:
        try:
            response = await self._http.send(self._http.build_request(method, path, **content), stream=stream)
            if response.is_success:
                return response
            await response.aread()
            detail = response.json()["detail"]
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(
                f"No agent-tui server answers at {public(self._url)} ({cause}). Is `agent-tui serve` running?"
            ) from None
        if response.is_server_error:
            raise Unreachable(detail)
        if response.status_code == 401:
            raise UsageError(f"The server refused the token. Set {VARIABLE} to the one that it uses.")
        raise UsageError(detail)
