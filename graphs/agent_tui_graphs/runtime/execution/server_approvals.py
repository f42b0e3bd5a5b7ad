"""The interrupts of a thread on a server, as approvals, and the answers that have yet to be sent."""

from collections.abc import Callable, Mapping
from typing import Any

from agent_tui_agents.events import Answer
from agent_tui_graphs.runtime.execution.approvals import check_answer
from agent_tui_graphs.runtime.execution.interrupts import Question, check_edit, user_graph_question
from agent_tui_graphs.runtime.storage.journal import Journal


class ServerApprovals:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._questions: dict[str, Question] = {}  # by interrupt ID
        self._shown: dict[str, Any] = {}  # the value of each: an answer covers only that
        self._answers: dict[str, Answer] = {}  # by request ID

    def ask(self, interrupts: Mapping[str, Any], role_of: Callable[[str], str]) -> None:
        """`interrupts` are all that now wait. One that was already shown keeps its answers."""
        for key in list(self._questions):
            if key not in interrupts or interrupts[key]["value"] != self._shown[key]:
                self._withdraw(key)
        for key, interrupt in interrupts.items():
            if key not in self._questions:
                self._questions[key] = user_graph_question(interrupt, role_of(interrupt["visit"]), branch=0)
                self._shown[key] = interrupt["value"]
                for request in self._questions[key].requests:
                    self._journal.emit(request | {"visit": interrupt["visit"]})

    def answer(self, answer: Answer) -> None:
        check_edit(answer, check_answer(answer, self._journal.standing.approvals))
        self._answers[answer["id"]] = answer
        self._journal.resolve(answer["id"], answer["decision"], answer.get("text", ""))

    @property
    def complete(self) -> list[str]:
        """The interrupts that have all their answers."""
        return [
            key
            for key, question in self._questions.items()
            if all(request["id"] in self._answers for request in question.requests)
        ]

    def still_asked(self, interrupts: Mapping[str, Any]) -> bool:
        return all(
            key in interrupts and interrupts[key]["value"] == self._shown[key] for key in self.complete
        )

    def take_complete(self) -> dict[str, Any]:
        """The resume value of each. An answer is used once."""
        resume = {}
        for key in self.complete:
            question = self._questions.pop(key)
            resume[key] = question.resume([self._answers.pop(request["id"]) for request in question.requests])
        return resume

    def withdraw_all(self) -> None:
        for key in list(self._questions):
            self._withdraw(key)

    def _withdraw(self, key: str) -> None:
        for request in self._questions.pop(key).requests:
            self._answers.pop(request["id"], None)
            if request["id"] in self._journal.standing.approvals:
                self._journal.resolve(request["id"], "withdrawn")
