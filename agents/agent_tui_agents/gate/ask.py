"""Puts a question to the user through a LangGraph interrupt."""

import hashlib
import json

from langgraph.types import interrupt

from agent_tui_agents.events import Answer, ApprovalRequested
from agent_tui_agents.harness import current, visit_id


def stable_id(*subject: object) -> str:
    """The same each time this node run is resumed, and different after a rewind."""
    parts = json.dumps([current().session.branch, visit_id(), subject], sort_keys=True)
    return hashlib.sha256(parts.encode()).hexdigest()[:16]


def ask(request: ApprovalRequested) -> Answer:
    """A resumed node gets its earlier answers back by position, so only the matching ID counts."""
    shown = request
    while True:
        answer: Answer = interrupt(shown)
        if not isinstance(answer, dict) or "id" not in answer:
            shown = _with_advice(request)
        elif answer["id"] != request["id"]:
            shown = request
        elif _is_offered(answer, request):
            return answer
        else:
            shown = _with_advice(request)


def _is_offered(answer: Answer, request: ApprovalRequested) -> bool:
    """A script or a server's client may resume with anything, and only a real choice may pass for consent."""
    decision = answer.get("decision")
    text = answer.get("text", None if decision == "edit" else "")
    return decision in list(request["choices"]) and isinstance(text, str)


def _with_advice(request: ApprovalRequested) -> ApprovalRequested:
    advice = (
        f'That was no answer. Resume with {{"id": "{request["id"]}", "decision": ...}}, choosing from '
        f'{", ".join(request["choices"])}. An edit, a reason or a response goes in "text".'
    )
    return request | {"warning": f"{request.get('warning', '')} {advice}".strip()}
