"""Carries out an agent's tool call, and turns the outcome into a state update."""

import asyncio
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.acting.turn import WRITING, Step
from agent_tui_agents.backends.scratch import PREFIX
from agent_tui_agents.context.compaction import output_room
from agent_tui_agents.gate.gate import Outcome, use_tool
from agent_tui_agents.harness import current, notify
from agent_tui_agents.state import ToolCall, entry
from agent_tui_agents.tools.base import Caller, Tool


async def perform(
    role: str, tools: Mapping[str, Tool], call: ToolCall, state: Mapping[str, Any]
) -> dict[str, Any]:
    harness, name = current(), call["tool"]
    room = output_room(await harness.models.get(role))
    before = harness.history.position()
    if name in tools:
        outcome = await use_tool(tools[name], call["args"], Caller(harness, role, state, room))
    else:
        notify("warning", f"The {role} called {name}, which is not one of its tools.", role)
        advice = f"You have no tool named {name}. Yours are: {', '.join(tools)}."
        outcome = Outcome(text=advice, summary="", ok=False, args=call["args"])
    step: Step = {
        "id": entry("tool", "")["id"],
        "role": "tool",
        "text": outcome["text"],
        "call": {"tool": name, "args": outcome["args"]},
        "ok": outcome["ok"],
        "changed": outcome.get("changed", False),
        "refused": outcome.get("refused", False),
    }
    if step["ok"] and name in WRITING and "path" in outcome["args"]:
        step["touched"] = [outcome["args"]["path"]]
    elif step["changed"]:
        step["touched"] = await asyncio.to_thread(harness.history.files_changed, before)
    if "images" in outcome:
        step["images"] = outcome["images"]
    update = dict(outcome.get("update", {}))
    if len(text := step["text"]) > room * 1.25:  # tools that page their output aim at `room` itself
        path = f"{PREFIX}{name}-{step['id'][:4]}.txt"
        update["scratch"] = update.get("scratch", {}) | {path: text}
        step["text"] = f"{text[: room // 3]}\n[… all of this is in {path} …]\n{text[-room // 2 :]}"
    if seen := outcome.get("seen"):
        update["seen"] = state.get("seen", {}) | seen
    if sources := outcome.get("sources"):
        update["sources"] = state.get("sources", {}) | sources
    if name == "edit_file" and outcome["ok"]:
        update["sources"] = _after_edit(state.get("sources", {}), outcome["args"])
    return update | {"steps": [*update.get("steps", []), step]}


def _after_edit(sources: Mapping[str, str], edit: Mapping[str, str]) -> dict[str, str]:
    """The next edit must start from the file as it now is."""
    return {
        source: text.replace(edit["old"], edit["new"], 1) if source.startswith(f"{edit['path']}:") else text
        for source, text in sources.items()
    }
