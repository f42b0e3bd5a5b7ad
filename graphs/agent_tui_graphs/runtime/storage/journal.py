"""Numbers, stores and delivers a session's events, and knows what they have left open."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

from agent_tui_agents.events import ApprovalRequested, Decision, ModelStarted, ToolStarted
from agent_tui_graphs.protocol.events import Event, NodeStarted, Topology
from agent_tui_graphs.runtime.storage.log import Kind, Log, StorageError
from agent_tui_graphs.runtime.storage.wording import describe

Outcome = Literal["done", "waiting", "error", "cancelled"]


class Standing:
    """Where a session stands: a fold over its events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.running = False
        self.graph: tuple[str, Topology] | None = None
        self.nodes: dict[str, NodeStarted] = {}
        self.calls: dict[str, ModelStarted] = {}
        self.tools: dict[str, ToolStarted] = {}
        self.approvals: dict[str, ApprovalRequested] = {}
        self.steps: dict[str, int] = {}  # of each visit since the last message that began a run
        self.attempt = 0
        self.spent = _nothing_spent()
        for event in events:
            self.take(event)

    def take(self, event: Event) -> None:
        if event["type"] == "model_text":
            return
        if event["type"] == "node_started":
            self.nodes[event["visit"]] = event
            self.steps[event["visit"]] = event["step"]
        elif event["type"] == "node_finished":
            self.nodes.pop(event["visit"], None)
        elif event["type"] == "model_started":
            self.calls[event["call"]] = event
        elif event["type"] == "model_finished":
            self.calls.pop(event["call"], None)
            self.spent["loading"] += event["load_s"]
            self.spent["reading"] += event["read_s"]
            self.spent["writing"] += event["write_s"]
        elif event["type"] == "tool_started":
            self.tools[event["id"]] = event
        elif event["type"] == "tool_finished":
            self.spent["tools"] += event["time"] - self.tools.pop(event["id"], event)["time"]
        elif event["type"] == "approval_requested":
            self.approvals[event["id"]] = event
        elif event["type"] == "approval_resolved":
            self.approvals.pop(event["id"], None)
        elif event["type"] == "attempt_started":
            self.attempt = event["attempt"]
        elif event["type"] == "graph_loaded" and not event["path"]:
            self.graph = (event["graph"], event["topology"])
        elif event["type"] == "session_started":
            self.running, self.spent = True, _nothing_spent()
        elif event["type"] == "session_finished":
            self.running = False
            if event["status"] == "success" or event.get("out_of_steps"):
                self.steps.clear()
        elif event["type"] == "user_message" and not event["steering"]:
            self.steps.clear()
        elif event["type"] == "rewound":
            self.running = False


def _nothing_spent() -> dict[str, float]:
    return dict.fromkeys(("loading", "reading", "writing", "tools"), 0.0)


class Journal:
    def __init__(self, session: str) -> None:
        self.log: Log | None = None
        self.deliver: Callable[[Event], None] = lambda event: None
        self.standing = Standing()
        self.seq = 0
        self.replaying_at: float | None = None  # the time of events that are rebuilt from the past
        self._session = session
        self._unsaved: list[
            tuple[Kind, str, Any]
        ] = []  # before the first message, and while the disk is full
        self._gathering = False

    def now(self) -> float:
        return self.replaying_at or time.time()

    def past(self) -> list[Event]:
        stored = self.log.values("event", "", self.log.view) if self.log else []
        return stored + [event for kind, _, event in self._unsaved if kind == "event"]

    def replay(self, log: Log) -> None:
        self.log = log
        self.seq = (log.last("event", "", None) or {"seq": 0})["seq"]
        self.standing = Standing(self.past())

    def emit(self, event: Event) -> None:
        self.seq += 1
        stamp = {"seq": self.seq, "session": self._session, "time": self.now()}
        stamped: Any = {**stamp, **event, **stamp}
        if "message" not in stamped and (message := describe(stamped)):
            stamped["message"] = message
        self.standing.take(stamped)
        self.keep("event", "", stamped)
        self.deliver(stamped)

    def keep(self, kind: Kind, key: str, value: Any) -> None:
        self._unsaved.append((kind, key, value))
        if not self._gathering:
            with suppress(StorageError):  # the next node stops the run, and the user must see why
                self.flush()

    @contextmanager
    def together(self) -> Iterator[None]:
        """A crash leaves all that is kept inside this block, or none of it."""
        self._gathering = True
        try:
            yield
        finally:
            self._gathering = False
            with suppress(StorageError):
                self.flush()

    def flush(self) -> None:
        if self.log and self._unsaved:
            self.log.add(*self._unsaved)
            self._unsaved.clear()

    def resolve(self, approval: str, decision: Decision | Literal["withdrawn"], text: str = "") -> None:
        asked: Mapping[str, Any] = self.standing.approvals[approval]
        event: Any = {key: asked[key] for key in ("role", "visit") if key in asked}
        event |= {"type": "approval_resolved", "id": approval, "decision": decision}
        self.emit(event | ({"text": text} if text else {}))

    def finish_node(self, visit: str, outcome: Outcome, changes: dict[str, str], **details: str) -> None:
        started = self.standing.nodes[visit]
        event: Any = {
            "type": "node_finished",
            "visit": visit,
            "node": started["node"],
            "path": started["path"],
            "outcome": outcome,
            "seconds": round(self.now() - started["time"], 3),
            "changes": changes,
        }
        self.emit(event | details)

    def sweep(self, outcome: Outcome, visits: Iterable[str] | None = None) -> None:
        """Closes the calls, tools and nodes that a cancel, an error or a crash left open."""
        chosen = None if visits is None else set(visits)

        def still_open(started: Iterable[Any]) -> list[Any]:
            return [event for event in started if chosen is None or event.get("visit") in chosen]

        for call in still_open(self.standing.calls.values()):
            counts = dict.fromkeys(
                ("prompt_tokens", "output_tokens", "window", "load_s", "read_s", "write_s"), 0
            )
            self.emit(_closing(call, "call", type="model_finished", outcome="failed", **counts))
        # A tool that asks the user something is still at work, and reports once it has its answer.
        for tool in still_open(self.standing.tools.values()) if outcome != "waiting" else ():
            self.emit(
                _closing(tool, "id", "tool", type="tool_finished", ok=False, output="", message="stopped")
            )
        for node in reversed(still_open(self.standing.nodes.values())):
            self.finish_node(node["visit"], outcome, {})


def _closing(started: dict[str, Any], *kept: str, **fields: Any) -> Any:
    return {key: started[key] for key in (*kept, "role", "visit") if key in started} | fields
