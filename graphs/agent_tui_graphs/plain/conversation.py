"""Turns `messages` into a pattern's state, and its final state into one more message.

What the agents remember of a turn travels in that message's metadata. So a conversation goes on from its
messages alone, also inside a graph that keeps nothing else.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage
from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from agent_tui_agents.errors import UsageError
from agent_tui_agents.events import Todo
from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Entry, Update, merge
from agent_tui_graphs.patterns.opening import opening

ROLES = {"human": "user", "ai": "assistant"}  # any other message is a note
REPLACED_WHOLE = ("todos", "recent", "draft", "draft_path")


class Memory(TypedDict, total=False):
    """What one turn changed. A caller can send anything here, so no key may grant something."""

    transcript: list[Entry]  # members' reports, and summaries
    scratch: dict[str, str | None]
    todos: list[Todo]
    recent: list[str]
    draft: str
    draft_path: str


_MEMORY = TypeAdapter(Memory)


async def first_state(messages: Sequence[AnyMessage], harness: Harness) -> Update:
    if not messages or messages[-1].type != "human" or not messages[-1].text.strip():
        raise UsageError(
            'The last of "messages" must be the user\'s, and say what to do, as in '
            '{"messages": [{"role": "user", "content": "Write a haiku"}]}.'
        )
    *earlier, request = messages
    if any(block["type"] != "text" for block in request.content_blocks):
        raise UsageError("The message holds more than text. Put a file in the workspace, and name it.")
    remembered, opened = _remembered(earlier), await opening(str(request.text), harness)
    said = opened["transcript"][0] | {"id": request.id}
    scratch = merge(remembered["scratch"], opened.get("scratch", {}))
    return remembered | opened | {"transcript": [*remembered["transcript"], said], "scratch": scratch}


def reply(name: str, first: Mapping[str, Any], last: Mapping[str, Any]) -> AIMessage:
    known = {item["id"] for item in first["transcript"]}
    added = [item for item in last["transcript"] if item["id"] not in known]
    before, after = first["scratch"], last.get("scratch", {})
    memory = {key: last[key] for key in REPLACED_WHOLE if key in last and last[key] != first.get(key)}
    memory["transcript"] = [item for item in added if item["role"] != "assistant"]
    memory["scratch"] = {
        path: after.get(path) for path in before | after if before.get(path) != after.get(path)
    }
    about = {
        "status": "failed" if last.get("failed") else "success",
        "evidence": last.get("evidence", ""),
        "memory": memory,
    }
    return AIMessage(last.get("answer", ""), name=name, response_metadata=about)


def _remembered(messages: Sequence[AnyMessage]) -> Update:
    state: Update = {"transcript": [], "scratch": {}}
    for message in messages:
        memory = _memory_of(message)
        state["transcript"] += memory.pop("transcript", [])
        state["scratch"] = merge(state["scratch"], memory.pop("scratch", {}))
        state |= memory
        if message.text.strip():
            role = ROLES.get(message.type, "note")
            state["transcript"].append(Entry(id=str(message.id), role=role, text=str(message.text)))
    return state


def _memory_of(message: AnyMessage) -> Memory:
    try:
        return _MEMORY.validate_python(message.response_metadata.get("memory", {}))
    except ValidationError as error:
        raise UsageError(
            f"The message {message.id} has damaged metadata. Send it without its response_metadata."
        ) from error
