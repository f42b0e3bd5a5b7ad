"""What the run is doing now, and how fast."""

from typing import NamedTuple

from agent_tui_graphs.protocol.events import Event


class Phase(NamedTuple):
    name: str
    since: float
    role: str = ""


class Activity:
    def __init__(self) -> None:
        self.running = False
        self.unfinished = False  # `continue` would pick a run up
        self.paused = False
        self.started = 0.0
        self.context = 0  # tokens in the newest prompt and its reply
        self.window = 0
        self.rate = 0.0  # tokens a second
        self._changed = 0.0
        self._said: str | None = None
        self._work: dict[str, Phase] = {}  # by model call, tool call or approval
        self._counts: dict[str, tuple[float, int]] = {}  # a call's first batch, and its tokens since

    def apply(self, event: Event) -> None:
        now, role = event.get("time", 0.0), event.get("role", "")
        match event["type"]:
            case "session_started":
                self.running, self.unfinished, self.paused = True, False, False
                self.started = self._changed = now
            case "session_finished":
                # A graph that says itself why it failed has reached its end.
                self.stop(unfinished=event["status"] != "success" and event["summary"] != self._said)
            case "said":
                self._said = event.get("message")
            case "paused" | "node_started":
                self.paused, self._changed = event["type"] == "paused", now
            case "model_started":
                name = "reading the prompt" if event["loaded"] else "loading the model"
                self._work[event["call"]] = Phase(name, now, role)
            case "model_text":
                name = "thinking" if event["kind"] == "thinking" else "writing"
                if (phase := self._work.get(event["call"])) is None or phase.name != name:
                    self._work[event["call"]] = Phase(name, now, role)
                self._count(event["call"], now, event["tokens"])
            case "model_finished":
                self._end(event["call"], now)
                self._counts.pop(event["call"], None)
                if event["prompt_tokens"]:
                    self.context = event["prompt_tokens"] + event["output_tokens"]
                    self.window = event["window"]
                if event["write_s"] > 0:
                    self.rate = event["output_tokens"] / event["write_s"]
            case "tool_started":
                self._work[event["id"]] = Phase(f"running {event['tool']}", now, role)
            case "tool_finished":
                self._end(event["id"], now)
            case "approval_requested" | "approval_resolved":
                self._changed = now

    def stop(self, *, unfinished: bool) -> None:
        self.running, self.paused, self.unfinished = False, False, unfinished
        self._work.clear()
        self._counts.clear()

    @property
    def phase(self) -> Phase:
        """Of calls that overlap, the one being written says most: the others may only be queued."""
        if self.paused:
            return Phase("paused", self._changed)
        work = [phase for key, phase in self._work.items() if key in self._counts] or [*self._work.values()]
        return work[-1] if work else Phase("working", self._changed)

    def _end(self, key: str, now: float) -> None:
        self._work.pop(key, None)
        self._changed = now

    def _count(self, call: str, now: float, tokens: int) -> None:
        first, total = self._counts.get(call, (now, -tokens))
        self._counts[call] = first, total + tokens
        if now - first > 0.5:
            self.rate = (total + tokens) / (now - first)
