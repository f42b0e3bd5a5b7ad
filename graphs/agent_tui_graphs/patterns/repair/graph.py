"""Repair: a supervisor drives a developer and a tester until a command passes.

Candidates are tested on a copy, so the workspace changes once, with a diff that is known to work.
"""

import asyncio
from contextlib import aclosing
from typing import Literal

from langgraph.graph import END, START
from langgraph.types import Command

from agent_tui_agents.acting.orders import understand
from agent_tui_agents.context.attention import attentive
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current, emit, visit_id
from agent_tui_agents.order_guide import KINDS
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.repair import commands, delivery, testing
from agent_tui_graphs.patterns.repair.candidates import Developer
from agent_tui_graphs.patterns.repair.project import named_files
from agent_tui_graphs.patterns.repair.screening import Screen
from agent_tui_graphs.patterns.repair.state import Repair, project_of
from agent_tui_graphs.patterns.repair.trial import close, trial
from agent_tui_graphs.patterns.state import Builder, new_graph, say
from agent_tui_graphs.protocol.events import AttemptStarted

ATTEMPTS = 5
NO_COMMAND = "I found no tests that could check a change. Name a command with --test."
NO_SOURCE = "I found no source files to change. Name them with --files."
NO_FAILURE = (
    "`{}` already passes, so nothing was changed. Name the command that fails with --test, "
    "or say what the code should do differently."
)


async def reproduce(state: Repair) -> Command[Literal["supervisor", "__end__"]]:
    """Settles the files and the command, and runs it before anything is changed."""
    workspace = current().workspace
    start: Repair = {"trial": visit_id(), "attempt": 0, "tried": [], "inquiries": {}}
    start |= {"kept": None, "latest": None, "best": None}
    start["files"] = named_files(workspace, state.get("files", []))
    project = project_of(start)
    start["command"] = state.get("test", "").strip() or commands.propose(workspace.root, project.tests)
    try:
        if not start["command"] or not project.editable(start["command"]):
            raise ToolError(NO_SOURCE if start["command"] else NO_COMMAND)
        start |= await testing.approved_first_run(state | start)
    except ToolError as error:
        ending = _finish(state | start, str(error), failed=True) | {"settled": bool(start["command"])}
        return Command(goto="__end__", update=ending)
    if not start["failure"] and await _only_about_tests(state):
        answer = NO_FAILURE.format(start["command"])
        return Command(goto="__end__", update=_finish(state | start, answer, False, "the tests pass"))
    return Command(goto="supervisor", update=start)


async def _only_about_tests(state: Repair) -> bool:
    """Otherwise the request asks for a change, which the passing tests only guard."""
    parts = state.get("parts") or await understand("supervisor", state, state["task"])
    return all(part["action"] in (*KINDS["fix_tests"], *KINDS["run_tests"]) for part in parts)


async def supervisor(state: Repair) -> Command[Literal["developer", "apply", "give_up"]]:
    """Only the command's result counts, so no model is asked."""
    kept = state["kept"]
    spent = state["attempt"] >= (state.get("max_attempts") or ATTEMPTS)
    if kept and not kept["failure"]:
        return Command(goto="apply")
    # The user's own command should pass whole, so its other failures get an attempt too.
    may_settle = spent or not state.get("test") or state["latest"] != kept
    if kept and may_settle and testing.only_unrelated_fail(state, project_of(state)):
        return Command(goto="apply")
    if spent:
        return Command(goto="give_up")
    attempt = state["attempt"] + 1
    emit(AttemptStarted(type="attempt_started", role="supervisor", attempt=attempt))
    return Command(goto="developer", update={"attempt": attempt})


@attentive("developer")
async def developer(state: Repair) -> Update:
    """Tries candidates until one passes or this attempt's run out, and hands on the best."""
    project, model = project_of(state), await current().models.get("developer")
    author = await asyncio.to_thread(Developer, state, project, model)
    screen, best = Screen(project, state["failure"], state["tried"]), None
    async with aclosing(author.candidates()) as candidates:
        async for candidate in candidates:
            if edits := screen.admit(candidate.edits):
                change = await testing.try_out(state, project, edits, candidate.why)
                if candidate.blind and change["failure"]:
                    continue
                best = testing.better(state, best, change)
                if not change["failure"]:
                    break
                author.satisfied |= testing.is_progress(state, change)
    return {"latest": best, "tried": screen.tried, "inquiries": author.inquiries}


async def tester(state: Repair) -> Update:
    """Keeps a change only if it mended something and broke nothing. Its failure is the next feedback."""
    latest, kept, failure = state["latest"], state["kept"], state["failure"]
    if latest and testing.is_progress(state, latest):
        latest = latest | {"why": f"{kept['why']} {latest['why']}"} if kept else latest
        return {"kept": latest, "latest": latest, "best": latest, "failure": latest["failure"]}
    if failure and failure["kind"] == "timeout" and state["attempt"] == 1:
        # The command may be slow and silent, not stuck, so it gets all the time that commands may take.
        return {**await testing.first_run(state, current().settings.commands.timeout), "tried": []}
    return {"best": testing.better(state, state["best"], latest)}


async def apply(state: Repair) -> Update:
    change = state["kept"]
    assert change
    outcome = await delivery.deliver(change)
    if not outcome["ok"]:
        return _finish(state, delivery.withheld_report(change, outcome), failed=True) | {"settled": True}
    emit(testing.applied(state["attempt"], change["diff"], change["why"], final=True))
    unmet = bool(change["failure"] and state.get("test"))
    evidence = "the tests failed before, and now pass" if state["original"] and not change["failure"] else ""
    ending = _finish(state, delivery.applied_report(state, change), unmet, evidence)
    return ending | {"settled": True, "recent": list(change["edits"])}


async def give_up(state: Repair) -> Update:
    return _finish(state, delivery.defeat_report(state), failed=True) | {"settled": True}


def _finish(state: Repair, answer: str, failed: bool, evidence: str = "") -> Update:
    close(trial(current(), state["trial"]).folder)
    return say(state, state.get("member") or "supervisor", answer, failed, evidence)


def build() -> Builder:
    graph = new_graph(Repair)
    for node in (reproduce, supervisor, developer, tester, apply, give_up):
        graph.add_node(node)
    graph.add_edge(START, "reproduce")
    graph.add_edge("developer", "tester")
    graph.add_edge("tester", "supervisor")
    graph.add_edge("apply", END)
    graph.add_edge("give_up", END)
    return graph
