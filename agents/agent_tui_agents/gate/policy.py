"""When an action goes ahead, asks or is denied."""

from collections.abc import Sequence
from typing import Literal

from agent_tui_agents.events import Answer, ApprovalRequested, Effect
from agent_tui_agents.harness import Harness

Verdict = Literal["allow", "ask", "deny"]

_MODES = ("none", "ask", "edits", "all")
_VERDICTS: dict[Effect, tuple[Verdict, ...]] = {
    "read": ("allow", "allow", "allow", "allow"),
    "edit": ("deny", "ask", "allow", "allow"),
    "subagent": ("allow", "ask", "allow", "allow"),  # its own calls pass through the gate too
    "command": ("deny", "ask", "ask", "allow"),
    "secret": ("deny", "ask", "ask", "allow"),
    "outside": ("deny", "ask", "ask", "allow"),
}


def judge(harness: Harness, tool: str, effect: Effect, subjects: Sequence[str], always_ask: bool) -> Verdict:
    verdict = _VERDICTS[effect][_MODES.index(harness.settings.approve)]
    if verdict == "deny":
        return verdict
    if always_ask:
        return "ask"
    return "allow" if verdict == "allow" or harness.rules.allows(tool, effect, list(subjects)) else "ask"


def settled(request: ApprovalRequested, harness: Harness) -> Answer | None:
    """The answer that the mode and rules now give to a request that is still waiting, if they give one."""
    if request["kind"] == "plan" and "approve" in request["choices"]:
        verdict = "ask" if harness.settings.approve == "ask" else "allow"
    elif request["kind"] == "tool" and "effect" in request:
        subjects, always_ask = request.get("subjects", []), request.get("always_ask", False)
        verdict = judge(harness, request["tool"], request["effect"], subjects, always_ask)
    else:
        return None
    if verdict == "deny":
        return Answer(id=request["id"], decision="reject", text="The session is read-only.")
    return Answer(id=request["id"], decision="approve") if verdict == "allow" else None
