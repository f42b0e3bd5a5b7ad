"""What every node that calls a model does first: take in steering, and make room in the window."""

from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

from agent_tui_agents.context.compaction import compact, is_full
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.errors import Overflow
from agent_tui_agents.harness import current
from agent_tui_agents.state import Entry, Message, Update, append_new

Node = TypeVar("Node", bound=Callable[..., Awaitable[Update]])
Prompter = Callable[[Any], Awaitable[list[Message]]]


def unheard(state: Mapping[str, Any]) -> list[Entry]:
    """What the user has typed during the run and the transcript does not hold yet."""
    if state.get("isolated") and not state.get("background"):
        return []
    known = {item["id"] for item in state.get("transcript", [])}
    steering = current().session.steering(state.get("background", ""))
    return [item for item in steering if item["id"] not in known]


def combine(first: Mapping[str, Any], second: Mapping[str, Any]) -> Update:
    """Two updates as one, or a state with an update applied."""
    both = {**first, **second}
    for key in ("transcript", "steps"):
        if first.get(key) and second.get(key):
            both[key] = append_new(first[key], second[key])
    if "scratch" in first and "scratch" in second:
        both["scratch"] = first["scratch"] | second["scratch"]
    return both


def attentive(role: str, prompter: Prompter | None = None) -> Callable[[Node], Node]:
    """`prompter` gives the node's whole prompt, where its frame can be large."""

    def decorate(node: Node) -> Node:
        @wraps(node)
        async def attend(state: Mapping[str, Any]) -> Update:
            update: Update = {}
            if heard := unheard(state):
                update["transcript"] = heard
                if "steps" in state:  # an agent hears it after its last step, where it stands out
                    update["steps"] = heard
            state = combine(state, update)
            prompt = await prompter(state) if prompter else stack(state)
            if not is_full(await current().models.get(role), prompt):
                try:
                    return combine(update, await node(state))
                except Overflow:
                    pass  # the estimate was too low, or the frame too large
            shorter = await compact(role, state, prompt)
            return combine(combine(update, shorter), await node(combine(state, shorter)))

        return cast(Node, attend)

    return decorate
