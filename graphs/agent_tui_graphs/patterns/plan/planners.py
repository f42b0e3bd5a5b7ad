"""Asks a model for the steps that are still to do. It returns the whole plan, checked."""

import asyncio
from collections.abc import Sequence
from typing import Any

from agent_tui_agents.context.mentions import likely_files
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import record, several, words
from agent_tui_graphs.patterns.plan import steps
from agent_tui_graphs.patterns.state import Given
from agent_tui_graphs.protocol.events import PlanStep

FILES_OFFERED = 20
MOST_STEPS = 12
LONGEST_PLAN = 2048  # tokens


async def propose(role: str, state: Given, done: list[PlanStep], hints: Sequence[str]) -> list[PlanStep]:
    files = likely_files(state["task"], await asyncio.to_thread(current().workspace.files), FILES_OFFERED)
    request = (
        f"Plan the {'remaining ' * bool(done)}work in as few steps as possible. A step can read, search or "
        f'change files, run a command or calculate. Reply in JSON: "steps", numbered from {_next(done)}, '
        'each with an "action" (a whole instruction, such as "Read notes.md and list its headings"), a '
        '"reason", and the numbers of the earlier steps that it "needs".'
    )

    def numbered(reply: Any) -> list[PlanStep]:
        plan = list(done)
        for key, step in enumerate(reply["steps"], _next(done)):
            action, reason = (" ".join(step[name].split()) for name in ("action", "reason"))
            needs = list(dict.fromkeys(step["needs"]))
            plan.append(PlanStep(id=key, action=action, reason=reason, needs=needs, status="pending"))
        steps.check(plan)
        return plan

    step = record(action=words(300, 16), reason=words(160), needs=several({"type": "integer"}, 0, 8))
    prompt = stack(state, f"Files: {', '.join(files) or 'none'}", *hints, request)
    schema = record(steps=several(step, 1, MOST_STEPS))
    return numbered(await decide(role, prompt, schema, check=numbered, limit=LONGEST_PLAN))


def _next(done: Sequence[PlanStep]) -> int:
    return max((step["id"] for step in done), default=0) + 1
