"""The moments that a session can be taken back to, and the state at each."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.errors import UsageError
from agent_tui_agents.harness import Harness
from agent_tui_agents.records import Changes
from agent_tui_graphs.protocol.queries import CheckpointInfo
from agent_tui_graphs.runtime.storage.log import Record
from agent_tui_graphs.runtime.storage.saver import Saver
from agent_tui_graphs.runtime.storage.session import Session


class Mark(TypedDict):
    """Written once all before it is in the log, so that cutting the log there leaves a whole session."""

    label: str
    time: float
    seq: int
    position: int  # in the history of the workspace's files
    thread: NotRequired[str]
    namespace: str
    path: list[str]
    next: list[str]


class Timeline:
    def __init__(self, session: Session, harness: Harness) -> None:
        self._session, self._harness = session, harness

    def mark(self, label: str, key: str = "", **where: Any) -> None:
        journal = self._session.journal
        journal.flush()
        mark = {
            "label": label,
            "time": time.time(),
            "seq": journal.seq,
            "namespace": "",
            "path": [],
            "next": [],
        }
        self._session.log.add(("mark", key, mark | where | {"position": self._harness.history.position()}))

    def visit(
        self,
        saver: Saver,
        thread: str,
        namespace: tuple[str, ...],
        path: list[str],
        task: Mapping[str, Any],
        siblings: list[str],
    ) -> None:
        """Notes which checkpoint a node starts from, and marks it if the node is the first to."""
        log, where = self._session.log, "|".join(namespace)
        checkpoint = saver.head(thread, where)
        noted = {"thread": thread, "namespace": where, "checkpoint": checkpoint}
        if "__pregel_push" in task["triggers"]:  # its input was sent to it, and is not the state
            noted["input"] = saver.plain_or_text(task["input"])
        log.add(("visit", task["id"], noted))
        in_background = "/" in thread  # a subagent's thread cannot be picked up by itself
        if checkpoint and not in_background and log.last("mark", checkpoint, log.view) is None:
            names = list(dict.fromkeys([task["name"], *siblings]))
            label = " › ".join([*path, ", ".join(names)])
            self.mark(label, checkpoint, thread=thread, namespace=where, path=path, next=names)

    def checkpoints(self) -> list[CheckpointInfo]:
        if not self._session.info:
            return []
        log = self._session.log
        found: list[CheckpointInfo] = []
        newest: dict[int, str] = {}
        for record in log.records("mark", None, None):
            mark: Mark = log.value(record)
            if record.branch and record.branch not in newest:
                newest[record.branch] = str(list(log.view_at(record.branch, 0).values())[1])
            found.append(
                {
                    "id": str(record.tick),
                    "parent": newest.get(record.branch),
                    "path": mark["path"],
                    "next": mark["next"],
                    "label": mark["label"],
                    "time": mark["time"],
                    "branch": record.branch,
                    "current": record.tick <= log.view.get(record.branch, 0),
                }
            )
            newest[record.branch] = str(record.tick)
        return found

    def find(self, checkpoint: str) -> tuple[Record, Mark]:
        if self._session.info:
            for record in self._session.log.records("mark", None, None):
                if str(record.tick) == checkpoint.strip():
                    return record, self._session.log.value(record)
        raise UsageError(f"This session has no checkpoint {checkpoint!r}.")

    def graph_at(self, checkpoint: str) -> str | None:
        """The graph whose run reached a checkpoint."""
        record, log = self.find(checkpoint)[0], self._session.log
        turn = log.last("note", "turn", log.view_at(record.branch, record.tick))
        return turn["graph"] if turn else None

    async def preview(self, checkpoint: str) -> Changes:
        return await asyncio.to_thread(self._harness.history.changes, self.find(checkpoint)[1]["position"])

    async def rewind(self, checkpoint: str) -> Changes:
        """Files go first: if the process dies between the two, the same rewind finishes the job."""
        record, mark = self.find(checkpoint)
        log, journal = self._session.log, self._session.journal
        journal.flush()
        just_rewound = (log.last("event", "", log.view) or {}).get("type") == "rewound"
        if log.last("mark", None, log.view)["seq"] != journal.seq and not just_rewound:
            self.mark("Where this branch was left")
        changes = await asyncio.to_thread(self._harness.history.restore, mark["position"])
        log.fork(record)
        self._session.replay(log)
        if self._session.turn:
            self._session.turn["answers"].clear()
            self._session.save_turn()
        journal.sweep("cancelled")
        self._session.withdraw_approvals()
        said = f"Rewound to {mark['label']}"
        journal.emit(
            {"type": "rewound", "checkpoint": str(record.tick), "to_seq": mark["seq"], "message": said}
        )
        return changes
