"""Chooses steps through the model's own tool calling."""

import json
import re
from collections.abc import Collection
from typing import Any

from agent_tui_agents.acting import constrained
from agent_tui_agents.acting.turn import Choice, Turn
from agent_tui_agents.events import Said
from agent_tui_agents.harness import emit
from agent_tui_agents.models.chat import BrokenToolCall, write
from agent_tui_agents.state import Message, ToolCall
from agent_tui_agents.tools.base import Tool

_WRAPPING = re.compile(r"\s*(?:```(?:json|tool_call)?|</?tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>)?\s*")


def prompt(turn: Turn, *closing: str) -> list[Message]:
    return turn.prompt("", *closing, native=True)


async def choose(turn: Turn) -> Choice:
    """A call that cannot be read is asked for again under a schema, where it cannot be malformed."""
    role, tools = turn.role.name, [_definition(tool) for tool in turn.tools.values()]
    try:
        reply = await write(role, prompt(turn), shown=True, think=True, tools=tools)
    except BrokenToolCall:
        return await constrained.choose(turn)
    calls = [ToolCall(tool=name, args=args) for name, args in reply.tool_calls]
    remark = reply.text.strip()
    if not calls and (calls := written_calls(remark, turn.tools)):
        remark = ""
    if not calls and not reply.cut and (not remark or _is_broken_call(remark, turn.tools)):
        emit(Said(type="said", role=role, call=reply.call, message=""))
        return written_calls(reply.thinking, turn.tools) or await constrained.choose(turn)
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


def _is_broken_call(text: str, tools: Collection[str]) -> bool:
    """Whether a call's markup begins a line of the reply, outside any code block that has words before it."""
    for name in map(re.escape, tools):
        tagged = re.search(rf"^[ \t]*(<tool_call>|<function={name}>)", text, re.MULTILINE)
        if tagged and text.count("```", 0, tagged.start()) % 2 == 0:
            return True
        bare = text[len(_wrapping(text)) :]
        if re.match(rf"""[\[\s]*\{{\s*["']?(name|tool)["']?\s*:\s*["']{name}["']""", bare):
            return True
    return False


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
        name: param.schema | ({"description": param.description} if param.description else {})
        for name, param in tool.params.items()
    }
    required = [name for name, param in tool.params.items() if param.required]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }
