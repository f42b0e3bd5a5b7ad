"""The past of a thread on a server, read from its checkpoints."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.queries import CheckpointInfo
from agent_tui_graphs.runtime.events.json_messages import ending, messages_in, worded
from agent_tui_graphs.runtime.events.server_translator import ServerTranslator
from agent_tui_graphs.runtime.storage.journal import Journal
from agent_tui_graphs.runtime.storage.sessions import title_from

NEWEST = 200  # checkpoints that are read: the server sends the whole state with each


def id_of(state: Any) -> str:
    return str(state["checkpoint"]["checkpoint_id"])


def parent_of(state: Any) -> str | None:
    return (state.get("parent_checkpoint") or {}).get("checkpoint_id")


def source_of(state: Any) -> str:
    """`input` before a turn, `loop` after a step, and `update` or `fork` where a branch begins."""
    return str(state["metadata"].get("source"))


def input_of(state: Any) -> Any:
    return state["tasks"][0].get("result") if state["tasks"] else None


def time_of(record: Any, key: str = "created_at") -> float:
    return datetime.fromisoformat(record[key]).timestamp()


class ServerHistory:
    def __init__(self, newest_first: Sequence[Any]) -> None:
        self._states = {id_of(state): state for state in reversed(newest_first)}

    def find(self, checkpoint: str) -> Any:
        if checkpoint.strip() not in self._states:
            raise UsageError(f"This thread has no checkpoint {checkpoint!r} among its newest {NEWEST}.")
        return self._states[checkpoint.strip()]

    def branch(self, end: str | None) -> list[Any]:
        """The checkpoints that lead to `end`, or else to the newest. Oldest first."""
        key, found = end or next(reversed(self._states), None), []
        while key in self._states:
            found.append(self._states[key])
            key = parent_of(found[-1])
        return found[::-1]

    def checkpoints(self, end: str | None) -> list[CheckpointInfo]:
        current = set(map(id_of, self.branch(end)))
        found: list[CheckpointInfo] = []
        tips: dict[str | None, int] = {}  # the last checkpoint of each branch so far
        for key, state in self._states.items():
            tips[key] = tips.pop(parent_of(state), len(tips))
            names = [] if source_of(state) == "input" else [task["name"] for task in state["tasks"]]
            found.append(
                {
                    "id": key,
                    "parent": parent_of(state),
                    "path": [],
                    "next": names,
                    "label": label(state),
                    "time": time_of(state),
                    "branch": tips[key],
                    "current": key in current,
                }
            )
        return found


def label(state: Any) -> str:
    if source_of(state) == "input":
        return f"You: {title_from(worded(input_of(state)))}"
    names = dict.fromkeys(task["name"] for task in state["tasks"])
    return ", ".join(names) or f"Finished: {title_from(ending(state['values'])['summary'])}"


def replay(branch: Sequence[Any], journal: Journal, translator: ServerTranslator, graph: str) -> None:
    """The events of every step that leads to the last checkpoint. They show nothing inside subgraphs."""
    for state, following in zip(branch, [*branch[1:], None], strict=False):
        journal.replaying_at = time_of(state)
        translator.say(
            messages_in(state["values"]), with_users=state is branch[0] or source_of(state) == "update"
        )
        if source_of(state) == "input" and journal.standing.running:
            journal.emit({"type": "session_finished", "status": "cancelled", "summary": "Left unfinished."})
        if state["tasks"] and not journal.standing.running:
            journal.emit({"type": "session_started", "graph": graph, "model": ""})
        if source_of(state) == "input":
            translator.heard(input_of(state))
        elif not state["tasks"] and journal.standing.running:
            journal.emit(ending(state["values"]))
        elif following and source_of(following) == "loop":
            for task in state["tasks"]:
                translator.started((), {**task, "input": state["values"]})
            journal.replaying_at = time_of(following)
            for task in state["tasks"]:
                translator.finished({"id": task["id"], "result": task.get("result")})
