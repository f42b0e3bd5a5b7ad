"""A readable `message` for each event that comes without one."""

from collections.abc import Mapping
from typing import Any

DECISIONS = {
    "approve": "Approved",
    "always": "Approved, now and from now on",
    "reject": "Rejected",
    "edit": "Approved with changes",
    "respond": "Answered",
    "accept": "Accepted",
    "withdrawn": "Withdrawn",
}
OUTCOMES = {"done": "finished", "waiting": "waits", "error": "failed", "cancelled": "was stopped"}
TEMPLATES = {
    "graph_loaded": "Loaded {graph}",
    "node_started": "{place} started",
    "paused": "Paused before {place}",
    "model_started": "Calling {model}",
    "model_finished": "{output_tokens} tokens from the model: {outcome}",
    "tool_started": "Running {tool}",
    "tool_finished": "{tool} finished",
    "routed": "→ {to}: {brief}",
    "draft": "Draft {round}",
    "critique": "Critique of draft {round}",
    "draft_chosen": "Chose draft {round}",
    "thought": "{text}",
    "attempt_started": "Attempt {attempt}",
    "changes_applied": "Applied the changes of attempt {attempt}",
    "tests_passed": "The tests passed",
    "tests_failed": "The tests failed",
    "session_finished": "{summary}",
}


def describe(event: Mapping[str, Any]) -> str:
    kind = event["type"]
    place = " › ".join([*event["path"], event["node"]]) if "node" in event else ""
    if kind == "node_finished":
        return f"{place} {OUTCOMES[event['outcome']]}"
    if kind == "approval_resolved":
        return DECISIONS[event["decision"]]
    return TEMPLATES[kind].format_map({**event, "place": place}) if kind in TEMPLATES else ""
