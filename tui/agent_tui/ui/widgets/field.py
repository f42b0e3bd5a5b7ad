"""A text box in which Enter submits."""

from rich.text import Text
from textual import events
from textual.binding import BindingsMap
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from agent_tui.ui.text import masked

NEW_LINE = ("shift+enter", "alt+enter", "ctrl+j")
_EDITING_KEYS = BindingsMap(TextArea.BINDINGS).key_to_bindings


class Field(TextArea):
    class Submitted(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    def __init__(self, text: str = "", *, placeholder: str = "", id: str | None = None) -> None:
        super().__init__(text, placeholder=Content(placeholder), id=id, highlight_cursor_line=False)
        self.cursor_blink = False
        self.match_cursor_bracket = False

    def get_line(self, line_index: int) -> Text:
        row = super().get_line(line_index)
        row.plain = masked(self.document[line_index])
        return row

    def fill(self, text: str) -> None:
        """Replaces the text, in a way that can be undone."""
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def write(self, text: str) -> None:
        self.move_cursor(self.replace(text, *self.selection).end_location)

    def submit(self) -> None:
        self.post_message(self.Submitted(self.text))

    def handle(self, key: str) -> bool:
        """True if the key has been dealt with."""
        if key == "enter":
            self.submit()
        elif key in NEW_LINE:
            self.write("\n")
        return key in ("enter", *NEW_LINE)

    async def on_key(self, event: events.Key) -> None:
        if not self.handle(event.key):
            # Left to bubble, a Backspace would be overtaken by the letters typed just after it.
            bindings = _EDITING_KEYS.get(event.key)
            if not (bindings and await self.app.run_action(bindings[0].action, self)):
                return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.write(event.text.replace("\r\n", "\n").replace("\r", "\n"))
