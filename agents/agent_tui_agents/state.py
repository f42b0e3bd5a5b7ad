"""The state that agents share. A subgraph can hand back what it was given without doubling it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NotRequired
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
    images: NotRequired[list[str]]  # the names of their copies in the session's folder
    replaces: NotRequired[list[str]]  # a summary stands in for these entries


def entry(role: str, text: str) -> Entry:
    return {"id": uuid4().hex[:12], "role": role, "text": text}


def append_new(entries: list[Entry], update: list[Entry]) -> list[Entry]:
    return list({item["id"]: item for item in (*entries, *update)}.values())


def merge(values: Mapping[str, str], update: Mapping[str, str | None]) -> dict[str, str]:
    """Parallel writes to different keys all survive; only `None` deletes."""
    return {key: value for key, value in {**values, **update}.items() if value is not None}


Outcome = Literal["done", "unchecked", "failed"]


class Part(TypedDict):
    """One job in the user's message."""

    id: int
    kind: str  # see order_guide.py
    action: str  # what the model called it
    text: str  # the user's own words or, for one job of several, its sense
    english: str  # its sense, which is what searches English code
    foreign: NotRequired[str]  # for one job of several, the whole message if it is in another script
    language: str  # of the message, by its English name
    files: list[str]  # that it names
    missing: list[str]  # file names in it that the workspace lacks
    creates: NotRequired[str]  # the missing file or unknown name that it is to bring into being
    length: NotRequired[str]  # what it asks of a text's length
    member: NotRequired[str]
    reason: NotRequired[str]  # why that member has it
    tried: NotRequired[list[str]]  # members who could not do it
    outcome: NotRequired[Outcome]
    evidence: NotRequired[str]  # what closed it, or why it is not done
    report: NotRequired[str]


class Shared(TypedDict, total=False):
    transcript: Annotated[list[Entry], append_new]
    scratch: Annotated[dict[str, str], merge]  # files that never touch the disk, by path
    todos: list[Todo]
    task: str  # the user's message or, for a member, its brief
    answer: str
    failed: bool  # the answer explains why the task was not done
    evidence: str  # what code found that bears the answer out; empty when it is unchecked
    settled: bool  # it failed for a reason that no other member could get past
    parts: list[Part]  # of the task; empty until it is understood
    recent: list[str]  # the files last answered from or changed, and the definition as `path:name`
    draft: str  # the last text that the writer chose
    draft_path: str  # the file that it was meant for
