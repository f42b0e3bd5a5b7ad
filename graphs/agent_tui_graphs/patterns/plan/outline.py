"""Planning for a small model, which words steps that nobody can carry out and miscounts what they need.

It picks each step's kind and file. Code words the action, and works out the order.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from agent_tui_agents.acting import intent
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_graphs.protocol.events import PlanStep

MOST_STEPS = 5
_ACTIONS = {
    "read": "In {file}: {question}?",
    "search": "Search the project: {question}?",
    "edit": "Edit {file}: {change}",
    "create": "Create {file}: {content}",
    "run": "Run `{command}`",
    "think": "Work out: {question}?",
}
_LOOKING = ("read", "search")
_EXAMPLES = {
    "read": '{"do": "read", "file": "menu.txt", "question": "Which soups are sold?", "reason": "to count"}',
    "search": '{"do": "search", "question": "Where is the port set?", "reason": "to find the file"}',
    "edit": '{"do": "edit", "file": "app.ini", "change": "Set port to 80", "reason": "the port moves"}',
    "create": '{"do": "create", "file": "todo.txt", "content": "the open tasks", "reason": "it is new"}',
    "run": '{"do": "run", "command": "make lint", "reason": "to check the work"}',
    "think": '{"do": "think", "question": "What do 3 soups at $4 cost?", "reason": "for the total"}',
}


def kinds(task: str, named: Sequence[str], nearby: Sequence[str]) -> dict[str, Schema]:
    """Only what the request calls for is offered, so a question cannot turn into an edit."""
    text, files, new = words(160, 6), one_of(named or nearby), intent.new_files(task, [*named, *nearby])
    changes = bool(nearby) and intent.wants_change(task)
    offered = {
        "read": ({"file": files, "question": text}, bool(nearby) and (not changes or intent.asks(task))),
        "search": ({"question": text}, bool(nearby) and not named),
        "edit": ({"file": files, "change": text}, changes),
        "create": ({"file": one_of(new), "content": text}, bool(new)),
        "run": ({"command": words(160, 2)}, intent.wants_run(task)),
        "think": ({"question": text}, not (named or new or changes)),
    }
    return {
        kind: record(do=one_of([kind]), **fields, reason=words(80))
        for kind, (fields, wanted) in offered.items()
        if wanted
    }


def request(offered: Mapping[str, Schema], task: str) -> str:
    examples = "\n".join(_EXAMPLES[kind] for kind in offered)
    return (
        f"Steps look like these, which are from other jobs:\n{examples}\n\n"
        f'List the "steps" for my job in JSON, as few as possible. My job: {task[:400]}'
    )


def schema(offered: Mapping[str, Schema]) -> Schema:
    return record(steps=several({"anyOf": list(offered.values())}, 1, MOST_STEPS))


def worded(picked: Sequence[Mapping[str, Any]], first: int) -> list[PlanStep]:
    """Looking waits only for earlier changes. Anything else waits for all that comes before it."""
    plan: dict[str, PlanStep] = {}
    acting: list[int] = []
    for step in picked:
        fields = {name: " ".join(text.split()) for name, text in step.items()}
        action = _ACTIONS[step["do"]].format(**fields | {"question": fields.get("question", "").rstrip(".?")})
        if action not in plan:
            key, looks = first + len(plan), step["do"] in _LOOKING
            needs = list(acting if looks else range(first, key))
            plan[action] = PlanStep(
                id=key, action=action, reason=fields["reason"], needs=needs, status="pending"
            )
            acting += [] if looks else [key]
    return list(plan.values())
