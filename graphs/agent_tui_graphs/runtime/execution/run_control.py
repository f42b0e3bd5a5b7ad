"""What the threads of one run share: its limits, pauses, waits and ending."""

import asyncio
from typing import Any

from agent_tui_agents.harness import Harness
from agent_tui_graphs.protocol.events import SessionFinished, Status
from agent_tui_graphs.runtime.execution.approvals import Approvals
from agent_tui_graphs.runtime.execution.debugger import Debugger
from agent_tui_graphs.runtime.execution.interrupts import Question
from agent_tui_graphs.runtime.execution.time_limit import TimeLimit
from agent_tui_graphs.runtime.history.timeline import Timeline
from agent_tui_graphs.runtime.sources.program import Program
from agent_tui_graphs.runtime.storage.saver import Saver
from agent_tui_graphs.runtime.storage.session import Session


class RunControl:
    def __init__(
        self,
        session: Session,
        harness: Harness,
        program: Program,
        approvals: Approvals,
        debugger: Debugger,
        unattended: bool,
    ) -> None:
        assert session.turn
        self.session, self.harness, self.program = session, harness, program
        self.approvals, self.debugger, self.unattended = approvals, debugger, unattended
        self.journal, self.turn = session.journal, session.turn
        self.saver = Saver(session.log, program.from_user)
        self.timeline = Timeline(session, harness)
        self.questions: dict[str, dict[str, Question]] = {}  # by thread, then by interrupt ID
        self._admitted: set[str] = set()
        self.ending: asyncio.Future[SessionFinished] = asyncio.get_running_loop().create_future()
        limit = harness.settings.timeout
        late = f"Stopped after {limit:g} seconds (--timeout). Continue to give it as long again."
        self.time_limit = TimeLimit(limit, lambda: self.halt("failed", late))

    def halt(self, status: Status, summary: str, **details: Any) -> None:
        if not self.ending.done():
            ending: Any = {"type": "session_finished", "status": status, "summary": summary}
            self.ending.set_result(ending | details)

    def wind_up(self, ending: SessionFinished) -> SessionFinished:
        """Closes what the run left open, and adds where its time went."""
        self.debugger.go()
        self.journal.sweep("waiting" if ending["status"] == "waiting" else "cancelled")
        if ending["status"] != "waiting":
            self.session.withdraw_approvals()
            self.approvals.forget_all()
        spent = self.journal.standing.spent | {"waiting": self.time_limit.waited}
        ending["spent"] = {name: round(seconds, 3) for name, seconds in spent.items()}
        return ending

    def withdraw_stale(self) -> None:
        """An approval from before a restart that no node asks for again can no longer be acted on."""
        asked = {
            request["id"]
            for questions in self.questions.values()
            for question in questions.values()
            for request in question.requests
        }
        for approval in [approval for approval in self.approvals.waiting if approval not in asked]:
            self.session.journal.resolve(approval, "withdrawn")

    async def wait_for_answer(self) -> None:
        if self.unattended:
            self.halt("waiting", self.waiting_summary())
        self.session.describe(status="waiting")
        self.approvals.changed.clear()
        with self.time_limit.waiting():
            await self.approvals.changed.wait()
        self.session.describe(status="running")

    def waiting_summary(self) -> str:
        titles = [request.get("message", request["id"]) for request in self.approvals.waiting.values()]
        return f"Waiting for an answer: {'; '.join(titles)}"

    async def admit(self, visit: str, path: list[str], node: str) -> int:
        """Holds a node while the run is paused, and returns its step. A resumed node keeps the one it had."""
        steps = self.journal.standing.steps
        if visit not in self._admitted and self.debugger.stops([*path, node]):
            self.journal.emit({"type": "paused", "node": node, "path": path, "visit": visit})
            with self.time_limit.waiting():
                await self.debugger.hold()
        self._admitted.add(visit)
        if visit in steps:
            return steps[visit]
        if len(steps) >= (limit := self.harness.settings.max_steps):
            why = f"Stopped after {limit} steps (--max-steps). Continue to allow as many again."
            self.halt("failed", why, out_of_steps=True)
            await asyncio.Future()  # until the halt cancels it
        return len(steps) + 1
