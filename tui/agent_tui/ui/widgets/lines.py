"""A few lines that are drawn by hand."""

from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.render.lines import BLANK, fit
from agent_tui.ui.theme import PLAIN


class Lines(Widget):
    """Unlike a `Static`, it changes without a relayout, and not at all if its lines are the same."""

    ALLOW_SELECT = False
    lines: tuple[Strip, ...] = ()

    def show(self, *lines: Strip) -> None:
        if lines != self.lines:
            self.lines = lines
            self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        row = fit(self.lines[y] if y < len(self.lines) else BLANK, width)
        return row.adjust_cell_length(width, PLAIN).apply_style(self.rich_style)
