"""Drives one LangGraph thread to its end, through every interrupt on the way."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import asdict
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from agent_tui_graphs.runtime.events.translator import Translator, node_names
from agent_tui_graphs.runtime.execution.debugger import node_hooks
from agent_tui_graphs.runtime.execution.interrupts import Question, user_graph_question
from agent_tui_graphs.runtime.execution.run_control import RunControl
from agent_tui_graphs.runtime.storage.saver import address

NO_RECURSION_LIMIT = 10**9  # LangGraph's starts afresh at each resume and subgraph, so the run counts instead


class ThreadRunner:
    def __init__(self, run: RunControl, graph: Any, thread: str, translator: Translator) -> None:
        self._run, self._thread, self._translator = run, thread, translator
        self._graph = graph.copy({"checkpointer": run.saver})
        self._questions: dict[str, Question] = {}  # by interrupt ID
        run.questions[thread] = self._questions
        self._raised: set[str] = set()
        self._held: set[asyncio.Task[Any]] = set()
        self._over = False

    async def run_to_end(self, given: Any, context: Any) -> Any:
        """Returns the final state. With `given` as None it goes on from the last checkpoint."""
        try:
            if given is None and self._run.turn["answers"]:
                given = await self._answered_while_closed()
            while True:
                await self._stream(given, context)
                if not self._questions:
                    state = await self._graph.aget_state(address(self._thread))
                    if not state.next:
                        return state.values
                    for interrupt in state.interrupts:  # from a node that is hidden from the stream
                        self._ask(asdict(interrupt), "")
                if self._questions:
                    given = Command(resume=await self._answers())
                else:
                    given = None  # the graph was compiled with `interrupt_before` or `interrupt_after`
                    self._run.debugger.paused = not self._run.unattended
        finally:
            self._over = True
            for task in self._held:
                task.cancel()

    async def _stream(self, given: Any, context: Any) -> None:
        config: RunnableConfig = {
            "configurable": {**self._run.program.configurable(context), "thread_id": self._thread},
            "recursion_limit": NO_RECURSION_LIMIT,
            "callbacks": [*node_hooks(self._enter), *self._translator.hooks()],
        }
        self._raised.clear()
        modes = list(self._translator.modes)
        stream = self._graph.astream(
            given, config, context=context, stream_mode=modes, subgraphs=True, durability="sync"
        )
        async with aclosing(stream):
            async for namespace, mode, data in stream:
                self._translator.take(namespace, mode, data)
                if mode == "tasks" and "interrupts" in data:
                    for interrupt in data["interrupts"]:
                        self._ask(interrupt, data["id"])
                    self._run.approvals.settle()  # the node may have stored an "always" rule
        self._translator.announced.clear()
        self._run.journal.sweep("waiting" if self._raised else "done", self._translator.visits)
        self._translator.visits.clear()
        for gone in self._questions.keys() - self._raised:
            self._withdraw(self._questions.pop(gone))

    def _question(self, interrupt: Mapping[str, Any], visit: str) -> Question:
        if self._run.program.from_user:
            question = user_graph_question(interrupt, self._translator.role(visit), self._run.session.branch)
        else:
            question = Question([interrupt["value"]], lambda answers: answers[0])
        question.requests = [request | {"visit": visit} for request in question.requests]
        return question

    def _ask(self, interrupt: Mapping[str, Any], visit: str) -> None:
        if interrupt["id"] in self._raised:
            return  # each enclosing graph reports it again
        self._raised.add(interrupt["id"])
        question = self._question(interrupt, visit)
        earlier = self._questions.get(interrupt["id"])
        self._questions[interrupt["id"]] = question
        if earlier and earlier.requests == question.requests:
            return  # it ran again only because another interrupt was answered
        if earlier:
            self._withdraw(earlier)
        for request in question.requests:
            self._run.approvals.ask(request)

    def _withdraw(self, question: Question) -> None:
        for request in question.requests:
            if request["id"] in self._run.approvals.waiting:
                self._run.session.journal.resolve(request["id"], "withdrawn")

    def _take_answered(self, questions: dict[str, Question]) -> dict[str, Any]:
        """The resume value of each question that has all its answers. An answer is used once."""
        approvals, resume = self._run.approvals, {}
        for interrupt, question in list(questions.items()):
            answers = list(filter(None, map(approvals.answer_to, question.requests)))
            if len(answers) == len(question.requests):
                resume[interrupt] = question.resume(answers)
                for request in questions.pop(interrupt).requests:
                    approvals.forget(request)
        return resume

    async def _answered_while_closed(self) -> Command[Any] | None:
        """Spares the node a run whose only point would be to ask again."""
        state = await self._graph.aget_state(address(self._thread))
        resume = self._take_answered({each.id: self._question(asdict(each), "") for each in state.interrupts})
        return Command(resume=resume) if resume else None

    async def _answers(self) -> dict[str, Any]:
        """Waits until at least one interrupt can resume."""
        self._run.withdraw_stale()
        while not (resume := self._take_answered(self._questions)):
            await self._run.wait_for_answer()
        return resume

    async def _enter(self, metadata: dict[str, Any]) -> None:
        if self._over:
            raise asyncio.CancelledError  # a thread outlived its cancelled run
        claimed = await self._translator.claim(metadata["langgraph_checkpoint_ns"].rpartition(":")[2])
        if claimed is None:
            return
        namespace, task = claimed
        siblings = [
            other["name"] for where, other in self._translator.announced.values() if where == namespace
        ]
        this = asyncio.current_task()
        assert this
        self._held.add(this)
        try:
            path = self._translator.base + node_names(namespace)
            self._run.timeline.visit(self._run.saver, self._thread, namespace, path, task, siblings)
            self._translator.started(namespace, task, await self._run.admit(task["id"], path, task["name"]))
        finally:
            self._held.discard(this)
