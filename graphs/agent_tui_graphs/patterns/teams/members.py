"""Runs a member's graph as one node of its team."""

from collections.abc import Awaitable, Callable
from typing import Any

from agent_tui_agents.context import piped
from agent_tui_agents.harness import current
from agent_tui_agents.state import Update, entry
from agent_tui_graphs.patterns.checklist import open_part
from agent_tui_graphs.patterns.state import Builder, given
from agent_tui_graphs.patterns.teams.schema import PLACEHOLDER, Member


def member_node(name: str, member: Member, builder: Builder) -> Callable[..., Awaitable[Update]]:
    graph = builder.compile()

    async def work(state: Any) -> Update:
        task, brief = state["task"], state.get("brief", "")
        if brief:  # the user's own words stay, since code checks a draft against them
            task = brief if brief in task else f"{task}\nYour part: {brief}"
        part = open_part(state.get("parts", []))
        part = part if part and part.get("member") == name else None
        if part:
            task = part["text"]
        start = given(state, member=name, task=task, parts=[part] if part else [], evidence="", settled=False)
        if member.input:
            known = {item["role"]: item["text"] for item in state["transcript"]} | {"task": task}
            task = PLACEHOLDER.sub(lambda field: known.get(field[1].lower(), ""), member.input)
            said = piped.joined(task, piped.given(state)) if "{task}" in member.input.lower() else task
            start |= {"task": task, "transcript": [entry("user", said)], "isolated": True, "parts": []}
        with current().models.assigned(name, member.model):
            result = await graph.ainvoke(start)
        # Only its report joins the transcript, with any steering and summary that it took in.
        *earlier, report = result["transcript"]
        taken_in = [] if member.input else [item for item in earlier if item["role"] in ("user", "note")]
        shared = {key: value for key, value in result.items() if key not in ("task", "parts")}
        return shared | {"transcript": [*taken_in, report]}

    return work
