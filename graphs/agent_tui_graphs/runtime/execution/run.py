"""One run: from `session_started` to `session_finished`."""

import asyncio
import contextvars
import logging
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.errors import Stop
from agent_tui_agents.harness import Harness
from agent_tui_graphs.protocol.events import SessionFinished, Status
from agent_tui_graphs.runtime.events.translator import Translator, explain
from agent_tui_graphs.runtime.execution.approvals import Approvals
from agent_tui_graphs.runtime.execution.debugger import Debugger
from agent_tui_graphs.runtime.execution.thread_runner import ThreadRunner
from agent_tui_graphs.runtime.execution.time_limit import TimeLimit
from agent_tui_graphs.runtime.history.timeline import Timeline
from agent_tui_graphs.runtime.sources.program import Program
from agent_tui_graphs.runtime.sources.topology import topology
from agent_tui_graphs.runtime.storage.saver import Saver
from agent_tui_graphs.runtime.storage.session import Session

CANCEL_SECONDS = 5  # after which a node that ignores its cancellation is left behind


class Run:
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
        self.unheard: list[str] = []  # steering that came too late for this run
        self._runners: list[ThreadRunner] = []
        self._admitted: set[str] = set()
        self._ending: asyncio.Future[SessionFinished] = asyncio.get_running_loop().create_future()
        limit = harness.settings.timeout
        late = f"Stopped after {limit:g} seconds (--timeout). Continue to give it as long again."
        self._time_limit = TimeLimit(limit, lambda: self.halt("failed", late))

    def halt(self, status: Status, summary: str, **details: Any) -> None:
        if not self._ending.done():
            ending: Any = {"type": "session_finished", "status": status, "summary": summary}
            self._ending.set_result(ending | details)

    async def complete(self) -> SessionFinished:
        """Runs the turn, and returns the event that ends it. Approvals stay open only for `waiting`."""
        self.session.start_subagent = self._start_subagent
        main = asyncio.create_task(self._main(), context=contextvars.Context())
        ending = await self._ending
        self._time_limit.close()
        tasks = [main, *self.session.tasks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=CANCEL_SECONDS)
        self.session.tasks.clear()
        self.debugger.go()
        self.journal.sweep("waiting" if ending["status"] == "waiting" else "cancelled")
        if ending["status"] != "waiting":
            self.session.withdraw_approvals()
            self.approvals.forget_all()
        spent = self.journal.standing.spent | {"waiting": self._time_limit.waited}
        ending["spent"] = {name: round(seconds, 3) for name, seconds in spent.items()}
        return ending

    async def _main(self) -> None:
        thread, request = self.program.thread(self.session.id), self.turn["request"]
        try:
            for name, first_state in self.session.cut_short().items():
                from agent_tui_graphs.patterns.agent.graph import subagent

                self.session.launch(name, subagent(first_state["tools"]), first_state)
            fresh = self.saver.head(thread) == self.turn["base"]
            given = await self.program.input(request, self.harness) if fresh else None
            runner = self._runner(self.program.graph, thread, self.program.translator(self.session))
            state = await runner.run_to_end(given, self.program.context(request, self.harness))
            while running := [task for task in self.session.tasks.values() if not task.done()]:
                await asyncio.wait(running)
            ending = self.program.ending(state)
        except (Exception, SystemExit) as error:
            if not isinstance(error, Stop):
                logging.exception("The run failed")
            self.halt("failed", self.program.explain(error))
            return
        if not self._ending.done():
            self.turn["finished"] = True
            self.unheard = self.program.unheard(self.session.steering(), state)
            self._ending.set_result(ending)

    def _runner(self, graph: Any, thread: str, translator: Translator) -> ThreadRunner:
        self._runners.append(ThreadRunner(self, graph, thread, translator))
        return self._runners[-1]

    def _start_subagent(self, name: str, graph: Any, state: Mapping[str, Any]) -> asyncio.Task[None]:
        # An empty context, or LangGraph would take it for a subgraph of the node that starts it.
        return asyncio.create_task(self._subagent(name, graph, state), context=contextvars.Context())

    async def _subagent(self, name: str, graph: Any, state: Mapping[str, Any]) -> None:
        self.journal.emit(
            {"type": "graph_loaded", "graph": name, "path": [name], "topology": topology(graph)}
        )
        thread, translator = f"{self.session.id}/{name}", Translator(self.journal, [name])
        runner = self._runner(graph, thread, translator)
        try:
            final = await runner.run_to_end(None if self.saver.head(thread) else dict(state), self.harness)
            self.session.note_subagent(
                name, "failed" if final.get("failed") else "done", final.get("answer", "")
            )
        except Exception as error:
            self.session.note_subagent(name, "failed", explain(error))
        finally:
            if not self._ending.done():
                self.journal.sweep("cancelled", translator.visits)
                self._runners.remove(runner)
                self.withdraw_stale()

    def withdraw_stale(self) -> None:
        """An approval from before a restart that no node asks for again can no longer be acted on."""
        asked = {request["id"] for runner in self._runners for request in runner.requests()}
        for approval in [approval for approval in self.approvals.waiting if approval not in asked]:
            self.session.resolve(approval, "withdrawn")

    async def wait_for_answer(self) -> None:
        if self.unattended:
            self.halt("waiting", self.waiting_summary())
        self.session.describe(status="waiting")
        self.approvals.changed.clear()
        with self._time_limit.waiting():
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
            with self._time_limit.waiting():
                await self.debugger.hold()
        self._admitted.add(visit)
        if visit in steps:
            return steps[visit]
        if len(steps) >= (limit := self.harness.settings.max_steps):
            why = f"Stopped after {limit} steps (--max-steps). Continue to allow as many again."
            self.halt("failed", why, out_of_steps=True)
            await asyncio.Future()  # until the halt cancels it
        return len(steps) + 1
