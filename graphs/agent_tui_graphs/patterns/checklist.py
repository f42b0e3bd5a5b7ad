"""The parts of a request, who has each, and how it ended. The Plan pane shows them as they change."""

from collections.abc import Mapping
from typing import Any

from agent_tui_agents.acting.orders import understand
from agent_tui_agents.acting.readings import CHANGING_KINDS
from agent_tui_agents.harness import emit
from agent_tui_agents.state import Part
from agent_tui_graphs.protocol.events import Plan, PlanStep, PlanStepChanged


def open_part(parts: list[Part]) -> Part | None:
    return next((part for part in parts if "outcome" not in part), None)


async def drawn_up(state: Mapping[str, Any], role: str, alone: str = "") -> list[Part]:
    """With `alone`, that agent has every part. A member's own parts stay off the screen."""
    parts = await understand(role, state, state["task"])
    if alone:
        parts = [part | {"member": alone} for part in parts]
    if not state.get("member"):
        show(role, parts)
    return parts


def show(role: str, parts: list[Part]) -> None:
    if [part["kind"] for part in parts] != ["chat"]:
        emit(Plan(type="plan", role=role, steps=[_step(part) for part in parts], reused=False))


def with_part(state: Mapping[str, Any], part: Part, shown: bool) -> list[Part]:
    """The parts, with this one in place of its namesake. After a failure, no later part changes anything."""
    parts: list[Part] = []
    for old in state["parts"]:
        new = part if old["id"] == part["id"] else old
        waits = old["id"] > part["id"] and "outcome" not in old and old["kind"] in CHANGING_KINDS
        if waits and part.get("outcome") == "failed":
            new = old | {"outcome": "failed", "evidence": f"not started, because part {part['id']} failed"}
        if shown and new != old and (new["kind"] != "chat" or len(state["parts"]) > 1):
            emit(PlanStepChanged(type="plan_step", role=new.get("member", ""), step=_step(new)))
        parts.append(new)
    return parts


def _step(part: Part) -> PlanStep:
    status: Any = part.get("outcome", "running" if "member" in part else "pending")
    step = PlanStep(
        id=part["id"],
        action=part["english"],
        reason=part.get("reason", ""),
        needs=[],
        status="done" if status == "unchecked" else status,
    )
    if "member" in part:
        step["member"] = part["member"]
    if "outcome" in part:
        step["evidence"] = part["evidence"]
    return step
