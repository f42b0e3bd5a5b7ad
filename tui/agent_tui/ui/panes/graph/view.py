"""The window onto a diagram: centred when it fits, scrolled when it does not."""

from textual.strip import Strip

from agent_tui.ui.panes.graph.painting import Picture
from agent_tui.ui.panes.graph.shapes import Box, Cell, Diagram
from agent_tui.ui.render.lines import BLANK, line
from agent_tui.ui.widgets.scroller import Scroller

MARGIN = 3  # cells kept in view around the box that is followed, so that its edges show


class DiagramView(Scroller, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._picture: Picture | None = None
        self._left = self._above = self._height = 0
        self._lines: dict[int, Strip] = {}

    def show(self, picture: Picture, diagram: Diagram, keep: Box | None) -> None:
        """Scrolls no further than brings `keep` into view."""
        width, height = self.size
        self._picture, self._height, self._lines = picture, diagram.height, {}
        self._above = max(0, (height - diagram.height) // 2)
        top = self.top[0]
        if keep:
            self._left = _scrolled(self._left, width, keep.x, keep.width)
            top = _scrolled(top, height, keep.y, keep.height)
        spare = width - diagram.width
        self._left = -(spare // 2) if spare >= 0 else max(0, min(self._left, 1 - spare))
        self.jump((max(0, top), 0))

    def cell_at(self, x: int, y: int) -> Cell:
        return x + self._left, y + self.top[0] - self._above

    def count(self) -> int:
        return self._above + self._height

    def rows(self, index: int) -> list[Strip]:
        if self._picture is None or index < self._above:
            return [BLANK]
        if index not in self._lines:
            row = self._picture.line(index - self._above)
            shifted = row.crop(self._left) if self._left >= 0 else Strip.join([line(" " * -self._left), row])
            self._lines[index] = shifted
        return [self._lines[index]]


def _scrolled(offset: int, room: int, start: int, size: int) -> int:
    margin = max(0, min(MARGIN, (room - size) // 2))
    return min(max(offset, start + size + margin - room), start - margin)
