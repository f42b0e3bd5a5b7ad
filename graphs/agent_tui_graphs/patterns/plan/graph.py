"""Plan and execute: plan the steps, have them approved, run those that are ready, and replan on failure.

planner → review → schedule ⇄ execute
                   schedule → planner | answer
"""

from typing import Annotated, Any

from langgraph.graph import END, START
from langgraph.types import Send

from agent_tui_agents.acting.receipt import MARKS
from agent_tui_agents.context.attention import attentive, unheard
from agent_tui_agents.context.prompt import visible
from agent_tui_agents.errors import Stop
from agent_tui_agents.events import ApprovalRequested
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.harness import current, emit
from agent_tui_agents.roles import EXECUTOR
from agent_tui_agents.state import Update, entry
from agent_tui_graphs.patterns.agent import graph as agent
from agent_tui_graphs.patterns.plan import planners, steps
from agent_tui_graphs.patterns.plan.cache import PlanCache
from agent_tui_graphs.patterns.state import Builder, Given, new_graph, say
from agent_tui_graphs.protocol.events import Plan, PlanStep, PlanStepChanged

ROLE = "planner"


def _update_plan(plan: list[PlanStep], update: list[PlanStep] | PlanStep) -> list[PlanStep]:
    """A list replaces the plan. One step replaces its namesake, so parallel steps can all report."""
    if isinstance(update, list):
        return update
    return [update if step["id"] == update["id"] else step for step in plan]


class State(Given, total=False):
    plan: Annotated[list[PlanStep], _update_plan]
    replans: int
    objection: str  # why the plan has to be made again
    declined: bool


async def prepare(state: State) -> Update:
    return {"plan": [], "replans": 0, "objection": "", "declined": False}


@attentive(ROLE)
async def planner(state: State) -> Update:
    cache, done = await _cache(), [step for step in state["plan"] if step["status"] == "done"]
    if not state["objection"] and (known := cache.exact(_conversation(state))):
        return _show(steps.from_text(known), reused=True)
    similar = cache.similar(_conversation(state))
    hints = (
        similar and f"A similar task had this plan. Adapt it only if it fits:\n{similar}",
        _progress(done),
        state["objection"],
    )
    return _show(await planners.propose(ROLE, state, done, hints))


async def review(state: State) -> Update:
    done = [step for step in state["plan"] if step["status"] == "done"]
    text, fault, tries = steps.to_text([step for step in state["plan"] if step not in done]), "", 0
    while current().settings.approve == "ask":
        answer = ask(_approval(text, fault, tries := tries + 1))
        said = answer.get("text", "").strip()
        if answer["decision"] == "reject":
            return {
                "objection": said and f"I rejected this plan:\n{text}\nBecause: {said}",
                "declined": not said,
            }
        text = said if answer["decision"] == "edit" else text
        try:
            steps.check(plan := done + steps.from_text(text))
        except ValueError as error:
            fault = f"This plan cannot run: {error}."
        else:
            return _show(plan) if plan != state["plan"] else {"objection": ""}
    return {"objection": ""}


async def schedule(state: State) -> Update:
    ready, blocked = steps.ready(state["plan"])[: current().settings.parallel], steps.blocked(state["plan"])
    plan = [
        _report(step | {"status": "running" if step in ready else "blocked"})
        if step in ready + blocked
        else step
        for step in state["plan"]
    ]
    update: Update = {"plan": plan, "transcript": unheard(state)}
    failed = [step for step in plan if step["status"] == "failed"]
    if failed and not ready and state["replans"] < current().settings.plan.replans:
        objection = f"{_progress(failed)}\nFind another way."
        return update | {"replans": state["replans"] + 1, "objection": objection}
    return update


def dispatch(state: State) -> str | list[Send]:
    """Each step sees the conversation, and the results of the steps that it needs."""
    jobs = []
    for step in state["plan"]:
        if step["status"] == "running":
            needed = [other for other in state["plan"] if other["id"] in step["needs"]]
            brief = f"{_progress(needed)}\nFor now, do only this step: {step['action']}".strip()
            transcript = [*visible(state["transcript"]), entry("note", brief)]
            jobs.append(Send("execute", {"step": step, "transcript": transcript}))
    return jobs or ("planner" if state["objection"] else "answer")


async def answer(state: State) -> Update:
    """Code lists each step's result as it is, since a summary would leave out what went wrong."""
    name, plan = state.get("member") or ROLE, state["plan"]
    if state["declined"]:
        return say(state, name, "You rejected the plan, so it was not carried out.", failed=True)
    failed = any(step["status"] != "done" for step in plan)
    if not failed and not state["replans"]:
        (await _cache()).keep(_conversation(state), steps.to_text(plan))
    if len(plan) == 1 and not failed:
        return say(state, name, plan[0]["result"], evidence=plan[0].get("evidence", ""))
    told = []
    for step in plan:
        outcome = "failed" if step["status"] != "done" else "done" if step.get("evidence") else "unchecked"
        told.append(
            f"**{MARKS[outcome]} {step['id']}. {step['action']}**\n\n{step.get('result', step['status'])}"
        )
    return say(state, name, "\n\n".join(told), failed)


def build() -> Builder:
    executor = agent.build(EXECUTOR).compile()

    async def execute(state: Any) -> Update:
        step = state["step"]
        start = {"transcript": state["transcript"], "task": step["action"], "member": f"step {step['id']}"}
        try:
            result = await executor.ainvoke(start)
        except Stop as error:
            result = {"answer": str(error), "failed": True}
        status = "failed" if result["failed"] else "done"
        return {
            "plan": _report(
                step | {"status": status, "result": result["answer"], "evidence": result.get("evidence", "")}
            )
        }

    def after_review(state: State) -> str:
        return "answer" if state["declined"] else "planner" if state["objection"] else "schedule"

    graph = new_graph(State).add_sequence([prepare, planner, review])
    graph.add_node(schedule).add_node(execute).add_node(answer)
    graph.add_edge(START, "prepare").add_edge("execute", "schedule").add_edge("answer", END)
    graph.add_conditional_edges("review", after_review, ["schedule", "planner", "answer"])
    return graph.add_conditional_edges("schedule", dispatch, ["execute", "planner", "answer"])


async def _cache() -> PlanCache:
    return PlanCache(current().settings, (await current().models.get(ROLE)).name)


def _conversation(state: State) -> str:
    """A follow-up such as "do it again" means something else in every session."""
    return "\n".join(item["text"] for item in state["transcript"] if item["role"] == "user")


def _progress(plan: list[PlanStep]) -> str:
    return "\n".join(f"Step {s['id']} ({s['action']}), {s['status']}: {s.get('result', '')}" for s in plan)


def _show(plan: list[PlanStep], reused: bool = False) -> Update:
    emit(Plan(type="plan", role=ROLE, steps=plan, reused=reused))
    return {"plan": plan, "objection": ""}


def _report(step: PlanStep) -> PlanStep:
    emit(PlanStepChanged(type="plan_step", role=ROLE, step=step))
    return step


def _approval(text: str, fault: str, tries: int) -> ApprovalRequested:
    request = ApprovalRequested(
        type="approval_requested",
        id=stable_id("plan", tries),
        kind="plan",
        role=ROLE,
        message="planner asks to carry out this plan",
        preview=text,
        language="markdown",
        editable=text,
        choices={"approve": "approve", "edit": "edit", "reject": "reject"},
    )
    if fault:
        del request["choices"]["approve"]
        request["warning"] = fault
    return request
