"""Any value of a graph's state, as JSON or as a short text."""

import dataclasses
import json
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

DEPTH = 40
GLIMPSE = 200
TOOL_OUTPUT = 20_000


def jsonable(value: Any, depth: int = DEPTH) -> Any:
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return value if abs(value) < 2**63 and math.isfinite(value) else str(value)
    if depth == 0:
        return "…"
    if isinstance(value, BaseMessage):
        value = {key: item for key, item in value if item or key == "content"}
    elif isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): jsonable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [jsonable(item, depth - 1) for item in value]
    return str(value)


def as_text(value: Any, indent: int | None = 2) -> str:
    return value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False, indent=indent)


def glimpse(value: Any) -> str:
    """Of a list, the end: that is where a step adds to it."""
    if isinstance(value, list) and len(value) > 3:
        return f"{len(value)} items, ending {glimpse(value[-1])}"
    text = as_text(value, indent=None)
    return text if len(text) <= GLIMPSE else text[:GLIMPSE] + "…"


def is_state_key(channel: str) -> bool:
    """LangGraph keeps its own bookkeeping in channels too."""
    return channel in ("__root__", "__return__") or not channel.startswith(("__", "branch:", "join:"))


def changes_in(result: Mapping[str, Any]) -> dict[str, str]:
    return {key: glimpse(value) for key, value in result.items() if is_state_key(key)}


def tool_outcome(started: Mapping[str, Any], ok: bool, output: str) -> dict[str, Any]:
    """The event that closes a `tool_started`."""
    same = {key: started[key] for key in ("id", "tool", "role", "visit") if key in started}
    summary = glimpse(" ".join(output.split()[:12]))
    return {"type": "tool_finished", **same, "ok": ok, "output": output[:TOOL_OUTPUT], "message": summary}
