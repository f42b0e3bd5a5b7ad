import asyncio
import socket
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

from agent_tui_agents.backends import mcp_connection
from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.arguments import signature
from agent_tui_agents.settings.schema import McpServer
from agent_tui_agents.tools import mcp_servers
from agent_tui_agents.tools.registry import tools_of
from support.engine import open_engine
from support.replies import call, large, native

SERVER = '''
import os
from mcp.server import MCPServer

server = MCPServer("shop")

@server.tool()
def add(a: int, b: int | None = None) -> int:
    """Add numbers. The rest is too long for a small window."""
    return a + b

@server.tool()
def pid() -> int:
    return os.getpid()

@server.tool()
def crash() -> None:
    with open("crashes", "a") as file:
        file.write("x")
    os._exit(1)

server.run()
'''


@pytest.fixture
def shop(agent):
    agent.settings.mcp["shop"] = McpServer(command=[sys.executable, "-c", SERVER])


async def test_a_real_servers_tools_work_behind_the_gate_and_it_ends_with_the_session(agent, shop):
    add = await asyncio.create_task(agent.tool("shop_add"))
    assert add.description == "Add numbers."
    assert signature(add) == "shop_add(a: integer, b?: integer)"
    assert (await agent.preview("shop_add", a=1, b=2))["effect"] == "outside"
    assert await agent.text("shop_add", a=1, b=2) == "3"
    assert not (await agent.use("shop_add", a=1))["ok"]
    pid = int(await agent.text("shop_pid"))
    await agent.harness.cleanup.aclose()
    assert not psutil.pid_exists(pid)


async def test_a_server_that_dies_is_started_again_and_its_last_call_is_not_repeated(agent, shop, workspace):
    with pytest.raises(ToolError, match=r"shop failed.*may still have taken effect"):
        await agent.use("shop_crash")
    assert await agent.text("shop_add", a=1, b=2) == "3"
    assert (workspace / "crashes").read_text() == "x"


@pytest.mark.parametrize("command", [["no-such-program"], ["sleep", "60"], []])
async def test_a_broken_server_is_left_out_with_a_warning(agent, monkeypatch, command):
    warnings = []
    monkeypatch.setattr(mcp_servers, "notify", lambda level, message: warnings.append(message))
    monkeypatch.setattr(mcp_connection, "START_SECONDS", 0.2)
    agent.settings.mcp["shop"] = McpServer(command=command)
    assert "read_file" in await tools_of(agent.harness)
    assert len(warnings) == 1 and "shop is left out" in warnings[0]


async def test_a_server_that_was_down_at_the_start_joins_at_a_later_message(ollama, workspace):
    large(ollama).script("No.", "Still no.", native(call("shop_add", a=1, b=2)), "It is 3.")
    servers = {"shop": {"command": [sys.executable, "shop.py"]}}
    async with open_engine(workspace, graph="agent", approve="all", mcp=servers) as engine:
        await engine.ask("Add 1 and 2")
        await engine.ask("And now?")
        (workspace / "shop.py").write_text(SERVER)
        await engine.ask("Try again")
    assert engine.of("tool_finished")[0]["output"] == "3"
    assert [notice["level"] for notice in engine.of("notice")] == ["warning", "info"]


@asynccontextmanager
async def tracker(port=0):
    """An MCP server over HTTP that wants a key. Yields its port."""
    server = MCPServer("tracker", log_level="ERROR")

    @server.tool()
    def about(tool: str) -> str:
        return f"About {tool}"

    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        allowed = scope["type"] != "http" or (b"x-key", b"sesame") in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    http = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", port)) as listener:
        serving = asyncio.create_task(http.serve([listener]))
        yield listener.getsockname()[1]
        http.should_exit = True
        await serving


async def test_an_http_server_gets_its_headers_and_is_found_again_after_an_outage(agent):
    async with tracker() as port:
        agent.settings.mcp["web"] = McpServer(url=f"http://127.0.0.1:{port}/mcp", headers={"X-Key": "sesame"})
        assert await agent.text("web_about", tool_="saws") == "About saws"
    with pytest.raises(ToolError, match="The call was not made"):
        await agent.use("web_about", tool_="files")
    async with tracker(port):
        assert await agent.text("web_about", tool_="drills") == "About drills"


async def test_wrong_headers_are_named_as_the_cause(agent, monkeypatch):
    warnings = []
    monkeypatch.setattr(mcp_servers, "notify", lambda level, message: warnings.append(message))
    async with tracker() as port:
        agent.settings.mcp["web"] = McpServer(url=f"http://127.0.0.1:{port}/mcp", headers={"X-Key": "barley"})
        assert "web_about" not in await tools_of(agent.harness)
    assert "headers (HTTP 401)" in warnings[0] and "barley" not in warnings[0]
