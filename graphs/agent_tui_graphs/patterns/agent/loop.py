"""The free loop: the model chooses each tool itself, until it answers."""

import asyncio
from typing import Any

from agent_tui_agents.acting import constrained, native
from agent_tui_agents.acting.citations import UNSUPPORTED, cited
from agent_tui_agents.acting.readings import CHANGING_KINDS
from agent_tui_agents.acting.report import account, setback
from agent_tui_agents.acting.turn import WRITING, Turn
from agent_tui_agents.harness import current
from agent_tui_agents.models.call import Reply
from agent_tui_agents.models.chat import write
from agent_tui_agents.roles import AGENT, CHANGING, OUTSIDE, READING
from agent_tui_agents.state import Message, ToolCall, Update
from agent_tui_agents.tools.base import Tool
from agent_tui_graphs.patterns.agent import proof
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss, State
from agent_tui_graphs.patterns.checklist import open_part
from agent_tui_graphs.patterns.state import CUT

MOST_REPEATS = 3
STEPS_AFTER_GUIDANCE = 8  # a model that failed with help seldom finds its way alone in more


def calls_natively(turn: Turn) -> bool:
    """Only a lone agent does: a member's tool list at the top of the prompt would lose the shared cache."""
    lone = turn.role.name == AGENT.name and not turn.state.get("member")
    return lone and turn.model.calls_tools and current().settings.native_tools is not False


def prompt(turn: Turn, *closing: str) -> list[Message]:
    return (native.prompt if calls_natively(turn) else constrained.prompt)(turn, *closing)


async def step(turn: Turn, state: State) -> Update:
    """The next calls, or else the answer."""
    if state.get("setbacks") and len(turn.calls) >= STEPS_AFTER_GUIDANCE:
        raise Miss(state["setbacks"][-1]["why"])
    choice = await (native.choose if calls_natively(turn) else constrained.choose)(turn)
    if not isinstance(choice, Reply):
        repeats = _repeats(turn, choice[0])
        if len(repeats) < MOST_REPEATS - 1:
            return {"pending": choice}
        if not repeats[-1]["ok"]:
            why = f"the same {choice[0]['tool']} call came up {MOST_REPEATS} times."
            raise Miss(f"{why}\n\n{repeats[-1]['text']}")
        choice = await write(turn.role.name, prompt(turn, constrained.closing_request(turn)), shown=True)
    return {"attempt": await _judged(turn, state, choice)}


async def _judged(turn: Turn, state: State, reply: Reply) -> Attempt:
    """By what the steps did, and never by what the reply says that they did."""
    text = account(turn, reply.text.strip() + CUT * reply.cut)
    attempt = Attempt(text=text or "The model gave an empty reply. Try again.", call=reply.call)
    part = open_part(state.get("parts", []))
    if reply.cut or not reply.text.strip() or setback(turn):
        return attempt | {"failed": True}
    if not part:
        return attempt
    miss = None
    if part["kind"] in CHANGING_KINDS and not any(step.get("changed") for step in turn.calls):
        miss = Miss("nothing was changed or run")
    elif part["kind"] == "question" and state["setbacks"] and (UNSUPPORTED in text or not cited(text)):
        miss = Miss(state["setbacks"][-1]["why"])
    elif part["kind"] == "add_test" and not any(step["call"]["tool"] == "execute" for step in turn.calls):
        miss = Miss("the new test was never seen to pass", final=True)
    elif part["kind"] in ("edit", "add", "rename"):
        diff = (await asyncio.to_thread(current().history.changes, state["position"]))["diff"]
        job = Job(state | {"kept": {}}, turn.role.name, think=False)
        if unmet := proof.left_out(proof.spelled_out(job), diff, ""):
            miss = Miss(f"the change leaves out {', '.join(unmet)}", final=True)
    if miss:
        miss.update = {"attempt": Attempt(call=reply.call)}
        raise miss
    return attempt


def within_kind(tools: dict[str, Tool], state: State) -> dict[str, Tool]:
    """After guided tries the job is small and known, so the tools for organising work would only distract."""
    part = open_part(state.get("parts", []))
    kind = part["kind"] if part else "other"
    if state.get("setbacks"):
        tools = {name: tool for name, tool in tools.items() if name in (*READING, *CHANGING, *OUTSIDE)}
    barred: tuple[str, ...] = ()
    if kind in ("chat", "question", "math", "puzzle"):
        barred = (*CHANGING, "task", "subagent")
    elif kind in ("command", "run_tests"):
        barred = (*WRITING, "task", "subagent")
    return {name: tool for name, tool in tools.items() if name not in barred}


def out_of_bounds(state: State, call: ToolCall, role: str) -> bool:
    """After guided tries, a write must go to the likeliest file, and hold something that was asked for."""
    part = open_part(state.get("parts", []))
    if not (part and state["setbacks"] and call["tool"] in WRITING and "path" in call["args"]):
        return False
    likeliest = [place["path"] for place in (*state["passed"], *state["places"])[:1]]
    if str(call["args"]["path"]).removeprefix("./") not in (*part["files"], *part["missing"], *likeliest):
        return True
    wanted = proof.spelled_out(Job(state, role, think=False))
    written = str(call["args"].get("new") or call["args"].get("content"))
    return bool(wanted) and part["kind"] != "remove" and proof.left_out(wanted, written, "") == wanted


def _repeats(turn: Turn, call: ToolCall) -> list[Any]:
    """Earlier steps that made this very call, with nothing else changed since."""
    found = []
    for step in reversed(turn.calls):
        if step["call"] == call:
            found.append(step)
        elif step.get("changed"):
            break
    return found[::-1]
