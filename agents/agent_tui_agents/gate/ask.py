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
    while True:
        answer: Answer = interrupt(request)
        if answer["id"] == request["id"]:
            return answer
