"""One open session: its folder, lock, log and events, and the turn that it is on."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.events import Answer
from agent_tui_agents.settings.folders import private
from agent_tui_agents.state import Entry
from agent_tui_graphs.protocol.events import Status
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.journal import Journal
from agent_tui_graphs.runtime.storage.log import Log, StorageError

SubagentStatus = Literal["running", "done", "failed", "cancelled"]
INTERRUPTED = "The run was interrupted. Continue to pick it up where it stopped."
BEYOND_CONTINUING = "The last run cannot be picked up safely. Send a message to go on."


class Turn(TypedDict):
    """All that is needed to pick up the run that one message began."""

    graph: str
    request: dict[str, Any]  # the `send` or `chore` command
    base: str | None  # the checkpoint before the turn: while it is the newest, the input has yet to go in
    steering: dict[str, list[Entry]]  # by subagent; the main graph's is under ""
    wishes: list[tuple[Literal["prune", "explore"], str]]
    subagents: dict[str, dict[str, Any]]  # the state that each background subagent began with
    answers: dict[str, Answer]  # given, but perhaps not yet acted on
    finished: NotRequired[bool]


class Session:
    """Nothing reaches the disk until `store` is called."""

    def __init__(self, stored: SessionInfo | None = None) -> None:
        self.id = stored["id"] if stored else secrets.token_hex(6)
        self.info = stored
        self.journal = Journal(self.id)
        self.turn: Turn | None = None
        self.tasks: dict[str, asyncio.Task[None]] = {}  # background subagents
        self.start_subagent: Callable[[str, Any, Mapping[str, Any]], asyncio.Task[None]] | None = None
        self._lock: IO[bytes] | None = None
        if stored:
            self._lock = sessions.lock(self.id)
            try:
                self.replay(sessions.open_log(self.id))
                self._report_damage(stored)
                self._recover()
            except BaseException:
                self.close()
                raise

    @property
    def log(self) -> Log:
        assert self.journal.log, "the session has had no message"
        return self.journal.log

    @property
    def unfinished(self) -> bool:
        return self.turn is not None and not self.turn.get("finished")

    def replay(self, log: Log) -> None:
        self.journal.replay(log)
        self.turn = log.last("note", "turn", log.view)

    def _report_damage(self, info: SessionInfo) -> None:
        if info["status"] == "damaged":
            # The record of a command that ran may be lost, and continuing would run it again.
            self.journal.sweep("cancelled")
            self.withdraw_approvals()
            if self.turn:
                self.turn["finished"] = True
                self.save_turn()
            self.journal.emit({"type": "session_finished", "status": "failed", "summary": BEYOND_CONTINUING})
            info["status"] = "failed"
        if damage := info.pop("damage", ""):
            self.journal.emit({"type": "notice", "level": "warning", "message": damage})
            self.describe()

    def _recover(self) -> None:
        if self.journal.standing.running:
            self.journal.sweep("cancelled")
            status: Status = "waiting" if self.journal.standing.approvals else "failed"
            self.journal.emit({"type": "session_finished", "status": status, "summary": INTERRUPTED})
            self.describe(status="waiting" if status == "waiting" else "interrupted", summary=INTERRUPTED)
        elif self.info and self.info["status"] in ("running", "interrupted"):
            self.describe(status="interrupted")  # or it would be listed as running while it is open

    def store(self, title: str, workspace: Path, graph: str) -> None:
        if self.info:
            if not self.info["workspace"]:
                self.describe(workspace=str(workspace))
            return
        now = time.time()
        info: SessionInfo = {
            "id": self.id,
            "title": sessions.title_from(title) or graph,
            "workspace": str(workspace),
            "graph": graph,
            "model": "",
            "status": "running",
            "attempt": 0,
            "summary": "",
            "created": now,
            "updated": now,
        }
        try:
            for folder in (self.folder.parent, self.folder):
                private(folder)
            self._lock = self._lock or sessions.lock(self.id)
            self.journal.log = self.journal.log or sessions.open_log(self.id)
            self.journal.log.add(("note", "info", info))  # to rebuild the listing from
            sessions.write_info(info)
        except OSError as error:
            raise StorageError(f"The session cannot be saved in {self.folder}: {error.strerror}.") from error
        self.info = info

    def describe(self, **changes: Any) -> None:
        """Updates the listing, which is only a convenience: a full disk must not fail a run here."""
        if self.info:
            changed: Any = {"attempt": self.journal.standing.attempt, "updated": time.time(), **changes}
            self.info.update(changed)
            self.info["summary"] = self.info["summary"][: sessions.SUMMARY_LENGTH]
            with suppress(OSError):
                sessions.write_info(self.info)

    def save_turn(self) -> None:
        self.journal.keep("note", "turn", self.turn)

    def withdraw_approvals(self) -> None:
        for approval in list(self.journal.standing.approvals):
            self.journal.resolve(approval, "withdrawn")

    def close(self) -> None:
        if self.journal.log:
            with suppress(StorageError):
                self.journal.flush()
            self.journal.log.close()
            self.journal.log = None
        if self._lock:
            self._lock.close()

    # The rest is what `harness.Session` promises to the agents.

    @property
    def folder(self) -> Path:
        return sessions.folder(self.id)

    @property
    def branch(self) -> int:
        return self.log.branch if self.info else 0

    def load(self, key: str) -> Any:
        return self.log.last("saved", key, None) if self.info else None

    def save(self, key: str, value: Any) -> None:
        self.log.add_durably(("saved", key, value))

    def record_call(self, visit: str, call: Mapping[str, Any]) -> None:
        self.log.add(("call", visit, dict(call)))

    def steering(self, subagent: str = "") -> list[Entry]:
        return list(self.turn["steering"].get(subagent, [])) if self.turn else []

    def tree_wishes(self) -> list[tuple[Literal["prune", "explore"], str]]:
        return [(wish, thought) for wish, thought in self.turn["wishes"]] if self.turn else []

    def launch(self, subagent: str, graph: Any, state: Mapping[str, Any]) -> None:
        assert self.turn and self.start_subagent, "subagents start from a running node"
        if subagent not in self.tasks:
            self.turn["subagents"][subagent] = dict(state)
            self.save_turn()
            self.note_subagent(subagent, "running", "")
            self.tasks[subagent] = self.start_subagent(subagent, graph, state)

    def note_subagent(self, subagent: str, status: SubagentStatus, answer: str) -> None:
        self.log.add(("note", "subagents", self._noted() | {subagent: (status, answer)}))

    def _noted(self) -> dict[str, tuple[SubagentStatus, str]]:
        return (self.log.last("note", "subagents", self.log.view) if self.info else None) or {}

    def cut_short(self) -> dict[str, dict[str, Any]]:
        """This turn's subagents that were still running when its last run ended, with their first states."""
        running = {name for name, (status, _) in self._noted().items() if status == "running"}
        return (
            {name: state for name, state in self.turn["subagents"].items() if name in running}
            if self.turn
            else {}
        )

    def subagents(self) -> dict[str, tuple[SubagentStatus, str]]:
        lost: tuple[SubagentStatus, str] = ("failed", "It was interrupted. Start it again.")
        return {
            name: lost if status == "running" and name not in self.tasks else (status, answer)
            for name, (status, answer) in self._noted().items()
        }

    async def wait(self, subagent: str) -> None:
        if subagent in self.tasks:
            await asyncio.wait([self.tasks[subagent]])

    def tell(self, subagent: str, text: str) -> None:
        assert self.turn
        said: Entry = {"id": secrets.token_hex(6), "role": "user", "text": text}
        self.turn["steering"].setdefault(subagent, []).append(said)
        self.save_turn()

    def cancel(self, subagent: str) -> None:
        if subagent in self.tasks and self.tasks[subagent].cancel():
            self.note_subagent(subagent, "cancelled", "")
