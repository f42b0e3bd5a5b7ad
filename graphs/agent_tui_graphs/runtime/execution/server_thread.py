"""Starts, follows and resumes the runs of one thread on a server, which alone keeps its state."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any
from uuid import uuid4

from langgraph_sdk.errors import ConflictError, NotFoundError

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.events import Answer
from agent_tui_graphs.protocol.events import Status
from agent_tui_graphs.runtime.events.json_messages import ending, messages_in, worded
from agent_tui_graphs.runtime.events.server_translator import MODES, ServerTranslator
from agent_tui_graphs.runtime.events.translator import explain
from agent_tui_graphs.runtime.execution.server_approvals import ServerApprovals
from agent_tui_graphs.runtime.history.server_history import NEWEST, ServerHistory
from agent_tui_graphs.runtime.sources.server.connection import Connection
from agent_tui_graphs.runtime.sources.server.graph import ServerGraph
from agent_tui_graphs.runtime.storage.journal import Journal
from agent_tui_graphs.runtime.storage.sessions import title_from

ACTIVE = ("pending", "running")
FROM_THE_START = "-1"  # as a stream's last event ID
REJOIN_SECONDS = 0.5
CANCEL_SECONDS = 15
RECENT_RUNS = 30


class Moved(UsageError):
    """Another client has changed the thread, so what the user sees of it is out of date."""


class ServerThread:
    def __init__(
        self, connection: Connection, graph: ServerGraph, stored: str | None, unattended: bool
    ) -> None:
        self.connection, self.graph, self._unattended = connection, graph, unattended
        self.id, self.stored = stored or str(uuid4()), stored is not None
        self.journal = Journal(self.id)
        self.translator = ServerTranslator(self.journal, graph.name)
        self.approvals = ServerApprovals(self.journal)
        self.context: dict[str, Any] = {}
        self.breakpoints: list[str] = []
        self.stepping = False
        self.rewound_to: str | None = None  # the server hears of it with the next run
        self.unfinished = False
        self.lost = False  # the connection broke during a run, whose end was not seen
        self._runs = connection.client.runs
        self._run = ""  # the one that is being followed
        self._task: asyncio.Task[None] | None = None
        self.journal.emit(
            {"type": "graph_loaded", "graph": graph.name, "path": [], "topology": graph.topology}
        )

    @property
    def following(self) -> bool:
        return self._task is not None and not self._task.done()

    async def state(self, checkpoint: str | None = None) -> Any:
        checkpoint = checkpoint or self.rewound_to
        return await self.connection.client.threads.get_state(self.id, checkpoint_id=checkpoint)

    async def history(self) -> ServerHistory:
        threads = self.connection.client.threads
        return ServerHistory(await threads.get_history(self.id, limit=NEWEST) if self.stored else [])

    async def recent_runs(self) -> list[Any]:
        """Oldest first."""
        runs = await self._runs.list(self.id, limit=RECENT_RUNS) if self.stored else []
        return sorted(runs, key=lambda run: run["created_at"])

    def stream(self, run: str, after: str = FROM_THE_START) -> AsyncIterator[Any]:
        parts: AsyncIterator[Any] = self._runs.join_stream(self.id, run, last_event_id=after)
        return parts

    def announce(self) -> None:
        if not self.journal.standing.running:
            started = f"Started {self.graph.name} on {self.connection.url}"
            self.journal.emit(
                {"type": "session_started", "graph": self.graph.name, "model": "", "message": started}
            )

    async def require_idle(self) -> None:
        if self.following:
            raise UsageError(
                "A run is going, and a server's run cannot be steered. Wait for it, or cancel it."
            )
        # Aegra would let a second run work on the thread.
        if any(run["status"] in ACTIVE for run in await self.recent_runs()):
            raise Moved("Another client has a run going on this thread. Wait for it, or cancel it.")

    async def begin(self, given: dict[str, Any], context: dict[str, Any]) -> None:
        if self.journal.standing.approvals:
            raise UsageError("The run waits for an answer. Give it, or cancel the run first.")
        await self.require_idle()
        if not self.stored:
            about = {"thread_name": title_from(worded(given))}
            await self.connection.client.threads.create(
                thread_id=self.id, metadata=about, if_exists="do_nothing"
            )
            self.stored = True
        self.context |= context
        run = await self._create_run(input=given)
        self.announce()
        self.translator.heard(given)
        self.follow(run)

    async def go_on(self) -> None:
        if self.following:
            return
        if not self.unfinished:
            raise UsageError("There is no unfinished run to continue. Send a message to start one.")
        if self.journal.standing.approvals:
            self.announce()
            for request in list(self.journal.standing.approvals.values()):
                self.journal.emit(request)
            self._wait()
            return
        await self.require_idle()
        run = await self._create_run()
        self.announce()
        self.follow(run)

    async def answer(self, answer: Answer) -> None:
        self.approvals.answer(answer)
        if not self.following:
            self.announce()
            self._spawn(self._resume())

    def follow(self, run: str) -> None:
        self._run = run
        self._spawn(self._see_through())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        async def reporting() -> None:
            try:
                with self.connection.explaining():
                    await work
            except Exception as error:
                if not isinstance(error, Stop):
                    logging.exception("Following the run failed")
                self.lost = True
                self._finish(
                    "failed", f"{explain(error)} Continue, or use --resume, to see where the thread stands."
                )

        self._task = asyncio.create_task(reporting())

    async def _create_run(self, **start: Any) -> str:
        if self.rewound_to:
            start["checkpoint_id"] = self.rewound_to
        elif not start:
            # Aegra wants some checkpoint. Naming the newest would start a subgraph again from its top.
            start["checkpoint"] = {"checkpoint_ns": ""}
        run = await self._runs.create(
            self.id,
            self.graph.id,
            **start,
            context=self.context or None,
            interrupt_before="*" if self.stepping else self.breakpoints or None,
            stream_mode=MODES,
            stream_subgraphs=True,
            stream_resumable=True,
            multitask_strategy="reject",
            durability="sync",
        )
        self.rewound_to, self.unfinished = None, True
        return str(run["run_id"])

    async def _resume(self) -> None:
        if await self._send_answers():
            await self._see_through()
        else:
            self._wait()

    async def _send_answers(self) -> bool:
        """Starts a run with each interrupt that has all its answers. Returns whether there was one."""
        if not self.approvals.complete:
            return False
        busy = any(run["status"] in ACTIVE for run in await self.recent_runs())
        if busy or not self.approvals.still_asked(interrupts_in(await self.state())):
            raise Moved("Another client has moved this thread on, so your answer was not sent.")
        self._run = await self._create_run(command={"resume": self.approvals.take_complete()})
        return True

    async def _see_through(self) -> None:
        while True:
            status, state = await self._stream_to_end(), await self.state()
            self.conclude(status, state)
            if await self._send_answers():  # given while the run was going
                continue
            paused = self.journal.standing.running and not self.journal.standing.approvals
            if not (paused and self._unattended):
                return self._wait()
            self._run = await self._create_run()

    async def _stream_to_end(self) -> str:
        """The run's final status. A stream may end just before its run does."""
        after = FROM_THE_START
        while True:
            async for part in self.stream(self._run, after):
                self.translator.take(part.event, part.data)
                after = part.id or after
            status: str = (await self._runs.get(self.id, self._run))["status"]
            if status not in ACTIVE:
                return status
            await asyncio.sleep(REJOIN_SECONDS)

    def conclude(self, status: str, state: Any, streamed: bool = True) -> None:
        """Says what the thread's state means, now that a run has ended with `status`."""
        translator, tasks = self.translator, state["tasks"]
        self.unfinished = bool(tasks)
        # The state also keeps interrupts that have been answered, so the stream knows better.
        interrupts = translator.interrupts if streamed else interrupts_in(state, unanswered=True)
        errors = [str(task["error"]) for task in tasks if task.get("error")]
        if status in ("error", "timeout"):  # the stream hides an exception's text, and the state has it
            self._finish("failed", "\n".join(errors) or translator.error or f"The run ended with: {status}.")
        elif tasks and interrupts:
            translator.close("waiting")
            self.approvals.ask(interrupts, translator.role)
        elif status == "interrupted":
            self._finish("cancelled", "Cancelled.")
        elif tasks:
            translator.close("waiting")
            self.approvals.withdraw_all()
            for task in tasks:
                self.journal.emit({"type": "paused", "node": task["name"], "path": [], "visit": task["id"]})
        else:
            self.stepping = False
            translator.say(messages_in(state["values"]))
            translator.close("done")
            self.approvals.withdraw_all()
            self.journal.emit(ending(state["values"]))

    def _wait(self) -> None:
        if self._unattended and self.journal.standing.approvals:
            self.leave_waiting()

    def leave_waiting(self) -> None:
        titles = [request.get("message", key) for key, request in self.journal.standing.approvals.items()]
        summary = f"Waiting for an answer: {'; '.join(titles)}" if titles else "Paused."
        self.journal.emit({"type": "session_finished", "status": "waiting", "summary": summary})

    def _finish(self, status: Status, summary: str) -> None:
        self.stepping = False
        self.translator.close("error" if status == "failed" and not self.lost else "cancelled")
        self.approvals.withdraw_all()
        self.journal.emit({"type": "session_finished", "status": status, "summary": summary})

    async def cancel(self) -> None:
        cancelled, deadline = "", time.monotonic() + CANCEL_SECONDS
        while self.following and self._task:  # an answer may have been about to start another run
            if time.monotonic() > deadline:
                raise Stop("The server has not stopped the run yet. Wait for it, or cancel again.")
            if self._run != cancelled:
                cancelled = self._run
                with suppress(NotFoundError, ConflictError):  # it has just ended
                    await self._runs.cancel(self.id, self._run)
            await asyncio.wait([self._task], timeout=REJOIN_SECONDS)
        if self.journal.standing.running or self.journal.standing.approvals:
            self._finish("cancelled", "Cancelled.")

    async def leave(self) -> None:
        """Stops following. The run goes on."""
        self.journal.deliver = lambda event: None
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])


def interrupts_in(state: Any, unanswered: bool = False) -> dict[str, Any]:
    """By ID. A task that has written its result has had its answer."""
    return {
        interrupt["id"]: interrupt | {"visit": task["id"]}
        for task in state["tasks"]
        if not (unanswered and task.get("result"))
        for interrupt in task.get("interrupts") or ()
    }
