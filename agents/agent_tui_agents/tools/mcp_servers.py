"""The tools of the user's MCP servers."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Any

from mcp import Client, StdioServerParameters, types

from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import Harness, notify
from agent_tui_agents.settings.schema import McpServer
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

START_SECONDS = 30
MAX_PAGES = 20
MAX_CHARACTERS = 2_000_000


class Connection:
    """The client's cancel scopes must be left by the task that entered them, so it gets a task of its own."""

    def __init__(self, server: McpServer, harness: Harness) -> None:
        self.ready: asyncio.Future[tuple[Client, list[types.Tool]]] = asyncio.Future()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._hold(server, harness))
        harness.cleanup.push_async_callback(self.close)

    async def _hold(self, server: McpServer, harness: Harness) -> None:
        try:
            if not (server.url or server.command):
                raise ValueError("it has neither a command nor a url")
            address = server.url or StdioServerParameters(
                command=server.command[0], args=server.command[1:], env=server.env, cwd=harness.workspace.root
            )
            async with Client(address) as client:
                offered, cursor = [], None
                for _ in range(MAX_PAGES):
                    page = await client.list_tools(cursor=cursor)
                    offered += page.tools
                    if not (cursor := page.next_cursor):
                        break
                self.ready.set_result((client, offered))
                await self._closing.wait()
        except Exception as error:
            if not self.ready.done():
                self.ready.set_exception(error)

    async def close(self) -> None:
        if not self._closing.is_set() and (self.ready.cancelled() or not self.ready.done()):
            self._task.cancel()
        self._closing.set()
        await asyncio.wait([self._task])


def cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)


def brief(description: str | None) -> str:
    return re.split(r"(?<=\.)\s|\n\s*\n", (description or "").strip())[0].replace("\n", " ")[:120]


def flat_param(schema: Any, required: bool) -> Param:
    """What a flat parameter cannot express goes into its description."""
    schema = schema if isinstance(schema, dict) else {}
    options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    option = options[0] if options else {}
    named = option.get("type", "object" if "$ref" in option else "string")
    kinds = named if isinstance(named, list) else [named]
    kind: Any = next((k for k in kinds if k in ("integer", "number", "boolean", "array", "object")), "string")
    choices = f" One of: {', '.join(map(str, option['enum']))}." if "enum" in option else ""
    return Param(kind, (brief(schema.get("description")) + choices).strip(), required)


def wrap(server: str, client: Client, offered: types.Tool) -> Tool:
    def prepare(args: Args, caller: Caller) -> Action:
        return {
            "effect": "outside",
            "title": f"call {offered.name} on {server}",
            "preview": json.dumps(args, ensure_ascii=False, indent=2),
            "language": "json",
        }

    async def run(args: Args, caller: Caller) -> Result:
        try:
            async with asyncio.timeout(caller.harness.settings.commands.timeout):
                reply = await client.call_tool(offered.name, args)
        except Exception as error:
            raise ToolError(f"The MCP server {server} failed: {cause(error)}") from error
        parts = [part.text if part.type == "text" else f"[{part.type} left out]" for part in reply.content]
        text = ("\n".join(parts) or json.dumps(reply.structured_content or "Done."))[:MAX_CHARACTERS]
        summary = "failed" if reply.is_error else plural(len(text), "character")
        return {"text": text, "summary": summary, "ok": not reply.is_error}

    schema = offered.input_schema
    definitions, required = schema.get("$defs", {}), schema.get("required", [])
    params = {}
    for name, field in schema.get("properties", {}).items():
        reference = field.get("$ref", "").rpartition("/")[2] if isinstance(field, dict) else ""
        params[name] = flat_param(definitions.get(reference, field), name in required)
    return Tool(
        re.sub(r"\W", "_", f"{server}_{offered.name}"), brief(offered.description), params, prepare, run
    )


async def connect(name: str, server: McpServer, harness: Harness) -> list[Tool]:
    connection = Connection(server, harness)
    try:
        client, offered = await asyncio.wait_for(connection.ready, START_SECONDS)
        return [wrap(name, client, tool) for tool in offered]
    except Exception as error:
        await connection.close()
        with suppress(RuntimeError):  # outside a graph there is nobody to tell
            notify("warning", f"The MCP server {name} is left out: {cause(error)}. Check [mcp.{name}].")
        return []


async def tools(harness: Harness) -> list[Tool]:
    found = await asyncio.gather(*(connect(*item, harness) for item in harness.settings.mcp.items()))
    return [tool for group in found for tool in group]
