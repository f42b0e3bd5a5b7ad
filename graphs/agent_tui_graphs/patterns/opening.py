"""The state that a user's message starts a built-in graph with."""

import re

from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Update, entry


async def opening(text: str, harness: Harness) -> Update:
    """Agents read a named file themselves, through the gate, so `@file` only has to become its path."""
    root = harness.workspace.root

    def as_path(mention: re.Match[str]) -> str:
        path = mention[1].strip('"').rstrip(".,;:!?)")
        return mention[1] if len(path) < 256 and (root / path).exists() else mention[0]

    text = re.sub(r'(?<!\S)@("[^"\n]+"|\S+)', as_path, text)
    fresh = {"answer": "", "failed": False, "evidence": "", "settled": False, "parts": []}
    fresh |= {"files": [], "test": "", "ask_test": False, "max_attempts": 0}
    return {"transcript": [entry("user", text)], "task": text, **fresh}
