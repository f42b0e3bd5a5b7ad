"""The state that agents share. A subgraph can hand back what it was given without doubling it."""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired
from uuid import uuid4

from typing_extensions import TypedDict

from agent_tui_agents.events import Todo

Message = dict[str, Any]  # one turn, as the model server takes it
Update = dict[str, Any]  # what a node returns


class ToolCall(TypedDict):
    tool: str
    args: dict[str, Any]


class Entry(TypedDict):
    """One turn of the shared transcript, or of an agent's private steps."""

    id: str
    role: str  # `user`, `assistant`, `note`, or the member that reports
    text: str
    call: NotRequired[ToolCall]  # `text` is then its result
    replaces: NotRequired[list[str]]  # a summary stands in for these entries


def entry(role: str, text: str) -> Entry:
    return {"id": uuid4().hex[:12], "role": role, "text": text}


def append_new(entries: list[Entry], update: list[Entry]) -> list[Entry]:
    return list({item["id"]: item for item in (*entries, *update)}.values())


def merge(values: Mapping[str, str], update: Mapping[str, str | None]) -> dict[str, str]:
    """Parallel writes to different keys all survive; only `None` deletes."""
    return {key: value for key, value in {**values, **update}.items() if value is not None}


class Shared(TypedDict, total=False):
    transcript: Annotated[list[Entry], append_new]
    scratch: Annotated[dict[str, str], merge]  # files that never touch the disk, by path
    todos: list[Todo]
    task: str  # the user's message or, for a member, its brief
    answer: str
    failed: bool  # the answer explains why the task was not done
    draft: str  # the last text that the writer chose
