"""Everything that happens in a session. Events are stored, and reopening a session replays them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.events import AgentEvent, Decision, Envelope

Status = Literal["success", "failed", "cancelled", "waiting"]


class Edge(TypedDict):
    source: str
    target: str
    conditional: bool


class Topology(TypedDict):
    """One level of a compiled graph, `__start__` and `__end__` included."""

    nodes: list[str]
    edges: list[Edge]
    subgraphs: dict[str, "Topology"]


class SessionStarted(Envelope):
    """Opens each run: a new message, a resume or a fork."""

    type: Literal["session_started"]
    graph: str
    model: str


class GraphLoaded(Envelope):
    """Sent when the topology changes. With a `path`, it adds a subagent's graph at that place."""

    type: Literal["graph_loaded"]
    graph: str
    path: list[str]
    topology: Topology


class UserMessage(Envelope):
    type: Literal["user_message"]
    steering: bool  # typed while a run was going


class NodeStarted(Envelope):
    type: Literal["node_started"]
    node: str
    path: list[str]  # the enclosing subgraphs
    step: int  # counted over the whole run, subgraphs included


class NodeFinished(Envelope):
    type: Literal["node_finished"]
    node: str
    path: list[str]
    outcome: Literal["done", "waiting", "error", "cancelled"]
    seconds: float
    changes: dict[str, str]  # each key that the node wrote, with the start of its value
    traceback: NotRequired[str]


class Paused(Envelope):
    """The run stands before `node`, by request or at a breakpoint, until that node starts."""

    type: Literal["paused"]
    node: str
    path: list[str]


class ApprovalResolved(Envelope):
    type: Literal["approval_resolved"]
    id: str
    decision: Decision | Literal["withdrawn"]
    text: NotRequired[str]


class Routed(Envelope):
    type: Literal["routed"]
    to: str
    brief: str
    reason: str


class Draft(Envelope):
    """A later event for the same round replaces this one; round 1 opens a new loop."""

    type: Literal["draft"]
    round: int
    text: str


class Critique(Envelope):
    type: Literal["critique"]
    round: int
    accepted: bool
    problems: list[str]


class DraftChosen(Envelope):
    """`message` says why the loop stopped."""

    type: Literal["draft_chosen"]
    round: int


class Thought(Envelope):
    """A later event with the same `id` replaces this one; a thought with no parent opens a new tree."""

    type: Literal["thought"]
    id: str
    parent: str | None
    text: str
    status: Literal["open", "current", "expanded", "pruned", "answer"]
    score: NotRequired[float]  # from 0 to 1
    action: NotRequired[str]
    result: NotRequired[str]
    reflection: NotRequired[str]


class BestPath(Envelope):
    type: Literal["best_path"]
    ids: list[str]


class PlanStep(TypedDict):
    id: int
    action: str
    reason: str
    needs: list[int]
    status: Literal["pending", "running", "done", "failed", "blocked"]
    result: NotRequired[str]
    member: NotRequired[str]  # who has it
    evidence: NotRequired[str]  # what code found that closed it; empty when it is done but unchecked


class Plan(Envelope):
    type: Literal["plan"]
    steps: list[PlanStep]
    reused: bool


class PlanStepChanged(Envelope):
    type: Literal["plan_step"]
    step: PlanStep


class AttemptStarted(Envelope):
    type: Literal["attempt_started"]
    attempt: int


class ChangesApplied(Envelope):
    """A candidate was applied to the trial copy or, when `final`, to the workspace. `message` says why."""

    type: Literal["changes_applied"]
    attempt: int
    diff: str
    final: bool


class TestsRan(Envelope):
    """The result for the latest candidate. Attempt 0 is the run before any change."""

    type: Literal["tests_passed", "tests_failed"]
    attempt: int
    command: str
    output: str
    kind: NotRequired[Literal["syntax", "import", "assertion", "runtime", "timeout"]]


class Rewound(Envelope):
    """The session now continues from an earlier checkpoint. The engine then replays that branch."""

    type: Literal["rewound"]
    checkpoint: str
    to_seq: int


class SessionFinished(Envelope):
    """Closes each run. `summary` is the answer, or why it stopped."""

    type: Literal["session_finished"]
    status: Status
    summary: str
    answered: NotRequired[bool]  # `summary` is the graph's own answer, even if the status is `failed`
    checked: NotRequired[bool]  # code found evidence for every part
    output: NotRequired[Any]  # the final state of a user's graph
    out_of_steps: NotRequired[bool]  # `continue` then starts a fresh count
    spent: NotRequired[dict[str, float]]  # seconds of loading, reading, writing, tools and waiting


Event = (
    AgentEvent
    | SessionStarted
    | GraphLoaded
    | UserMessage
    | NodeStarted
    | NodeFinished
    | Paused
    | ApprovalResolved
    | Routed
    | Draft
    | Critique
    | DraftChosen
    | Thought
    | BestPath
    | Plan
    | PlanStepChanged
    | AttemptStarted
    | ChangesApplied
    | TestsRan
    | Rewound
    | SessionFinished
)
