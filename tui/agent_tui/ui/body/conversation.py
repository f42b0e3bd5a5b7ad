"""The conversation: one widget, however long it grows."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.strip import Strip

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.render.blocks import BlockPainter
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import BLANK, line
from agent_tui.ui.render.welcome import welcome
from agent_tui.ui.state.transcript import Block, Transcript
from agent_tui.ui.theme import ACCENT
from agent_tui.ui.widgets.scroller import Scroller
lazy from agent_tui.ui.screens.reader import Reader

PAINTERS_KEPT = 300
_MARGIN, _CURSOR = line(" "), line("▎", style=ACCENT)


class Conversation(Scroller):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "select(-1)", "Previous block", show=False),
        Binding("down,j", "select(1)", "Next block", show=False),
        Binding("enter,space", "fold", "Fold"),
        Binding("c", "copy", "Copy"),
        Binding("o", "read", "Open"),
    ]
    follows = at_end = True

    def __init__(self, engine: EngineClient) -> None:
        super().__init__(id="conversation")
        self.engine = engine
        self.transcript = Transcript()
        self.cursor: int | None = None
        self._painters: dict[Block, BlockPainter] = {}

    def reset(self) -> None:
        self.transcript, self.cursor, self.at_end = Transcript(), None, True
        self._painters.clear()

    @property
    def selected(self) -> Block | None:
        return None if self.cursor is None else self.transcript.blocks[self.cursor]

    @property
    def text_width(self) -> int:
        return super().text_width - _MARGIN.cell_length

    def count(self) -> int:
        return len(self.transcript.blocks) or 1

    def rows(self, index: int) -> list[Strip]:
        blocks, width = self.transcript.blocks, self.text_width
        if not blocks:
            return welcome(self.engine.ready, width)
        block = blocks[index]
        painter = self._painters.pop(block, None)
        if painter is None or painter.width != width:
            painter = BlockPainter(block, width)
        self._painters[block] = painter
        if len(self._painters) > PAINTERS_KEPT:
            del self._painters[next(iter(self._painters))]
        before = self._neighbour(index, -1)
        return painter.rows(None if before is None else blocks[before])

    def margin(self, index: int, row: Strip) -> Strip:
        return _CURSOR if index == self.cursor and row is not BLANK else _MARGIN

    def redraw(self) -> None:
        super().redraw()
        hint = None if self.at_end else "↓ more below"
        if hint != self.border_subtitle:
            self.border_subtitle = hint

    def _neighbour(self, index: int, by: int) -> int | None:
        blocks = self.transcript.blocks
        others = range(index + by, len(blocks) if by > 0 else -1, by)
        return next((other for other in others if blocks[other].kind != "void"), None)

    def action_select(self, by: int) -> None:
        """Scrolls through a block that is taller than the view before it leaves it."""
        bottom = self.moved(self.top, self.size.height)
        if self.cursor is None or not self.top[0] <= self.cursor <= bottom[0]:
            self.cursor = self._neighbour(min(bottom[0] + bool(bottom[1]), len(self.transcript.blocks)), -1)
        elif (self.top if by < 0 else bottom) > (self.cursor, 0) and self.cursor == (
            self.top[0] if by < 0 else bottom[0]
        ):
            return self.action_move(3 * by)
        elif (other := self._neighbour(self.cursor, by)) is not None:
            self.cursor = other
            return self.reveal(other)
        return self.redraw()

    def action_fold(self) -> None:
        if self.cursor is not None and (block := self.selected):
            block.unfolded = not block.unfolded
            self.reveal(self.cursor)

    def action_copy(self) -> None:
        if block := self.selected:
            self.app.copy_to_clipboard(block.text or block.subject or block.title)

    def action_read(self) -> None:
        if block := self.selected:
            title = f"{block.title} {block.subject}".strip() or block.role or "Message"
            language = "markdown" if block.kind == "speech" else block.language
            self.app.push_screen(Reader(title, document(block.text, language), copy=block.text))

    def on_focus(self) -> None:
        if self.cursor is None:
            self.action_select(0)

    def on_blur(self) -> None:
        if self.screen.focused is not self:
            self.cursor = None
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            index = self.moved(self.top, offset.y)[0]
            if index < len(self.transcript.blocks):
                self.cursor = index
                self.action_fold()
