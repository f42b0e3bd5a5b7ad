"""Reads messages, inputs and results as a server sends them: as JSON, from a graph in any language."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agent_tui_graphs.protocol.events import SessionFinished
from agent_tui_graphs.runtime.events.values import as_text

KINDS = {"user": "human", "assistant": "ai", "AIMessageChunk": "ai", "ToolMessageChunk": "tool"}


class JsonMessage(NamedTuple):
    kind: str  # human, ai, tool, or another that is not shown
    text: str
    fields: Mapping[str, Any]


def read_message(value: Any) -> JsonMessage:
    """A node may also return a message as bare text, or as a role with its text."""
    if isinstance(value, list) and len(value) == 2:
        value = {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        value = {"role": "user", "content": value}
    kind, content = str(value.get("type") or value.get("role")), value.get("content") or ""
    if isinstance(content, list):
        content = "".join(
            str(block.get("text", "") if isinstance(block, dict) else block) for block in content
        )
    return JsonMessage(KINDS.get(kind, kind), as_text(content), value)


def messages_in(values: Any) -> list[JsonMessage]:
    found = (values.get("messages") if isinstance(values, dict) else None) or []
    return [read_message(each) for each in (found if isinstance(found, list) else [found])]


def worded(given: Any) -> str:
    """A run's input, as the user's line in the conversation."""
    messages = messages_in(given)
    return messages[-1].text if messages else as_text(given, indent=None)


def ending(values: Any) -> SessionFinished:
    finished = SessionFinished(type="session_finished", status="success", summary=as_text(values))
    finished["output"] = values
    for last in messages_in(values)[-1:]:
        if last.text and last.kind != "human":
            finished["summary"] = last.text
        about = last.fields.get("response_metadata") or {}
        if about.get("status") in ("success", "failed"):  # as our graphs report it
            finished["status"], finished["answered"] = about["status"], True
    return finished
