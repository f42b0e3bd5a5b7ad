"""The state of the built-in graphs, and how each one ends."""

from collections.abc import Mapping
from typing import Any

from langgraph.graph import StateGraph

from agent_tui_agents.events import Said
from agent_tui_agents.harness import Harness, emit
from agent_tui_agents.models.call import Reply
from agent_tui_agents.state import Shared, Update, entry

CUT = "\n\n[Cut off here: the reply reached its length limit.]"


class Given(Shared, total=False):
    """What a graph starts from. It hands back `Shared`; all else is private to it."""

    member: str  # its name in the team that delegated to it; empty when it runs alone
    isolated: bool  # it has a transcript of its own, which the user's steering does not reach
    background: str  # its name, when it is a background subagent
    files: list[str]
    test: str
    ask_test: bool  # the command came over HTTP, so it is not yet approved
    max_attempts: int


Builder = StateGraph[Any, Harness, Any, Any]


def new_graph(state: type[Given]) -> Builder:
    return StateGraph(state, context_schema=Harness, input_schema=Given, output_schema=Shared)


def given(state: Mapping[str, Any], **changes: Any) -> Any:
    """The input for a graph that this one calls."""
    return {key: value for key, value in state.items() if key in Given.__annotations__} | changes


def conclude(state: Given, answer: str, failed: bool = False, evidence: str = "") -> Update:
    """The update that ends a graph: a member's report, or the answer to the user."""
    return {
        "answer": answer,
        "failed": failed,
        "evidence": evidence,
        "transcript": [entry(state.get("member") or "assistant", answer)],
    }


def say(state: Given, role: str, answer: str | Reply, failed: bool = False, evidence: str = "") -> Update:
    """`conclude`, and show it. A reply replaces its own streamed text, and is labelled if it was cut."""
    event = Said(type="said", role=role)
    if isinstance(answer, Reply):
        if answer.call:
            event["call"] = answer.call
        failed = failed or answer.cut or not answer.text.strip()
        answer = (answer.text.strip() or "The model gave an empty reply. Try again.") + CUT * answer.cut
    event["message"] = answer
    emit(event)
    return conclude(state, answer, failed, evidence)
