"""The newest plan and the status of its steps."""

from agent_tui_graphs.protocol.events import Event, PlanStep


class Steps:
    def __init__(self) -> None:
        self.by_id: dict[int, PlanStep] = {}
        self.reused = False
        self.focus = 0  # the step that changed last

    def apply(self, event: Event) -> bool:
        if event["type"] == "plan":
            self.by_id, self.reused = {step["id"]: step for step in event["steps"]}, event["reused"]
            self.focus = next((step["id"] for step in event["steps"] if step["status"] != "done"), 0)
        elif event["type"] == "plan_step":
            self.focus = event["step"]["id"]
            self.by_id[self.focus] = event["step"]
        else:
            return False
        return True

    def needed_by(self, id: int) -> list[int]:
        return [step["id"] for step in self.by_id.values() if id in step["needs"]]
