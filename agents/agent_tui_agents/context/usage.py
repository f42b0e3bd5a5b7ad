"""What fills the window."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from agent_tui_agents.context.compaction import size
from agent_tui_agents.context.prompt import opening, visible
from agent_tui_agents.harness import Harness

_NAMES = {"user": "Your messages", "assistant": "Answers", "note": "Attached files and summaries"}


class Part(TypedDict):
    name: str
    tokens: int


async def parts(harness: Harness, state: Mapping[str, Any]) -> list[Part]:
    model = await harness.models.get()
    tokens = Counter({"Header, memory and skills": size(model, opening(harness))})
    for item in visible(state.get("transcript", [])):
        tokens[_NAMES.get(item["role"], "Members' reports")] += model.estimate(item["text"])
    for item in visible(state.get("steps", [])):
        tokens["Tool calls and results"] += model.estimate(f"{item.get('call', '')}{item['text']}")
    return [Part(name=name, tokens=count) for name, count in tokens.items()]
