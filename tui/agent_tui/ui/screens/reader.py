"""A page to read, and perhaps to agree to."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult

from agent_tui.ui.render.lines import Part
from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.widgets.viewer import Viewer


class Reader(Dialog[bool]):
    def __init__(self, title: str, parts: Sequence[Part | Text], *, copy: str = "", verb: str = "") -> None:
        hints = [f"y {verb}"] * bool(verb) + ["c copy"] * bool(copy) + ["↑↓ scroll", "esc close"]
        super().__init__(title, " · ".join(hints))
        self.viewer, self._copy, self._verb = Viewer(), copy, verb
        self.viewer.show_parts(parts)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.viewer

    def on_resize(self) -> None:
        self.call_after_refresh(self._shrink)

    def _shrink(self) -> None:
        items = range(min(self.viewer.count(), self.size.height))
        self.hug(max(sum(len(self.viewer.rows(index)) for index in items), 1))

    def on_key(self, event: events.Key) -> None:
        key = event.key.lower()
        if key == "c" and self._copy:
            self.app.copy_to_clipboard(self._copy)
        elif key in ("n", "q") or (key == "y" and self._verb):
            self.finish(key == "y")


async def confirm(app: App[Any], title: str, parts: Sequence[Part | Text], verb: str) -> bool:
    return bool(await app.push_screen_wait(Reader(title, parts, verb=verb)))
