"""Starts, steers and ends the runs of one session."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from agent_tui_agents.context.memory import unread_memory
from agent_tui_agents.context.prompt import opening
from agent_tui_agents.errors import UsageError
from agent_tui_agents.harness import Harness
from agent_tui_graphs.protocol.commands import Launch
from agent_tui_graphs.protocol.events import SessionFinished
from agent_tui_graphs.runtime.execution.approvals import Approvals
from agent_tui_graphs.runtime.execution.debugger import Debugger
from agent_tui_graphs.runtime.execution.run import Run
from agent_tui_graphs.runtime.execution.run_control import RunControl
from agent_tui_graphs.runtime.history.timeline import Timeline
from agent_tui_graphs.runtime.sources.program import Program, housekeeping
from agent_tui_graphs.runtime.storage.log import StorageError
from agent_tui_graphs.runtime.storage.saver import Saver
from agent_tui_graphs.runtime.storage.session import Session
from agent_tui_graphs.runtime.storage.sessions import title_from

CANCELLED = "Cancelled."


class SessionRunner:
    def __init__(
        self,
        session: Session,
        harness: Harness,
        debugger: Debugger,
        launch: Launch,
        after_run: Callable[[], None],
    ) -> None:
        self.session, self.harness, self.journal = session, harness, session.journal
        self.approvals = Approvals(session, harness)
        self.timeline = Timeline(session, harness)
        self._debugger, self._launch, self._after_run = debugger, launch, after_run
        self._run: Run | None = None
        self._task: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    def require_idle(self, waiting_too: bool = True) -> None:
        if self.running or (waiting_too and self.approvals.waiting):
            raise UsageError("A run is going. Wait for it, or cancel it first.")

    def warm(self) -> None:
        self._warming = asyncio.create_task(self.harness.models.warm(opening(self.harness)))

    def begin(self, program: Program, request: dict[str, Any], model: str, announce: bool = True) -> None:
        """`request` has been through `program.checked`."""
        session = self.session
        text = program.worded(request) if request["type"] == "send" else ""
        if self._launch.get("remote") and "test" in request:
            request["ask_test"] = True
        session.store(text, self.harness.settings.workspace, program.name)
        self.timeline.mark(f"You: {title_from(text)}" if text else f"/{request['type']}")
        session.turn = {
            "graph": program.name,
            "request": request,
            "base": Saver(session.log, program.from_user).head(program.thread(session.id)),
            "steering": {},
            "wishes": [],
            "subagents": {},
            "answers": {},
        }
        with self.journal.together():
            session.save_turn()
            self.resume(program, model)
            if announce and text:
                self._said(text, steering=False)

    def _said(self, text: str, steering: bool) -> None:
        self.journal.emit({"type": "user_message", "role": "user", "message": text, "steering": steering})

    def resume(self, program: Program, model: str) -> None:
        session, journal = self.session, self.journal
        assert session.turn
        session.describe(status="running", graph=program.name, model=model, summary="")
        if program.from_user and "python" in self._launch:
            session.describe(python=self._launch["python"])
        said = f"Started {program.name}" + (f" on {model}" if model else "")
        journal.emit({"type": "session_started", "graph": program.name, "model": model, "message": said})
        if journal.standing.graph != (program.name, program.topology):
            journal.emit(
                {"type": "graph_loaded", "graph": program.name, "path": [], "topology": program.topology}
            )
            unread = [] if program.from_user else unread_memory(self.harness.workspace.root)
            for caveat in (*program.caveats, *unread):
                journal.emit({"type": "notice", "level": "warning", "message": caveat})
        self.approvals.gated = not program.from_user
        runs = program if session.turn["request"]["type"] == "send" else housekeeping(program)
        unattended = self._launch.get("unattended", False)
        self._run = Run(RunControl(session, self.harness, runs, self.approvals, self._debugger, unattended))
        self._task = asyncio.create_task(self._see_through(self._run, program, model))

    async def _see_through(self, run: Run, program: Program, model: str) -> None:
        ending = await run.complete()
        self._run = None
        self._finish(ending)
        if run.unheard:
            with suppress(StorageError):
                request = program.checked({"type": "send", "text": "\n\n".join(run.unheard)}, self.session)
                self.begin(program, request, model, announce=False)

    def _finish(self, ending: SessionFinished) -> None:
        self._after_run()
        self.session.describe(status=ending["status"], summary=ending["summary"])
        with self.journal.together():
            self.session.save_turn()
            self.journal.emit(ending)
        if not self.session.unfinished:
            with suppress(StorageError):
                self.timeline.mark(f"Finished: {title_from(ending['summary'])}")

    def steer(self, text: str) -> None:
        if not text.strip():
            raise UsageError("The message is empty.")
        with self.journal.together():
            self.session.tell("", text)
            self._said(text, steering=True)

    def wish(self, wish: Literal["prune", "explore"], thought: str) -> None:
        if not (self.session.turn and self.session.unfinished):
            raise UsageError(f"The search is over, so there is nothing to {wish}.")
        self.session.turn["wishes"].append((wish, thought))
        self.session.save_turn()

    async def _ended(self) -> None:
        while self._run and self._task:  # a run that was just ending may have begun a follow-up
            self._run.control.halt("cancelled", CANCELLED)
            await asyncio.wait([self._task])

    async def cancel(self) -> None:
        await self._ended()
        if self.approvals.waiting:
            self.journal.sweep("cancelled")
            self.session.withdraw_approvals()
            self.approvals.forget_all()
            self._finish({"type": "session_finished", "status": "cancelled", "summary": CANCELLED})

    async def suspend(self) -> None:
        """Ends the run, and leaves its approvals waiting for whoever opens the session next."""
        if self._run and self.approvals.waiting:
            self._run.control.halt("waiting", self._run.control.waiting_summary())
        await self._ended()

    async def close(self) -> None:
        if self._warming:
            self._warming.cancel()
        try:
            await self.suspend()
            await self.harness.cleanup.aclose()
        finally:
            self.session.close()
