"""Keeps a prompt inside the window without losing anything: older turns move to a scratch file."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agent_tui_agents.backends.scratch import PREFIX
from agent_tui_agents.context.prompt import continued, stack, turns, visible
from agent_tui_agents.errors import Overflow
from agent_tui_agents.harness import current, notify
from agent_tui_agents.models.chat import write
from agent_tui_agents.models.model import Model
from agent_tui_agents.state import Entry, Message, entry

FULL = 0.85
KEPT = 0.1
IMAGE_TOKENS = 1000  # a guess: it depends on the model, and for some on the size
SUMMARISE = (
    "Stop and write a short note to yourself: what I asked for, what was found or decided, "
    "what was changed, and what is left. Keep names and numbers exact."
)


def size(model: Model, messages: Sequence[Message]) -> int:
    texts = sum(model.estimate(f"{turn['content']}{turn.get('tool_calls', '')}") for turn in messages)
    images = sum(len(turn.get("images", [])) for turn in messages) if model.sees else 0
    return texts + images * IMAGE_TOKENS


def is_full(model: Model, messages: Sequence[Message]) -> bool:
    reply_room = min(model.window // 8, 2048)
    return size(model, messages) > FULL * model.window - reply_room


def output_room(model: Model) -> int:
    """Characters of one tool result: about a sixth of the window, so that several fit at once."""
    return min(model.window // 2, 24_000)


async def compact(role: str, state: Mapping[str, Any], prompt: Sequence[Message]) -> dict[str, Any]:
    """The state update that shortens `transcript` and `steps`; empty when nothing can go."""
    model = await current().models.get(role)
    transcript, steps = visible(state.get("transcript", [])), visible(state.get("steps", []))
    keep = {item["id"] for item in _newest(model, [*transcript, *steps])}
    keep.update(item["id"] for item in _this_task(transcript))
    old = {
        name: [item for item in entries if item["id"] not in keep]
        for name, entries in (("transcript", transcript), ("steps", steps))
    }
    moved = [*old["transcript"], *old["steps"]]
    if all("replaces" in item for item in moved):
        return {}
    path = f"{PREFIX}history-{moved[-1]['id'][:4]}.md"
    pointer = f"The earlier turns are in {path}."
    note = "\n".join(filter(None, [await _summary(role, prompt), pointer, _todo_list(state)]))
    update: dict[str, Any] = {"scratch": {path: "\n\n".join(map(_markdown, moved))}}
    for name, entries in old.items():
        if entries:
            # Private steps stay out of the shared transcript, even as a summary.
            text = note if name == "steps" or not steps else await _shared_note(role, state, pointer)
            stand_in = entry("note", f"Summary of earlier turns:\n{text}")
            update[name] = [stand_in | {"replaces": [item["id"] for item in entries]}]
    notify("info", f"Compacted {len(moved)} earlier turns into {path}.", role)
    return update


async def _shared_note(role: str, state: Mapping[str, Any], pointer: str) -> str:
    return f"{await _summary(role, stack(state))}\n{pointer}"


async def _summary(role: str, prompt: Sequence[Message]) -> str:
    """Asked on top of the prompt that the server has cached, so there is little to read."""
    model = await current().models.get(role)
    try:
        reply = await write(role, continued(prompt, SUMMARISE), limit=model.window // 20, think=False)
    except Overflow:
        return ""
    return reply.text.strip() + (" [cut short]" if reply.cut else "")


def _newest(model: Model, entries: Sequence[Entry]) -> list[Entry]:
    """The newest tenth of the window, and always the last entry."""
    kept, room = list(entries[-1:]), KEPT * model.window - size(model, list(turns(entries[-1:])))
    for item in reversed(entries[:-1]):
        room -= size(model, list(turns([item])))
        if room < 0:
            break
        kept.append(item)
    return kept


def _this_task(transcript: Sequence[Entry]) -> list[Entry]:
    """What the user has said since the last answer: the task, and any steering."""
    answered = max((i for i, item in enumerate(transcript) if item["role"] == "assistant"), default=-1)
    return [item for item in transcript[answered + 1 :] if item["role"] == "user"]


def _todo_list(state: Mapping[str, Any]) -> str:
    return "\n".join(f"To do ({todo['status']}): {todo['text']}" for todo in state.get("todos", []))


def _markdown(item: Entry) -> str:
    call = item.get("call")
    title = f"{call['tool']} {json.dumps(call['args'], ensure_ascii=False)}" if call else item["role"]
    return f"## {title}\n\n{item['text']}"
