"""Each step that wrote to the graph's state."""

from typing import NamedTuple

from agent_tui_graphs.protocol.events import Event, NodeFinished


class Write(NamedTuple):
    step: int
    event: NodeFinished


class Writes:
    def __init__(self) -> None:
        self.items: list[Write] = []
        self.version = 0  # grows whenever the values may have changed
        self._steps: dict[str, int] = {}

    def apply(self, event: Event) -> bool:
        if event["type"] == "node_started":
            self._steps[event.get("visit", "")] = event["step"]
            return False
        if event["type"] == "node_finished":
            step = self._steps.pop(event.get("visit", ""), 0)
            if event["outcome"] == "done" and event["changes"]:
                self.items.append(Write(step, event))
        elif event["type"] not in ("session_finished", "paused", "approval_requested"):
            return False
        self.version += 1
        return True
