"""One agent. Team members and subagents are this graph with another role.

    prepare → look → act → prove → apply → receipt     guided by the kind of job
    prepare → model ⇄ tools              → receipt     the free loop

After a try that fails, `receipt` sends the job round again, by a stronger method each time.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import wraps
from typing import Any

from langgraph.graph import END, START
from langgraph.types import Send

from agent_tui_agents.acting.turn import Turn, allowed
from agent_tui_agents.acting.work import perform
from agent_tui_agents.context.attention import attentive, unheard
from agent_tui_agents.context.mentions import likely_files, named_files
from agent_tui_agents.harness import current
from agent_tui_agents.roles import AGENT, EXECUTOR, Role
from agent_tui_agents.state import Message, Update
from agent_tui_agents.tools.base import Tool
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.patterns import checklist
from agent_tui_graphs.patterns.agent import closing, delivery, looking, loop, running, subagents
from agent_tui_graphs.patterns.agent.job import Job, Miss, State
from agent_tui_graphs.patterns.agent.methods import LARGER, Method, ladder, method_for
from agent_tui_graphs.patterns.checklist import open_part
from agent_tui_graphs.patterns.state import Builder, new_graph

FILES_OFFERED = 20
Node = Callable[[State], Awaitable[Update]]


class Agent:
    """The nodes, for one role."""

    def __init__(self, role: Role) -> None:
        self.role = role

    def name(self, state: State) -> str:
        return state.get("member") or self.role.name

    async def prepare(self, state: State) -> Update:
        """Opens the next part of the request, having understood the request if nobody has."""
        parts = state.get("parts", [])
        if not self.role.guided or current().plain_loop:
            parts = []
        elif not parts:
            parts = await checklist.drawn_up(state, self.name(state), alone=self.name(state))
            if self.role is EXECUTOR:  # a step of a plan is never small talk
                parts = [part | {"kind": "other"} if part["kind"] == "chat" else part for part in parts]
        part = open_part(parts)
        method = part and method_for(part)
        able = method and method.needs in allowed(self.role, await tools_of(current()))
        files = await asyncio.to_thread(current().workspace.files)
        nearby = [*named_files(state["task"], files), *likely_files(state["task"], files, FILES_OFFERED)]
        return {
            **closing.FRESH_TRY,
            "parts": parts,
            "ladder": await ladder(state, part, self.role.name) if part and able else ["tools"],
            "places": [],
            "passed": [],
            "kept": {},
            "setbacks": [],
            "position": await asyncio.to_thread(current().history.position),
            "nearby": list(dict.fromkeys(nearby)),
        }

    async def look(self, state: State) -> Update:
        job = self._job(state)
        await looking.ask_for_secrets(job)
        stays = state["setbacks"] and not state["setbacks"][-1]["elsewhere"] and not job.corrections
        if stays and state["places"]:
            return {}
        update = {"listing": "", **await _method(job).look(job)}
        await looking.show_reading(job, update["places"])
        return update

    async def act(self, state: State) -> Update:
        job = self._job(state)
        return {"attempt": await _method(job).act(job)}

    async def prove(self, state: State) -> Update:
        job = self._job(state)
        if (heard := unheard(state)) and {"edits", "commands"} & state["attempt"].keys():
            miss = Miss(" ".join(item["text"] for item in heard), by_user=True)  # it may rule this change out
            miss.update = {"transcript": heard}
            raise miss
        return {"attempt": await _method(job).prove(job, state["attempt"])}

    async def apply(self, state: State) -> Update:
        carry_out = running.run if "commands" in state["attempt"] else delivery.deliver
        return {"attempt": await carry_out(self._job(state), state["attempt"])}

    async def model(self, state: State) -> Update:
        return await loop.step(await self._turn(state), state)

    async def tools(self, state: State) -> Update:
        call, *rest = state["pending"]
        if loop.out_of_bounds(state, call, self.name(state)):
            raise Miss(state["setbacks"][-1]["why"])
        return await perform(self.name(state), await self._tools(state), call, state) | {"pending": rest}

    async def subagent(self, state: Any) -> Update:
        update = await perform(state["member"], await self._tools(state), state["pending"][0], state)
        return update | {"pending": []}

    async def receipt(self, state: State) -> Update:
        return await closing.receipt(state, self.name(state))

    async def prompt(self, state: State) -> list[Message]:
        return loop.prompt(await self._turn(state))

    def _job(self, state: State) -> Job:
        return Job(state, self.name(state), think=state["ladder"][0] == "thinking")

    async def _tools(self, state: State) -> dict[str, Tool]:
        """The kind of job bounds them, so a question cannot write."""
        tools = allowed(self.role, await tools_of(current()) | subagents.tools(self.role, subagent))
        return loop.within_kind(tools, state)

    async def _turn(self, state: State) -> Turn:
        model, part = await current().models.get(self.role.name), open_part(state.get("parts", []))
        seen: State = state | {"task": part["text"]} if part else state
        return Turn(replace(self.role, name=self.name(state)), model, await self._tools(state), seen)


def build(role: Role = AGENT) -> Builder:
    agent, graph = Agent(role), new_graph(State)
    delegates = role.tools is None or "task" in role.tools
    acting = ["tools", "subagent"] if delegates else ["tools"]
    starts = ["look", "model"] if role.guided else ["model"]

    def after_model(state: State) -> str | list[Send]:
        pending = state["pending"]
        if pending and delegates and all(call["tool"] == "task" for call in pending):
            return [Send("subagent", {"pending": [call], "member": agent.name(state)}) for call in pending]
        return "tools" if pending else "receipt"

    graph.add_node("prepare", attentive(role.name)(agent.prepare)).add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", _start, starts)
    if role.guided:
        graph.add_node("look", _tried(agent.look)).add_node("act", _tried(agent.act))
        graph.add_node("prove", _tried(agent.prove)).add_node("apply", _tried(agent.apply))
        graph.add_conditional_edges("look", _unless_missed("act"), ["act", "receipt"])
        graph.add_conditional_edges("act", _unless_missed("prove"), ["prove", "receipt"])
        graph.add_conditional_edges("prove", _after_proof, ["apply", "receipt"]).add_edge("apply", "receipt")
    graph.add_node("model", attentive(role.name, agent.prompt)(_tried(agent.model)))
    graph.add_conditional_edges("model", after_model, [*acting, "receipt"])
    graph.add_node("tools", _tried(agent.tools))
    graph.add_conditional_edges("tools", _after_tools, ["tools", "model", "receipt"])
    if delegates:
        graph.add_node("subagent", agent.subagent).add_edge("subagent", "model")
    graph.add_node("receipt", agent.receipt)
    return graph.add_conditional_edges(
        "receipt", _after_receipt, [*starts, "prepare", END] if role.guided else [END]
    )


def subagent(tools: Sequence[str]) -> Any:
    return build(Role("subagent", "Do this one task, then report the result.", tuple(tools))).compile()


def _method(job: Job) -> Method:
    method = method_for(job.part)
    assert method, "a job with no method starts in the free loop"
    return method


def _tried(node: Node) -> Any:
    """Runs a node on this rung's model, and turns a miss into the setback that `receipt` acts on."""

    @wraps(node)
    async def attempt(state: State) -> Update:
        larger = state.get("ladder", [])[:1] == ["larger model"]
        with current().models.assigned(LARGER, "") if larger else nullcontext():
            try:
                return await node(state)
            except Miss as miss:
                return {"setback": miss.setback, "pending": [], **miss.update}

    return attempt


def _start(state: State) -> str:
    return "model" if state["ladder"][0] == "tools" else "look"


def _unless_missed(following: str) -> Callable[[State], str]:
    return lambda state: "receipt" if state["setback"] else following


def _after_proof(state: State) -> str:
    acts = "edits" in state["attempt"] or "commands" in state["attempt"]
    return "apply" if acts and not state["setback"] else "receipt"


def _after_tools(state: State) -> str:
    return "receipt" if state.get("setback") else "tools" if state["pending"] else "model"


def _after_receipt(state: State) -> str:
    if state["ladder"]:
        return _start(state)
    return "prepare" if open_part(state.get("parts", [])) else END
