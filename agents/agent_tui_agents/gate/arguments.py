"""Fits a model's arguments to a tool's parameters."""

import json
from contextlib import suppress

from agent_tui_agents.errors import ToolError
from agent_tui_agents.models.schemas import conform
from agent_tui_agents.tools.base import Args, Tool


def signature(tool: Tool) -> str:
    return f"{tool.name}({', '.join(name for name, param in tool.params.items() if param.required)})"


def fit(tool: Tool, args: Args) -> Args:
    """Forgives "3" for 3, and a JSON file's content sent as an object."""
    if unknown := args.keys() - tool.params.keys():
        raise ToolError(f"There is no argument {min(unknown)}. Call {signature(tool)}.")
    fitted = {}
    for name, param in tool.params.items():
        value = args.get(name)
        if value is None:
            if param.required:
                raise ToolError(f"The argument {name} is missing. Call {signature(tool)}.")
            continue
        if param.type == "string" and not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False, indent=2)
        elif param.type != "string" and isinstance(value, str):
            with suppress(ValueError):
                value = json.loads(value)
        try:
            fitted[name] = conform(value, {"type": param.type}, name)
        except ValueError as error:
            raise ToolError(f"The argument {error}.") from error
    return fitted
