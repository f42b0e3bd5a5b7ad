"""The approvals that wait in a session, and the answers to them."""

import asyncio
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_agents.events import Answer, ApprovalRequested
from agent_tui_agents.harness import Harness
from agent_tui_graphs.runtime.storage.blobs import encode
from agent_tui_graphs.runtime.storage.session import Session


def _key(request: Mapping[str, Any]) -> str:
    """An answer covers what was shown, and not whatever else may come under the same ID."""
    shown = [request["id"], request["kind"], request["preview"]]
    return blake2b(encode(shown), digest_size=12).hexdigest()


def check_answer(answer: Answer, waiting: Mapping[str, ApprovalRequested]) -> ApprovalRequested:
    """Returns the request that it answers."""
    request = waiting.get(answer["id"])
    if request is None:
        raise UsageError(f"No approval with the ID {answer['id']!r} is waiting. It may have been answered.")
    if answer["decision"] not in request["choices"]:
        choices = ", ".join(request["choices"])
        raise UsageError(f"{answer['decision']!r} does not answer this approval. Choose from: {choices}.")
    if answer["decision"] == "edit" and "text" not in answer:
        raise UsageError("An edit needs the edited text.")
    return request


class Approvals:
    def __init__(self, session: Session, harness: Harness) -> None:
        self._session, self._harness = session, harness
        self.changed = asyncio.Event()
        self.gated = True  # false for a user's graph, to which modes and rules do not apply

    @property
    def waiting(self) -> dict[str, ApprovalRequested]:
        return self._session.journal.standing.approvals

    @property
    def _answers(self) -> dict[str, Answer]:
        assert self._session.turn
        return self._session.turn["answers"]

    def answer_to(self, request: ApprovalRequested) -> Answer | None:
        return self._answers.get(_key(request))

    def forget(self, request: ApprovalRequested) -> None:
        self._answers.pop(_key(request), None)

    def forget_all(self) -> None:
        self._answers.clear()

    def ask(self, request: ApprovalRequested) -> None:
        if self.answer_to(request):
            return  # answered just before a crash or a restart
        answer = self._settled(request)
        if answer is None:
            self._session.journal.emit(request)
        else:
            self._record(request, answer)

    def answer(self, answer: Answer) -> None:
        request = check_answer(answer, self.waiting)
        if answer["decision"] == "edit" and not self.gated:
            from agent_tui_graphs.runtime.execution.interrupts import check_edit

            check_edit(answer, request)
        self._record(request, answer)

    def settle(self) -> bool:
        """Answers all that the mode and the rules now decide, and says whether there were any."""
        settled = [(request, self._settled(request)) for request in self.waiting.values()]
        for request, answer in settled:
            if answer:
                self._record(request, answer)
        return any(answer for _, answer in settled)

    def _settled(self, request: ApprovalRequested) -> Answer | None:
        if not self.gated:
            return None
        from agent_tui_agents.gate.policy import settled

        return settled(request, self._harness)

    def _record(self, request: ApprovalRequested, answer: Answer) -> None:
        self._answers[_key(request)] = answer
        with self._session.journal.together():
            self._session.save_turn()
            if request["id"] in self.waiting:
                self._session.journal.resolve(request["id"], answer["decision"], answer.get("text", ""))
        self.changed.set()
