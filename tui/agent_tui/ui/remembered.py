"""What the screen keeps between launches: the theme and the prompt's history.

Neither is worth an error, so a disk that is full or read-only is passed over.
"""

import json
from contextlib import suppress

from agent_tui_agents.settings.folders import data_dir, private

HISTORY_LENGTH = 500
LONGEST_ENTRY = 20_000


def _read(name: str) -> str:
    try:
        return (data_dir() / name).read_text("utf-8", "replace")
    except OSError:
        return ""


def _write(name: str, text: str, mode: str) -> None:
    with suppress(OSError), (private(data_dir()) / name).open(mode, encoding="utf-8") as file:
        file.write(text)


def load_theme() -> str:
    return "light" if _read("theme").strip() == "light" else "dark"


def save_theme(name: str) -> None:
    _write("theme", name, "w")


class History:
    """Earlier prompts, walked through with the arrow keys."""

    def __init__(self) -> None:
        self._walk: list[str] = []  # ends with the draft that the walk began from
        self._place = 0

    def add(self, text: str) -> None:
        self._walk = []
        if len(text) <= LONGEST_ENTRY:
            _write("history.jsonl", json.dumps(text) + "\n", "a")

    def step(self, draft: str, by: int) -> str | None:
        if not self._walk or self._place == len(self._walk) - 1:
            self._walk = [*self._load(), draft]
            self._place = len(self._walk) - 1
        if not 0 <= self._place + by < len(self._walk):
            return None
        self._walk[self._place] = draft
        self._place += by
        return self._walk[self._place]

    def _load(self) -> list[str]:
        lines = _read("history.jsonl").splitlines()
        if len(lines) > 2 * HISTORY_LENGTH:
            _write("history.jsonl", "\n".join(lines[-HISTORY_LENGTH:]) + "\n", "w")
        newest_first = []
        for line in reversed(lines[-HISTORY_LENGTH:]):
            with suppress(ValueError):
                newest_first.append(str(json.loads(line)))
        return list(dict.fromkeys(newest_first))[::-1]
