import asyncio
import json
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest

from agent_tui.server.app import Server
from agent_tui.server.hub import Hub
from agent_tui_agents.settings.load import load_settings
from support.replies import large


class Api(httpx.AsyncClient):
    token = "right"

    async def start(self, task="Hello", **fields):
        response = await self.post("/api/sessions", json={"task": task, **fields})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    async def events(self, session, until=None, **headers):
        """All events until the stream closes, or up to the first of the type `until`."""
        events = []
        async with self.stream("GET", f"/api/sessions/{session}/events", headers=headers) as response:
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    events.append(json.loads(line.removeprefix("data: ")))
                    if events[-1]["type"] == until:
                        break
        return events

    async def command(self, session, type, **fields):
        return await self.post(f"/api/sessions/{session}/commands", json={"type": type, **fields})


@asynccontextmanager
async def serving(workspace, flags, port):
    launch = {"workspace": str(workspace), "flags": {"graph": "agent", **flags}}
    hub, listener = Hub(launch, load_settings(launch).settings), socket.create_server(("127.0.0.1", port))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = Server(hub, Api.token)
    task = asyncio.create_task(server.serve([listener]))

    async def stop():
        server.should_exit = True
        await task

    headers, limits = {"Authorization": f"Bearer {Api.token}"}, httpx.Limits(max_connections=None)
    async with Api(
        base_url=url, headers=headers, timeout=120, limits=limits, trust_env=False, verify=False
    ) as api:
        api.hub, api.url, api.stop = hub, url, stop
        try:
            await api.get("/api/health")
            yield api
        finally:
            await stop()


@pytest.fixture
async def serve(workspace, ollama):
    """Starts a real server on loopback. Plain text from the model is the agent's answer."""
    large(ollama)
    async with AsyncExitStack() as stack:
        yield lambda port=0, **flags: stack.enter_async_context(serving(workspace, flags, port))


@pytest.fixture
async def api(serve):
    return await serve()


@pytest.fixture
def write_note():
    return {"name": "write_file", "arguments": {"path": "note.txt", "content": "hi\n"}}
