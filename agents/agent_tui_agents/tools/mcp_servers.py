"""The tools of the user's MCP servers."""

import asyncio
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

from mcp import types

from agent_tui_agents.backends.mcp_connection import Connection
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import Harness, notify
from agent_tui_agents.tools import json_schema
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

MAX_CHARACTERS = 2_000_000
RENAMED = {"tool": "tool_"}  # in a call under a schema, `tool` holds the name of the tool itself


def text_of(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{part.name}: {part.uri}"
    return f"[{part.type} left out]"


def wrap(server: str, connection: Connection, offered: types.Tool) -> Tool:
    arguments = json_schema.arguments(offered.input_schema)
    params = {
        RENAMED.get(name, name): Param(required=required, shape=shape)
        for name, (shape, required) in arguments.items()
    }
    own_names = dict(zip(params, arguments, strict=True))

    def as_sent(args: Args) -> Args:
        return {own_names[name]: value for name, value in args.items()}

    def prepare(args: Args, caller: Caller) -> Action:
        return {
            "effect": "outside",
            "title": f"call {offered.name} on {server}",
            "preview": json.dumps(as_sent(args), ensure_ascii=False, indent=2),
            "language": "json",
        }

    async def run(args: Args, caller: Caller) -> Result:
        try:
            reply = await connection.call(
                offered.name, as_sent(args), caller.harness.settings.commands.timeout
            )
        except ToolError as error:
            raise ToolError(f"The MCP server {server} failed: {error}.") from None
        text = "\n".join(map(text_of, reply.content))
        if not text and reply.structured_content is not None:
            text = json.dumps(reply.structured_content, ensure_ascii=False)
        if len(text) > MAX_CHARACTERS:
            text = f"{text[:MAX_CHARACTERS]}\n[Cut after {MAX_CHARACTERS:,} characters.]"
        if reply.is_error:
            return {"text": text or "The call failed.", "summary": "failed", "ok": False}
        return {"text": text or "Done.", "summary": plural(len(text), "character"), "ok": True}

    name = re.sub(r"\W", "_", f"{server}_{offered.name}")
    return Tool(name, json_schema.first_sentence(offered.description), params, prepare, run)


def tell(level: Literal["info", "warning"], message: str) -> None:
    with suppress(RuntimeError):  # outside a graph there is nobody to tell
        notify(level, message)


async def connect(name: str, harness: Harness) -> list[Tool] | None:
    again = f"The MCP server {name} was connected again. Whatever it held in memory may be gone."
    connection = Connection(harness.settings.mcp[name], harness.workspace.root, lambda: tell("info", again))
    harness.cleanup.push_async_callback(connection.close)
    is_retry = name in harness.servers_down
    try:
        offered = await connection.list_tools(is_retry)
    except ToolError as error:
        await connection.close()
        if not is_retry:
            advice = f"Check [mcp.{name}]. It is tried again at each message."
            tell("warning", f"The MCP server {name} is left out: {error}. {advice}")
        return None
    if is_retry:
        tell("info", f"The MCP server {name} is now connected.")
    wrapped = []
    for tool in offered:
        try:
            wrapped.append(wrap(name, connection, tool))
        except (AttributeError, TypeError, ValueError):
            tell(
                "warning",
                f"The tool {tool.name} of the MCP server {name} is left out: its schema is invalid.",
            )
    return wrapped


async def tools(harness: Harness, names: Collection[str]) -> list[Tool]:
    """Notes in the harness which of those servers are down."""
    found = await asyncio.gather(*(connect(name, harness) for name in names))
    harness.servers_down = {name for name, group in zip(names, found, strict=True) if group is None}
    return [tool for group in found for tool in group or ()]
