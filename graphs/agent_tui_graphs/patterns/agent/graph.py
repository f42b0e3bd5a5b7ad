"""One tool-using agent. Team members and subagents are this graph with another role.

prepare → model ⇄ tools
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langgraph.graph import END, START
from langgraph.types import Send

from agent_tui_agents.acting import constrained, native
from agent_tui_agents.acting.looking import first_calls
from agent_tui_agents.acting.report import account
from agent_tui_agents.acting.turn import Turn, Working, allowed
from agent_tui_agents.acting.work import perform
from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.mentions import likely_files, named_files
from agent_tui_agents.harness import current
from agent_tui_agents.models.call import Reply
from agent_tui_agents.models.chat import write
from agent_tui_agents.roles import AGENT, Role
from agent_tui_agents.state import Message, ToolCall, Update
from agent_tui_agents.tools.base import Tool
from agent_tui_graphs.patterns.agent import subagents
from agent_tui_graphs.patterns.state import Builder, Given, new_graph, say

MOST_REPEATS = 3
FILES_OFFERED = 20


class State(Given, Working, total=False):
    pass


def build(role: Role = AGENT) -> Builder:
    async def tools_of() -> dict[str, Tool]:
        return allowed(role, await current().tools() | subagents.tools(role, subagent))

    async def turn_of(state: State) -> Turn:
        named = replace(role, name=state.get("member") or role.name)
        return Turn(named, await current().models.get(role.name), await tools_of(), state)

    async def prompt_of(state: State, *closing: str) -> list[Message]:
        turn = await turn_of(state)
        return (native.prompt if _calls_natively(turn, state) else constrained.prompt)(turn, *closing)

    async def prepare(state: State) -> Update:
        """A small model often guesses instead of looking, so code makes the obvious first calls."""
        turn, task = await turn_of(state), state["task"]
        fresh: Update = {"steps": None, "seen": {}, "sources": {}, "pending": []}
        if _calls_natively(turn, state):
            return fresh
        files = await asyncio.to_thread(current().workspace.files)
        named = named_files(task, files)
        if turn.model.small:
            first = await asyncio.to_thread(first_calls, turn, named)
            fresh["pending"] = [call for call in first if call["tool"] in turn.tools]
        return fresh | {"nearby": list(dict.fromkeys([*named, *likely_files(task, files, FILES_OFFERED)]))}

    @attentive(role.name, prompt_of)
    async def model(state: State) -> Update:
        turn = await turn_of(state)
        choice = await (native.choose if _calls_natively(turn, state) else constrained.choose)(turn)
        if not isinstance(choice, Reply):
            repeats = _repeats(turn, choice[0])
            if len(repeats) < (1 if repeats and repeats[-1]["ok"] and turn.model.small else MOST_REPEATS - 1):
                return {"pending": choice}
            if not repeats[-1]["ok"]:
                why = f"Stopped: the same {choice[0]['tool']} call came up {MOST_REPEATS} times."
                return say(state, turn.role.name, account(turn, f"{why}\n\n{repeats[-1]['text']}"), True)
            request = constrained.closing_request(state["task"][:400])
            choice = await write(turn.role.name, await prompt_of(state, request), shown=True)
        reply = replace(choice, text=account(turn, choice.text.strip()))
        return say(state, turn.role.name, reply, failed=role.must_act and turn.thwarted)

    async def tools(state: State) -> Update:
        call, *rest = state["pending"]
        name = state.get("member") or role.name
        return await perform(name, await tools_of(), call, state) | {"pending": rest}

    async def delegate(state: Any) -> Update:
        update = await perform(state["member"], await tools_of(), state["pending"][0], state)
        return update | {"pending": []}

    def proceed(state: State) -> str | list[Send]:
        pending = state["pending"]
        if pending and delegates and all(call["tool"] == "task" for call in pending):
            name = state.get("member") or role.name
            return [Send("subagent", {"pending": [call], "member": name}) for call in pending]
        return "tools" if pending else "model"

    delegates = role.tools is None or "task" in role.tools
    acting = ["tools", "subagent"] if delegates else ["tools"]
    graph = new_graph(State)
    graph.add_node(prepare).add_node(model).add_node(tools)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", proceed, ["model", "tools"])
    graph.add_conditional_edges("model", lambda s: proceed(s) if s["pending"] else END, [*acting, END])
    graph.add_conditional_edges("tools", lambda s: "tools" if s["pending"] else "model", ["tools", "model"])
    if delegates:
        graph.add_node("subagent", delegate).add_edge("subagent", "model")
    return graph


def subagent(tools: Sequence[str]) -> Any:
    return build(Role("subagent", "Do this one task, then report the result.", tuple(tools))).compile()


def _calls_natively(turn: Turn, state: State) -> bool:
    """Only a lone agent does: a member's tool list at the top of the prompt would lose the shared cache."""
    wanted = current().settings.native_tools
    lone = turn.role.name == AGENT.name and not state.get("member")
    return lone and turn.model.calls_tools and (not turn.model.small if wanted is None else wanted)


def _repeats(turn: Turn, call: ToolCall) -> list[Any]:
    """Earlier steps that made this very call, with nothing else changed since."""
    found = []
    for step in reversed(turn.calls):
        if step["call"] == call:
            found.append(step)
        elif step.get("changed"):
            break
    return found[::-1]
