"""A pane that lists things, and shows the selected one in detail."""

from collections.abc import Hashable
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.pane import Pane
from agent_tui.ui.render.lines import BLANK, Part, fit, hang, indent, line, shade, wrap
from agent_tui.ui.text import safe
from agent_tui.ui.theme import ACCENT, BOLD, FAINT, MUTED, ON_SELECTED, PLAIN
from agent_tui.ui.widgets.scroller import Scroller
from agent_tui.ui.widgets.viewer import Viewer
lazy from agent_tui.ui.screens.reader import Reader

Parts = list[Part | Text]
SIDE_BY_SIDE = 110  # columns from which the detail stands beside the list
LEAST_DETAIL = 4  # rows, its rule included, below which the detail is left to Enter


def heading(title: str, style: Style = MUTED) -> Part:
    def rule(width: int) -> list[Strip]:
        return [line((f"{title} ", style + BOLD), ("─" * width, FAINT)).crop(0, width)]

    return rule


def marked(mark: str, style: Style, text: str, text_style: Style = PLAIN) -> Part:
    """Outside `text`, hanging from a glyph or a label."""
    return lambda width: hang(line((f"{mark} ", style)), Text(safe(text).strip(), text_style), width)


class Listing(Scroller, can_focus=False):
    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser = browser
        self.cache: dict[tuple[int, int], list[Strip]] = {}

    def count(self) -> int:
        return self.browser.count()

    def rows(self, index: int) -> list[Strip]:
        width = self.text_width
        if (index, width) not in self.cache:
            selected = index == self.browser.cursor
            row = fit(self.browser.row(index, width - 1), width - 1)
            row = Strip.join([line("▌" if selected else " ", style=ACCENT), row])
            self.cache[index, width] = [shade(row, width, ON_SELECTED) if selected else row]
        return self.cache[index, width]

    def on_click(self, event: events.Click) -> None:
        self.browser.select(self.top[0] + event.y)


class Browser(Pane):
    """The selection follows the run until the user moves it."""

    EMPTY: ClassVar[tuple[str, str]]  # what fills the pane, and what to press
    LIST_SHARE: ClassVar[float] = 0.4  # of the height, at most
    DEFAULT_CSS = """
    Browser > Viewer { padding-left: 1; border-top: solid $faint; }
    Browser.-wide { layout: horizontal; }
    Browser.-wide > Viewer { border-top: none; border-left: solid $faint; }
    Browser.-empty > Viewer { border: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Select the row above", show=False),
        Binding("down,j", "move(1)", "Select the row below", show=False),
        Binding("home", "edge(0)", "Select the first row", show=False),
        Binding("end", "edge(1)", "Select the last row", show=False),
        Binding("pageup", "page(-1)", "Scroll the detail up", show=False),
        Binding("pagedown", "page(1)", "Scroll the detail down", show=False),
        Binding("enter", "read", "read"),
        Binding("f", "follow", "Follow the run again", show=False),
    ]

    def __init__(self, engine: EngineClient) -> None:
        super().__init__(engine)
        self.listing = Listing(self)
        self.viewer = Viewer(can_focus=False)
        self.reset()

    def count(self) -> int:
        raise NotImplementedError

    def row(self, index: int, width: int) -> Strip:
        raise NotImplementedError

    def detail(self, index: int) -> Parts:
        raise NotImplementedError

    def subject(self, index: int) -> object:
        """Equal from one draw to the next unless the detail has to be laid out again."""
        raise NotImplementedError

    def summary(self) -> tuple[str, str | Content]:
        """The words beside the title, and the legend."""
        raise NotImplementedError

    def live(self) -> int:
        """The row that the run is at."""
        return self.count() - 1

    def compose(self) -> ComposeResult:
        yield self.listing
        yield self.viewer

    def reset(self) -> None:
        self.cursor, self.following = 0, True
        self._shown: tuple[Hashable, object] | None = None

    def draw(self) -> None:
        count = self.count()
        self.cursor = max(0, self.live() if self.following else min(self.cursor, count - 1))
        status, legend = self.summary()
        self.set_status(status)
        self.border_subtitle = Content(legend) if isinstance(legend, str) else legend
        self._divide(count)
        self.listing.cache.clear()
        if not count:
            self._shown = None
            self.viewer.show_parts([self._invitation])
            return
        self.listing.reveal(self.cursor)
        shown = self.cursor, self.subject(self.cursor)
        if shown != self._shown:
            same_row = self._shown is not None and self._shown[0] == self.cursor
            self.viewer.show_parts(self.detail(self.cursor), keep_place=same_row)
            self._shown = shown

    def _divide(self, count: int) -> None:
        width, height = self.size
        wide = width >= SIDE_BY_SIDE
        rows = min(count, max(3, round(height * self.LIST_SHARE)))
        alone = not wide and height - rows < LEAST_DETAIL
        self.set_class(wide, "-wide", update=wide != self.has_class("-wide"))
        self.set_class(not count, "-empty", update=bool(count) == self.has_class("-empty"))
        self.listing.display = count > 0
        self.viewer.display = not (count and alone)
        self.listing.styles.height = "1fr" if wide or alone else rows

    def _invitation(self, width: int) -> list[Strip]:
        what, how = (
            wrap(Text(text, style), width - 2) for text, style in zip(self.EMPTY, (PLAIN, MUTED), strict=True)
        )
        rows = [indent([row], line(" " * ((width - row.cell_length) // 2)))[0] for row in (*what, *how)]
        return [BLANK] * max(0, (self.size.height - len(rows)) // 2) + rows

    def select(self, index: int) -> None:
        self.cursor, self.following = index, False
        self.draw()

    def action_move(self, by: int) -> None:
        if self.count():
            self.select(self.cursor + by)

    def action_edge(self, end: int) -> None:
        self.action_move(self.count() if end else -self.count())

    def action_page(self, by: int) -> None:
        if self.viewer.display:
            self.viewer.action_page(by)
        else:
            self.action_move(by * self.size.height)

    def action_follow(self) -> None:
        self.following = True
        self.draw()

    def action_read(self) -> None:
        if self.count():
            self.app.push_screen(Reader(self.TITLE, self.detail(self.cursor)))

    def on_resize(self) -> None:
        self.draw()
