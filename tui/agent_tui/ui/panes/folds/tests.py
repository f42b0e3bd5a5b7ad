"""The newest repair loop: each candidate change, and what the tests made of it."""

from dataclasses import dataclass

from agent_tui_graphs.protocol.events import ChangesApplied, Event, TestsRan


@dataclass
class Trial:
    attempt: int
    candidate: int = 0  # counted within its attempt; 0 for a run with no new change
    change: ChangesApplied | None = None
    result: TestsRan | None = None


class Trials:
    def __init__(self) -> None:
        self.items: list[Trial] = []
        self.attempt = self.candidates = 0
        self._in_attempt = 0

    def apply(self, event: Event) -> bool:
        if event["type"] == "attempt_started":
            if event["attempt"] < self.attempt:
                self._clear()
            self.attempt, self._in_attempt = event["attempt"], 0
        elif event["type"] == "changes_applied":
            tried = not event["final"]
            self.candidates += tried
            self._in_attempt += tried
            self.items.append(Trial(event["attempt"], self._in_attempt if tried else 0, event))
        elif event["type"] == "tests_passed" or event["type"] == "tests_failed":
            self._record(event)
        else:
            return False
        return True

    def _clear(self) -> None:
        self.items, self.attempt, self.candidates = [], 0, 0

    def _record(self, result: TestsRan) -> None:
        if result["attempt"] == 0 and self.attempt:
            self._clear()
        if not self.items or self.items[-1].attempt != result["attempt"]:
            self.items.append(Trial(result["attempt"]))
        # A candidate may be run twice, against the failing test and then the suite. The later run decides.
        self.items[-1].result = result
