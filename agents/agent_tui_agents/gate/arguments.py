"""Fits a model's arguments to a tool's parameters."""

import json
from contextlib import suppress
from typing import Any

from agent_tui_agents.errors import ToolError
from agent_tui_agents.models.schemas import conform, is_given
from agent_tui_agents.tools.base import Args, Param, Tool
from agent_tui_agents.tools.json_schema import labelled


def signature(tool: Tool) -> str:
    """Decoding under a schema does not show it to the model, so any shape is spelled out."""
    names = [
        labelled(name, param.shape, param.required) if param.shape else name
        for name, param in tool.params.items()
        if param.required or param.shape
    ]
    return f"{tool.name}({', '.join(names)})"


def fit(tool: Tool, args: Args) -> Args:
    """Forgives "3" for 3, and a JSON file's content sent as an object."""
    if unknown := args.keys() - tool.params.keys():
        raise ToolError(f"There is no argument {min(unknown)}. Call {signature(tool)}.")
    fitted = {}
    for name, param in tool.params.items():
        if not is_given(args, name, param.schema):
            if param.required:
                raise ToolError(f"The argument {name} is missing. Call {signature(tool)}.")
            continue
        try:
            fitted[name] = _fit_value(args[name], param, name)
        except ValueError as error:
            raise ToolError(f"The argument {error}. Call {signature(tool)}.") from error
    return fitted


def _fit_value(value: Any, param: Param, name: str) -> Any:
    with suppress(ValueError):
        return conform(value, param.schema, name)
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    elif param.schema.get("type") == "string":
        value = json.dumps(value, ensure_ascii=False, indent=2)
    return conform(value, param.schema, name)
