"""A scrolling view that lays out only what is on screen."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.render.lines import BLANK, line
from agent_tui.ui.theme import FAINT, PLAIN

Position = tuple[int, int]  # an item, and a row within it
_THUMB = line("▐", style=FAINT)


class Scroller(Widget, can_focus=True):
    """Its place is an item and a row, so no total height is needed and new text causes no relayout.

    The last column holds the scroll bar.
    """

    ALLOW_SELECT = False
    DEFAULT_CSS = "Scroller { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Scroll up", show=False),
        Binding("down,j", "move(1)", "Scroll down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("home", "start", "Go to the start", show=False),
        Binding("end", "end", "Go to the end", show=False),
    ]

    top: Position = (0, 0)
    follows = False  # once at the end, it stays there as items arrive
    at_end = False
    _look = (-1, PLAIN)
    _painted: dict[tuple[int, int, bool], tuple[Strip, Strip, Strip]]
    _shown: tuple[tuple[Strip, Strip, bool], ...] = ()  # each line's margin, text and scroll bar

    def count(self) -> int:
        raise NotImplementedError

    def rows(self, index: int) -> list[Strip]:
        """The item's rows at `text_width`. Called often, so subclasses cache them."""
        raise NotImplementedError

    def margin(self, index: int, row: Strip) -> Strip:
        """What stands before one of the item's rows."""
        return BLANK

    @property
    def text_width(self) -> int:
        return max(self.size.width - 1, 8)

    def moved(self, position: Position, by: int) -> Position:
        index, row = min(position, (self.count(), 0))  # items may have gone while the view was hidden
        row += by
        while row < 0 and index > 0:
            index -= 1
            row += len(self.rows(index))
        while index < self.count() and row >= len(self.rows(index)):
            row -= len(self.rows(index))
            index += 1
        return index, max(row, 0)

    def redraw(self) -> None:
        """Repaints the lines that changed."""
        width, height = self.size
        if not height:
            return
        end = (self.count(), 0)
        if not (self.follows and self.at_end):
            self.top = self.moved(self.top, 0)
            self.at_end = self.moved(self.top, height) >= end
        if self.at_end:
            self.top = self.moved(end, -height)
        index, rows = self.top[0], list[tuple[Strip, Strip]]()
        while index < end[0] and len(rows) < height:
            start = self.top[1] if index == self.top[0] else 0
            visible = self.rows(index)[start : start + height - len(rows)]
            rows += [(self.margin(index, row), row) for row in visible]
            index += 1
        rows += [(BLANK, BLANK)] * (height - len(rows))
        thumb = self._thumb(index, height)
        before, self._shown = self._shown, tuple((*row, y in thumb) for y, row in enumerate(rows))
        changed = [y for y in range(height) if before[y : y + 1] != self._shown[y : y + 1]]
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def _thumb(self, past_last: int, height: int) -> range:
        """Estimated from the items in view, since the others have no height yet."""
        if self.at_end and self.top == (0, 0):
            return range(0)
        first, row = self.top
        average = sum(len(self.rows(index)) for index in range(first, past_last)) / (past_last - first)
        total = max(average * self.count(), height + 1)
        size = max(1, int(height * height / total))
        start = min(int((first * average + row) / total * height), height - size)
        return range(height - size, height) if self.at_end else range(start, start + size)

    def render_lines(self, crop: Region) -> list[Strip]:
        look = (self.size.width, self.rich_style)  # too slow to work out for each line
        if look != self._look or len(self._painted) > 4 * len(self._shown):
            self._look, self._painted = look, {}
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """A line that has only scrolled is not put together again."""
        margin, row, thumb = self._shown[y] if y < len(self._shown) else (BLANK, BLANK, False)
        key = (id(margin), id(row), thumb)
        if key not in self._painted:
            width, style = self._look
            text = Strip.join([margin, row]).adjust_cell_length(width - thumb, PLAIN)
            painted = Strip.join([text, _THUMB if thumb else BLANK]).apply_style(style)
            self._painted[key] = (painted, margin, row)  # held, so that their IDs are not reused
        return self._painted[key][0]

    def reveal(self, index: int) -> None:
        """Scrolls as little as shows the item, or its start if it is too tall."""
        lowest = self.moved((index + 1, 0), -self.size.height)
        self.jump(min(max(self.top, lowest), (index, 0)))

    def jump(self, position: Position) -> None:
        self.top, self.at_end = position, False
        self.redraw()

    def action_move(self, by: int) -> None:
        self.jump(self.moved(self.top, by))

    def action_page(self, by: int) -> None:
        self.jump(self.moved(self.top, by * max(self.size.height - 1, 1)))

    def action_start(self) -> None:
        self.jump((0, 0))

    def action_end(self) -> None:
        self.jump((self.count(), 0))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.jump(self.moved(self.top, -3))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.jump(self.moved(self.top, 3))
