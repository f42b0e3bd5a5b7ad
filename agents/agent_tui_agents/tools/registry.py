"""Every tool of a session, by name."""

from agent_tui_agents.harness import Harness
from agent_tui_agents.tools import agency, calculate, editing, execute, finding, reading, renaming
from agent_tui_agents.tools.base import Tool


async def tools_of(harness: Harness) -> dict[str, Tool]:
    is_retry = harness.retry_servers and harness.servers_down
    harness.retry_servers = False
    if not harness.loaded_tools:
        found = await _load(harness)
    elif is_retry:
        from agent_tui_agents.tools import mcp_servers

        found = await mcp_servers.tools(harness, sorted(harness.servers_down))
    else:
        return harness.loaded_tools
    for tool in found:
        harness.loaded_tools.setdefault(tool.name, tool)  # a server's tool never replaces one of ours
    return harness.loaded_tools


async def _load(harness: Harness) -> list[Tool]:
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

        found += await mcp_servers.tools(harness, settings.mcp)
    return found
