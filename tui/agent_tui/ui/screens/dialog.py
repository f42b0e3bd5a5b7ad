"""The frame that every dialog has."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from agent_tui.ui.text import one_line


class Dialog[Result](ModalScreen[Result | None]):
    """Escape closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self, title: str, hints: str) -> None:
        super().__init__()
        self.frame = Vertical(classes="frame")
        self.frame.border_title = Content(one_line(title))
        self.frame.border_subtitle = Content(hints)

    def finish(self, result: Result | None) -> None:
        """Keys that were already on their way must not close it twice."""
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.finish(None)

    def hug(self, rows: int) -> None:
        """Makes the frame no taller than `rows` of content need."""
        self.frame.styles.max_height = rows + 2
