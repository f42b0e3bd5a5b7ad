"""One run: from `session_started` to `session_finished`."""

import asyncio
import contextvars
import logging
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol.events import SessionFinished
from agent_tui_graphs.runtime.events.translator import Translator, explain
from agent_tui_graphs.runtime.execution.run_control import RunControl
from agent_tui_graphs.runtime.execution.thread_runner import ThreadRunner
from agent_tui_graphs.runtime.sources.topology import topology

CANCEL_SECONDS = 5  # after which a node that ignores its cancellation is left behind


class Run:
    def __init__(self, control: RunControl) -> None:
        self.control = control
        self.session, self.harness, self.program = control.session, control.harness, control.program
        self.journal, self.turn, self.saver = control.journal, control.turn, control.saver
        self.unheard: list[str] = []  # steering that came too late for this run

    async def complete(self) -> SessionFinished:
        """Runs the turn, and returns the event that ends it. Approvals stay open only for `waiting`."""
        self.session.start_subagent = self._start_subagent
        main = asyncio.create_task(self._main(), context=contextvars.Context())
        ending = await self.control.ending
        self.control.time_limit.close()
        tasks = [main, *self.session.tasks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=CANCEL_SECONDS)
        self.session.tasks.clear()
        return self.control.wind_up(ending)

    async def _main(self) -> None:
        thread, request = self.program.thread(self.session.id), self.turn["request"]
        try:
            for name, first_state in self.session.cut_short().items():
                from agent_tui_graphs.patterns.agent.graph import subagent

                self.session.launch(name, subagent(first_state["tools"]), first_state)
            fresh = self.saver.head(thread) == self.turn["base"]
            given = await self.program.input(request, self.harness) if fresh else None
            runner = ThreadRunner(
                self.control, self.program.graph, thread, self.program.translator(self.session)
            )
            state = await runner.run_to_end(given, self.program.context(request, self.harness))
            while running := [task for task in self.session.tasks.values() if not task.done()]:
                await asyncio.wait(running)
            ending = self.program.ending(state)
        except (Exception, SystemExit) as error:
            if not isinstance(error, Stop):
                logging.exception("The run failed")
            self.control.halt("failed", self.program.explain(error))
            return
        if not self.control.ending.done():
            self.turn["finished"] = True
            self.unheard = self.program.unheard(self.session.steering(), state)
            self.control.ending.set_result(ending)

    def _start_subagent(self, name: str, graph: Any, state: Mapping[str, Any]) -> asyncio.Task[None]:
        # An empty context, or LangGraph would take it for a subgraph of the node that starts it.
        return asyncio.create_task(self._subagent(name, graph, state), context=contextvars.Context())

    async def _subagent(self, name: str, graph: Any, state: Mapping[str, Any]) -> None:
        self.journal.emit(
            {"type": "graph_loaded", "graph": name, "path": [name], "topology": topology(graph)}
        )
        thread, translator = f"{self.session.id}/{name}", Translator(self.journal, [name])
        runner = ThreadRunner(self.control, graph, thread, translator)
        try:
            final = await runner.run_to_end(None if self.saver.head(thread) else dict(state), self.harness)
            self.session.note_subagent(
                name, "failed" if final.get("failed") else "done", final.get("answer", "")
            )
        except Exception as error:
            self.session.note_subagent(name, "failed", explain(error))
        finally:
            if not self.control.ending.done():
                self.journal.sweep("cancelled", translator.visits)
                self.control.questions.pop(thread)
                self.control.withdraw_stale()
