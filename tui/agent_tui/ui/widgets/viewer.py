"""Shows text, code, Markdown or a diff of any length."""

from collections.abc import Iterable, Sequence
from functools import partial

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import Part, wrap
from agent_tui.ui.widgets.scroller import Scroller


class Viewer(Scroller):
    def __init__(self, *, id: str | None = None, can_focus: bool = True) -> None:
        super().__init__(id=id)
        self.can_focus = can_focus
        self._parts: Sequence[Part] = ()
        self._rows: dict[int, list[Strip]] = {}
        self._width = 0

    def show(self, text: str, language: str = "text") -> None:
        """Takes outside text as it is."""
        self.show_parts(document(text, language))

    def show_parts(self, parts: Iterable[Part | Text], *, keep_place: bool = False) -> None:
        """A `Text`, which the caller has made safe, is wrapped. Mix in `document(...)` freely."""
        self._parts = [partial(wrap, part) if isinstance(part, Text) else part for part in parts]
        self._rows.clear()
        self.jump(self.top if keep_place else (0, 0))

    def count(self) -> int:
        return len(self._parts)

    def rows(self, index: int) -> list[Strip]:
        if self._width != self.text_width:
            self._width, self._rows = self.text_width, {}
        if index not in self._rows:
            self._rows[index] = self._parts[index](self._width)
        return self._rows[index]
