"""The rounds of the newest reflection loop."""

from dataclasses import dataclass, field

from agent_tui_graphs.protocol.events import Event


@dataclass
class Round:
    number: int
    text: str = ""
    accepted: bool | None = None  # none until the critic has spoken
    problems: list[str] = field(default_factory=list)


class Rounds:
    def __init__(self) -> None:
        self.by_number: dict[int, Round] = {}
        self.chosen: int | None = None
        self.why = ""

    def apply(self, event: Event) -> bool:
        if event["type"] == "draft":
            if event["round"] == 1:
                self.by_number, self.chosen, self.why = {}, None, ""
            self.by_number[event["round"]] = Round(event["round"], event["text"])
        elif event["type"] == "critique":
            judged = self.by_number.setdefault(event["round"], Round(event["round"]))
            judged.accepted, judged.problems = event["accepted"], event["problems"]
        elif event["type"] == "draft_chosen":
            self.chosen, self.why = event["round"], event.get("message", "")
        else:
            return False
        return True
