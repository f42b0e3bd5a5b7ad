"""What is kept for the agents outside the app: a folder for each turn, with the gate's tickets in it.

Checkpoints alone cannot give "at most once". Whoever resumes a turn finds what it had started here.
"""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from agent_tui_agents.backends.disk import transaction, write_atomically
from agent_tui_agents.errors import ToolError, UsageError
from agent_tui_agents.gate.gate import REPEATABLE
from agent_tui_agents.settings.folders import data_dir, private
from agent_tui_agents.state import Entry

SCHEMA = "CREATE TABLE IF NOT EXISTS saved (key TEXT PRIMARY KEY, value TEXT, workspace TEXT);"
NO_BACKGROUND = "Nothing can run in the background here. Call task again without background."


def place(*identity: str) -> Path:
    """Named by a hash, since a caller chooses the IDs."""
    private(data_dir())
    return private(data_dir() / "turns") / sha256(json.dumps(identity).encode()).hexdigest()[:32]


class Turn:
    """A `harness.Session` that lasts from one message to its answer.

    `run` is a file that stands for the server's run. It names the turn that acted for that run.
    """

    branch = 0  # a fork is another turn

    def __init__(self, folder: Path, workspace: Path, run: Path | None = None) -> None:
        self.folder, self._workspace, self._run = folder, workspace, run
        self._file = folder / "saved.db"
        self._saved: dict[str, str] = {}
        if self._file.exists():
            with transaction(self._file, SCHEMA) as database:
                rows = database.execute("SELECT key, value, workspace FROM saved").fetchall()
            if rows and (began_in := rows[0][2]) != str(workspace):
                raise UsageError(
                    f"This turn began in the workspace {began_in}. Resume it there, or send a new message."
                )
            self._saved = {key: value for key, value, _ in rows}

    def load(self, key: str) -> Any:
        return json.loads(self._saved.get(key, "null"))

    def save(self, key: str, value: Any) -> None:
        if self._run and _has_started(key, value):
            write_atomically(self._run, self.folder.name.encode(), 0o600)
        text = json.dumps(value)
        with transaction(self._file, SCHEMA) as database:
            database.execute("REPLACE INTO saved VALUES (?, ?, ?)", (key, text, str(self._workspace)))
        self._saved[key] = text

    def started(self) -> list[str]:
        """The title of each action with a side effect that this turn began."""
        saved = {key: self.load(key) for key in self._saved}
        return [value["action"]["title"] for key, value in saved.items() if _has_started(key, value)]

    def started_by_lost_try(self) -> list[str]:
        """What the same run did before a server started it again from the top, in place of resuming it.

        That happens to a run that named a checkpoint, or had saved none, when its worker died.
        """
        if self._run and self._run.exists() and (acted := self._run.read_text()) != self.folder.name:
            self.save("lost try", Turn(self.folder.with_name(acted), self._workspace).started())
        return list(self.load("lost try") or [])

    # Steering, the inspector and background subagents need the app's engine.

    def record_call(self, visit: str, call: Mapping[str, Any]) -> None:
        pass

    def steering(self, subagent: str = "") -> list[Entry]:
        return []

    def tree_wishes(self) -> list[tuple[Literal["prune", "explore"], str]]:
        return []

    def subagents(self) -> dict[str, tuple[Literal["running", "done", "failed", "cancelled"], str]]:
        return {}

    def launch(self, subagent: str, graph: Any, state: Mapping[str, Any]) -> None:
        raise ToolError(NO_BACKGROUND)

    async def wait(self, subagent: str) -> None:
        raise ToolError(NO_BACKGROUND)

    def tell(self, subagent: str, text: str) -> None:
        raise ToolError(NO_BACKGROUND)

    def cancel(self, subagent: str) -> None:
        raise ToolError(NO_BACKGROUND)


def _has_started(key: str, value: Any) -> bool:
    return key.startswith("ticket:") and value["starts"] > 0 and value["action"]["effect"] not in REPEATABLE
