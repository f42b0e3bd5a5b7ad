"""Getting text from the user. Await these from a worker."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType

from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.widgets.field import Field


class _Page(Field):
    def submit(self) -> None:
        self.write("\n")


class Ask(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save")]

    def __init__(self, title: str, text: str, *, long: bool = False) -> None:
        super().__init__(title, f"{'^s done' if long else 'enter done'} · esc cancel")
        self.field = _Page(text) if long else Field(text)
        self._original, self._loaded = text, self.field.text
        if not long:
            self.hug(3)
            self.field.move_cursor(self.field.document.end)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.field

    def on_field_submitted(self) -> None:
        self.action_save()

    def action_save(self) -> None:
        # The text box evens out line ends, which is no edit of the user's.
        self.finish(self._original if self.field.text == self._loaded else self.field.text)


async def ask(app: App[Any], title: str, text: str = "") -> str | None:
    """A line or two; None if the user backs out."""
    return await app.push_screen_wait(Ask(title, text))


async def edit(app: App[Any], title: str, text: str, suffix: str = ".md") -> str | None:
    """In the user's own editor if they have named one, or else in place."""
    if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        try:
            return _edit_outside(app, shlex.split(editor), text, suffix)
        except (OSError, ValueError, SuspendNotSupported) as error:
            app.notify(f"Could not use {editor}: {error}", severity="warning")
    return await app.push_screen_wait(Ask(title, text, long=True))


def _edit_outside(app: App[Any], editor: list[str], text: str, suffix: str) -> str | None:
    with tempfile.TemporaryDirectory(prefix="agent-tui-") as folder:
        path = Path(folder, f"edit{suffix}")
        path.write_bytes(text.encode())
        with app.suspend():  # which gives the screen back only if nothing is raised inside it
            try:
                outcome: int | OSError = subprocess.call([*editor, path])
            except OSError as error:
                outcome = error
        if isinstance(outcome, OSError):
            raise outcome
        return None if outcome else path.read_bytes().decode("utf-8-sig")
