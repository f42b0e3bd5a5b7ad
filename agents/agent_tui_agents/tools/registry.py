"""Every tool of a session, by name."""

from agent_tui_agents.harness import Harness
from agent_tui_agents.tools import agency, calculate, editing, execute, finding, reading, renaming
from agent_tui_agents.tools.base import Tool


async def tools_of(harness: Harness) -> dict[str, Tool]:
    harness.loaded_tools = harness.loaded_tools or await _load(harness)
    return harness.loaded_tools


async def _load(harness: Harness) -> dict[str, Tool]:
    """`editing.CHANGE_FILES` is left out, because it is not for models."""
    settings = harness.settings
    found = [
        *reading.TOOLS,
        *finding.TOOLS,
        *editing.TOOLS,
        *execute.TOOLS,
        *calculate.TOOLS,
        *agency.tools(harness),
    ]
    if not harness.plain_loop:  # where every tool's definition is read before the first word
        found.append(renaming.RENAME)
    if settings.web.fetch or settings.web.searxng:
        from agent_tui_agents.tools import web

        found += web.tools(settings.web)
    if settings.mcp:
        from agent_tui_agents.tools import mcp_servers

        found += await mcp_servers.tools(harness)
    tools: dict[str, Tool] = {}
    for tool in found:
        tools.setdefault(tool.name, tool)  # a server's tool never replaces one of ours
    return tools
