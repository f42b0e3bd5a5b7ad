"""What every side pane is built on."""

from typing import ClassVar

from textual.message import Message
from textual.widget import Widget

from agent_tui.ui.engine_client import EngineClient
from agent_tui_graphs.protocol.events import Event


class Pane(Widget, can_focus=True):
    """Folds events into its own state, and draws that state only while it can be seen.

    The layout gives it a border and a title; `border_subtitle` is the pane's own, for a legend.
    Its `BINDINGS` are listed in the help, and those with `show=True` in the status line.
    """

    TITLE: ClassVar[str]
    FRONT: ClassVar[frozenset[str]] = frozenset()  # the event types that bring it to the front

    class StatusChanged(Message):
        """The title needs drawing again."""

    def __init__(self, engine: EngineClient) -> None:
        super().__init__(id=self.TITLE.lower())
        self.engine = engine
        self.status = ""
        self.stale = True

    def apply(self, event: Event) -> bool:
        """Folds one event, cheaply and without drawing. True if the pane now looks different."""
        raise NotImplementedError

    def reset(self) -> None:
        """Forgets every event, because another session or branch is about to be replayed."""
        raise NotImplementedError

    def draw(self) -> None:
        """Brings the screen up to date: once after a batch of events, a reset or new settings."""
        raise NotImplementedError

    def flush(self) -> None:
        if self.stale and self.display and self.is_mounted:
            self.stale = False
            self.draw()

    def set_status(self, status: str) -> None:
        """A few words beside the title, such as "step 5 of 12"."""
        if status != self.status:
            self.status = status
            self.post_message(self.StatusChanged())

    def on_show(self) -> None:
        self.flush()
