"""A page to read, and perhaps to agree to."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult

from agent_tui.ui.render.lines import Part
from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.widgets.viewer import Viewer


class Reader(Dialog[str]):
    """Closes with the key of one of the `choices`, or None."""

    def __init__(
        self,
        title: str,
        parts: Sequence[Part | Text],
        *,
        copy: str = "",
        choices: Mapping[str, str] | None = None,
    ) -> None:
        self._choices = choices or {}
        hints = [f"{key} {label}" for key, label in self._choices.items()]
        hints += ["c copy"] * bool(copy) + ["↑↓ scroll", "esc close"]
        super().__init__(title, " · ".join(hints))
        self.viewer, self._copy = Viewer(), copy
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
        elif key in ("n", "q", *self._choices):
            self.finish(key if key in self._choices else None)


async def confirm(app: App[Any], title: str, parts: Sequence[Part | Text], verb: str) -> bool:
    return bool(await app.push_screen_wait(Reader(title, parts, choices={"y": verb})))
