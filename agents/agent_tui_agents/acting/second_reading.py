"""Reads a statement again, where the model was unsure in labelling it as a question or as small talk.

People often ask for a change by saying how things ought to be, and a small model takes that for a remark.
"""

from typing import Any

from agent_tui_agents.context import syntax
from agent_tui_agents.context.prompt import assistant, stack
from agent_tui_agents.models.chat import weigh
from agent_tui_agents.order_guide import KIND_OF
from agent_tui_agents.state import Message

UNSURE, SURE = 0.6, 0.85
SHORTEST = 5  # words; less is a greeting, or too little to act on
LONGEST = 300  # characters
WISHES = ("change", "information", "run", "chat")
_EXAMPLES = {
    "I'd like to know who wrote the parser.": "information",
    "I want 3 retries.": "change",
    "Nice work, bye.": "chat",
    "Suggest ways to improve essay.md.": "information",
    "The list is sorted the wrong way.": "change",
    "Start backup.sh.": "run",
    "Tell me what I would edit to get 5 columns.": "information",
    "Cart needs an empty() method.": "change",
}


async def reconsidered(role: str, message: str, job: dict[str, Any]) -> dict[str, Any]:
    sense = job["in_english"]
    passive = KIND_OF[job["action"]] in ("question", "chat", "math") and job["certainty"] < UNSURE
    asks = any(mark in f"{message}{sense}" for mark in "?？")
    if not passive or asks or len(sense.split()) < SHORTEST or len(message) > LONGEST:
        return job
    odds = await weigh(role, stack({}, *_practice(), sense), WISHES)
    if odds["change"] >= SURE:
        return job | {"action": "change_value" if syntax.numbers(sense) else "change_behavior"}
    return job | {"action": "run_command"} if odds["run"] >= SURE else job


def _practice() -> list[str | Message]:
    turns: list[str | Message] = [f"What does each writer want from you: {', '.join(WISHES)}?"]
    for statement, wish in _EXAMPLES.items():
        turns += [statement, assistant(f'"{wish}"')]
    return turns
