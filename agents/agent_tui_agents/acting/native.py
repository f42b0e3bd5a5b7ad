"""Chooses steps through the model's own tool calling."""

import json
import re
from collections.abc import Collection
from typing import Any

from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.events import Said
from agent_tui_agents.harness import emit
from agent_tui_agents.models.chat import write
from agent_tui_agents.state import Message, ToolCall
from agent_tui_agents.tools.base import Tool

_WRAPPING = re.compile(r"\s*(?:```(?:json|tool_call)?|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>)?\s*")


def prompt(turn: Turn, *closing: str) -> list[Message]:
    return turn.prompt("", *closing, native=True)


async def choose(turn: Turn) -> Choice:
    role = turn.role.name
    reply = await write(role, prompt(turn), shown=True, tools=list(map(_definition, turn.tools.values())))
    calls = [ToolCall(tool=name, args=args) for name, args in reply.tool_calls]
    remark = reply.text.strip()
    if not calls and (calls := written_calls(remark, turn.tools)):
        remark = ""
    if not calls or reply.cut:
        return reply
    emit(Said(type="said", role=role, call=reply.call, message=remark))
    return calls


def written_calls(text: str, tools: Collection[str]) -> list[ToolCall]:
    """Calls that arrived as text: the whole reply, or a closing tagged block. Anything else is an example."""
    lead, tag, rest = text.partition("<tool_call>")
    if tag and lead.count("`") % 2 == 0 and not lead.endswith(('"', "'")):
        text = rest
    found: list[Any] = []
    while text := text[len(_wrapping(text)) :]:
        if _wrapping(text):
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text)
        except (ValueError, RecursionError):
            return []
        found += value if isinstance(value, list) else [value]
        text = text[end:]
    calls = [call for value in found if (call := _as_call(value)) and call["tool"] in tools]
    return calls if len(calls) == len(found) else []


def _wrapping(text: str) -> str:
    return match[0] if (match := _WRAPPING.match(text)) else ""


def _as_call(value: Any) -> ToolCall | None:
    match value:
        case {"function": dict(inner)}:
            return _as_call(inner)
        case {"name": str(name), "arguments": dict(args)} | {"name": str(name), "parameters": dict(args)}:
            return ToolCall(tool=name, args=args)
        case {"tool": str(name)}:
            return ToolCall(tool=name, args={key: item for key, item in value.items() if key != "tool"})
    return None


def _definition(tool: Tool) -> dict[str, Any]:
    properties = {
        name: {"type": param.type} | ({"description": param.description} if param.description else {})
        for name, param in tool.params.items()
    }
    required = [name for name, param in tool.params.items() if param.required]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }
