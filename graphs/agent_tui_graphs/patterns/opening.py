"""The state that a user's message starts a built-in graph with."""

import asyncio
import os
import re

from agent_tui_agents.backends.csv_rows import looks_like_table
from agent_tui_agents.backends.images import ENDINGS
from agent_tui_agents.context import pictures, piped
from agent_tui_agents.context.mentions import mentions
from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Update, entry

LONG_TABLE = 4000  # characters, past which a model is shown only the first rows


async def opening(text: str, harness: Harness) -> Update:
    """Agents read a named file themselves, through the gate, so `@file` only has to become its path."""
    root = harness.workspace.root
    harness.retry_servers = True

    def as_path(mention: re.Match[str]) -> str:
        path = mention[1].strip('"').rstrip(".,;:!?)")
        return mention[1] if os.path.exists(root / path) else mention[0]

    task, given = piped.split(text)
    task = re.sub(r'(?<!\S)@("[^"\n]{1,1024}"|\S+)', as_path, task)
    fresh: Update = {"answer": "", "failed": False, "evidence": "", "settled": False, "parts": []}
    fresh |= {"files": [], "test": "", "ask_test": False, "max_attempts": 0}
    if given:
        is_table = looks_like_table(given)
        # As the draft, it is the text that "translate this" or "save this" means.
        fresh |= {"draft": given, "draft_path": "", "scratch": {piped.TABLE: given if is_table else None}}
        if is_table and len(given) > LONG_TABLE:
            first_rows = given[: LONG_TABLE // 4].rpartition("\n")[0]
            given = f"{first_rows}\n[These are only the first rows. All are in {piped.TABLE}.]"
    said = entry("user", piped.joined(task, given))
    if any(ending in task.lower() for ending in ENDINGS):
        named = await asyncio.to_thread(mentions, task, harness.workspace)
        said["images"] = await asyncio.to_thread(pictures.attach, named.existing, harness)
    return {"transcript": [said], "task": task, **fresh}
