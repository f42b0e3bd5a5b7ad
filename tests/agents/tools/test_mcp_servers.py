import asyncio
import sys

import psutil
import pytest

from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.schema import McpServer
from agent_tui_agents.tools import mcp_servers
from agent_tui_agents.tools.registry import tools_of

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
    os._exit(1)

server.run()
'''


@pytest.fixture
def shop(agent):
    agent.settings.mcp["shop"] = McpServer(command=[sys.executable, "-c", SERVER])


async def test_a_real_servers_tools_work_behind_the_gate_and_it_ends_with_the_session(agent, shop):
    add = await asyncio.create_task(agent.tool("shop_add"))
    assert add.description == "Add numbers."
    assert [(param.type, param.required) for param in add.params.values()] == [
        ("integer", True),
        ("integer", False),
    ]
    assert (await agent.preview("shop_add", a=1, b=2))["effect"] == "outside"
    assert await agent.text("shop_add", a=1, b=2) == "3"
    assert not (await agent.use("shop_add", a=1))["ok"]
    pid = int(await agent.text("shop_pid"))
    await agent.harness.cleanup.aclose()
    assert not psutil.pid_exists(pid)


async def test_a_server_that_dies_gives_a_tool_error(agent, shop):
    with pytest.raises(ToolError, match="shop failed"):
        await agent.use("shop_crash")


@pytest.mark.parametrize("command", [["no-such-program"], ["sleep", "60"], []])
async def test_a_broken_server_is_left_out_with_a_warning(agent, monkeypatch, command):
    warnings = []
    monkeypatch.setattr(mcp_servers, "notify", lambda level, message: warnings.append(message))
    monkeypatch.setattr(mcp_servers, "START_SECONDS", 0.2)
    agent.settings.mcp["shop"] = McpServer(command=command)
    assert "read_file" in await tools_of(agent.harness)
    assert len(warnings) == 1 and "shop is left out" in warnings[0]
