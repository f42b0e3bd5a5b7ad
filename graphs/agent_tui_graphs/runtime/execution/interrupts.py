"""Turns any `interrupt()` payload into approvals, and their answers into the value that resumes it."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agent_tui_agents.errors import UsageError
from agent_tui_agents.events import Answer, ApprovalRequested, Decision
from agent_tui_graphs.runtime.events.values import as_text, jsonable

LABELS: dict[Decision, str] = {"approve": "approve", "edit": "edit", "reject": "reject", "respond": "answer"}


@dataclass
class Question:
    """An interrupt resumes once each of its requests has an answer."""

    requests: list[ApprovalRequested]
    resume: Callable[[list[Answer]], Any]


def user_graph_question(interrupt: Mapping[str, Any], node: str, branch: int) -> Question:
    value, key = interrupt["value"], f"{interrupt['id'][:12]}-{branch}"
    if isinstance(value, dict) and value.get("type") == "approval_requested":
        with suppress(ValidationError):  # one that fits comes from our own gate
            return Question([TypeAdapter(ApprovalRequested).validate_python(value)], lambda given: given[0])
    schema = interrupt.get("response_schema") or {}
    try:
        if "action_requests" in value:
            choices = {
                review["action_name"]: review["allowed_decisions"] for review in value["review_configs"]
            }
            requests = [
                _tool_request(f"{key}-{number}", node, action, choices[action["name"]])
                for number, action in enumerate(value["action_requests"])
            ]
            if requests:
                return Question(requests, lambda given: {"decisions": list(map(_decision, requests, given))})
        elif "tool_call_id" in value:
            offered = as_text(schema)  # which names each decision that it accepts
            allowed = [word for word in LABELS if not schema or f'"const": "{word}"' in offered]
            request = _tool_request(key, node, value, allowed)
            return Question([request], lambda given: _decision(request, given[0]))
    except (KeyError, TypeError):
        pass  # it only looks like one of LangChain's requests
    return Question([_input_request(key, node, value, schema)], lambda given: _typed(given[0], schema))


def _tool_request(
    key: str, node: str, action: Mapping[str, Any], allowed: Sequence[str]
) -> ApprovalRequested:
    arguments = as_text(dict(action["args"]))
    return {
        "type": "approval_requested",
        "id": key,
        "kind": "tool",
        "role": node,
        "message": f"{node} asks to call {action['name']}",
        "choices": {decision: label for decision, label in LABELS.items() if decision in allowed},
        "preview": arguments,
        "language": "json",
        "editable": arguments,
        "tool": action["name"],
        "args": jsonable(action["args"]),
    }


def _input_request(key: str, node: str, value: Any, schema: Mapping[str, Any]) -> ApprovalRequested:
    request: ApprovalRequested = {
        "type": "approval_requested",
        "id": key,
        "kind": "input",
        "role": node,
        "message": f"{node} waits for an answer",
        "choices": {"respond": "answer, as text or JSON"},
        "preview": as_text(value),
        "language": "text" if isinstance(value, str) else "json",
    }
    if options := schema.get("enum") or ([True, False] if schema.get("type") == "boolean" else None):
        request["options"] = [as_text(option) for option in options]
    elif schema:
        request["warning"] = f"The answer must fit this schema: {as_text(schema, indent=None)}"
    return request


def _typed(answer: Answer, schema: Mapping[str, Any]) -> Any:
    text = answer.get("text", "")
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return text if schema.get("type") == "string" and not isinstance(value, str) else value


def _decision(request: ApprovalRequested, answer: Answer) -> dict[str, Any]:
    if answer["decision"] == "edit":
        return {"type": "edit", "edited_action": {"name": request["tool"], "args": _edited_arguments(answer)}}
    return {"type": answer["decision"]} | ({"message": answer["text"]} if answer.get("text") else {})


def check_edit(answer: Answer, request: ApprovalRequested) -> None:
    """The edit of a LangChain tool call is JSON. Our gate, which names an effect, takes plain text."""
    if answer["decision"] == "edit" and request["kind"] == "tool" and "effect" not in request:
        _edited_arguments(answer)


def _edited_arguments(answer: Answer) -> dict[str, Any]:
    try:
        arguments = json.loads(answer.get("text", ""))
    except ValueError as error:
        raise UsageError(f"The edited arguments are not valid JSON: {error}. Edit them again.") from error
    if not isinstance(arguments, dict):
        raise UsageError("The edited arguments must be a JSON object. Edit them again.")
    return arguments
