"""Requests that get one reply, and the shapes of their results.

| Name | Arguments | Result |
|---|---|---|
| `graphs` | | `list[GraphInfo]` |
| `models` | | `list[ModelRow]` |
| `files` | `text` | the workspace's best matching paths |
| `sessions` | `search` | `list[SessionInfo]`, newest first |
| `rename_session`, `delete_session` | `id`, `title` | nothing |
| `export` | `format` (`markdown`, `jsonl`), `path` | the path written |
| `visit` | `visit` | `Visit` |
| `state` | `checkpoint` (default: the newest) | the values, as JSON |
| `checkpoints` | | `list[CheckpointInfo]`, oldest first, of every branch |
| `rewind_preview` | `checkpoint` | `Changes` |
| `diff` | `keep` | `Changes` that the session made |
| `undo` | `keep` (paths to leave alone) | `Changes` that were taken back |
| `redo` | | `Changes` of the last undo, which were taken back |
| `context` | | `list[ContextPart]` |
| `memory` | | `list[MemoryFile]` |
| `save_memory` | `scope`, `text` | nothing |
| `rules`, `revoke_rule` | `id` | `list[RuleInfo]` |
| `log` | | the end of what the graph printed |
| `mermaid` | | the graph as Mermaid text |

`Changes`, `ModelRow` and `MemoryFile` are in `agent_tui_agents.records`.
"""

from typing import Any, NotRequired

from typing_extensions import TypedDict


class GraphInfo(TypedDict):
    name: str
    description: str
    origin: str  # built-in, or the file that defines it


class SessionInfo(TypedDict):
    id: str
    title: str
    workspace: str
    graph: str
    model: str
    status: str  # a run's final status, or `running`, `interrupted` or `damaged`
    attempt: int
    summary: str
    created: float
    updated: float
    python: NotRequired[str]  # the `--python` that its graph was given
    damage: NotRequired[str]  # what was found broken in its files, until it is next opened


class ModelCall(TypedDict):
    model: str
    messages: list[dict[str, Any]]
    schema: NotRequired[dict[str, Any]]
    tools: NotRequired[list[dict[str, Any]]]
    reply: str


class Visit(TypedDict):
    input: Any
    output: Any
    calls: list[ModelCall]


class CheckpointInfo(TypedDict):
    id: str
    parent: str | None
    path: list[str]
    next: list[str]
    label: str
    time: float
    branch: int
    current: bool  # it lies on the branch that the session is on


class ContextPart(TypedDict):
    name: str
    tokens: int


class RuleInfo(TypedDict):
    id: str
    description: str
