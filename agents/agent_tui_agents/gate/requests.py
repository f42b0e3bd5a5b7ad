"""What the user is shown before an action."""

from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_agents.tools.base import Action, Args, Caller, Tool

REJECTED = "Rejected by the user"


def approval(key: str, tool: Tool, args: Args, action: Action, caller: Caller) -> ApprovalRequested:
    choices: dict[Decision, str] = {"approve": "approve", "reject": "reject"}
    request = ApprovalRequested(
        type="approval_requested",
        id=key,
        kind="tool",
        role=caller.role,
        message=f"{caller.role} asks to {action['title']}",
        choices=choices,
        preview=action.get("preview", ""),
        language=action.get("language", "text"),
        tool=tool.name,
        args=args,
        effect=action["effect"],
        subjects=action.get("subjects", []),
        always_ask=action.get("always_ask", False),
    )
    if "warning" in action:
        request["warning"] = action["warning"]
    if "editable" in action:
        choices["edit"], request["editable"] = "edit", args[action["editable"]]
    scope = caller.harness.rules.scope(tool.name, action["effect"], request["subjects"])
    if scope and not request["always_ask"]:
        choices["always"] = scope
    return request


def unknown_outcome(key: str, action: Action, role: str) -> ApprovalRequested:
    return ApprovalRequested(
        type="approval_requested",
        id=key,
        kind="unknown_outcome",
        role=role,
        message=f"{role} was interrupted after starting to {action['title']}",
        warning="It may or may not have taken effect.",
        choices={"approve": "do it again", "reject": "skip it"},
        preview=action.get("preview", ""),
        language=action.get("language", "text"),
    )
