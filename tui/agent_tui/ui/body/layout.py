"""Puts every part of the main screen in its place."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from agent_tui.ui.body.approval import Answerer, ApprovalBox
from agent_tui.ui.body.conversation import Conversation
from agent_tui.ui.body.prompt import Prompt
from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.pane import Pane
from agent_tui.ui.state.arrangement import Arrangement, Box, Slot
from agent_tui.ui.text import one_line
from agent_tui.ui.widgets.lines import Lines
lazy from agent_tui.ui.panes import PANES

BORDER = 2
SHORTEST_VIEW = 4  # rows that the conversation keeps, whatever is below it


class ScreenBody(Widget):
    def __init__(self, engine: EngineClient, answer: Answerer, commands: Mapping[str, str]) -> None:
        super().__init__()
        self.engine = engine
        self.arrangement = Arrangement()
        self.header, self.status, self.todos = Lines(id="header"), Lines(id="status"), Lines(id="todos")
        self.conversation = Conversation(engine)
        self.prompt = Prompt(engine, self.conversation, commands)
        self.approval = ApprovalBox(self.prompt, answer)
        self.panes: dict[str, Pane] = {}
        self._slots: list[Slot] = []
        self._boxes: dict[Widget, Box | None] = {}

    def compose(self) -> ComposeResult:
        yield from (self.header, self.conversation, self.todos, self.approval)
        yield from (self.prompt.menu, self.prompt, self.status)

    async def load_panes(self) -> None:
        panes = [pane(self.engine) for pane in PANES]
        for pane in panes:
            pane.display = False
        await self.mount_all(panes)
        self.panes = {pane.TITLE.lower(): pane for pane in panes}
        self.arrangement.panes = list(self.panes)
        self.place()

    def view(self, name: str) -> Widget:
        return self.panes.get(name, self.conversation)

    @property
    def focused_view(self) -> str:
        """The name of the conversation or pane that has the focus, if one has."""
        within = self.screen.focused.ancestors_with_self if self.screen.focused else []
        return next((name for name in ("conversation", *self.panes) if self.view(name) in within), "")

    def go_to(self, name: str) -> None:
        self.arrangement.choose(name)
        self.place()
        self.screen.set_focus(self.view(name))

    def go_home(self) -> None:
        self.arrangement.front, self.arrangement.maximised = "conversation", False
        self.place()
        self.screen.set_focus(self.prompt)
        self.approval.take_focus()

    def cycle(self, by: int) -> None:
        """The prompt, a waiting approval, the conversation, then each pane."""
        stops = ["prompt", *["approval"] * bool(self.approval.request), "conversation", *self.panes]
        here = self.focused_view or ("approval" if self.screen.focused is self.approval else "prompt")
        there = stops[(stops.index(here) + by) % len(stops)] if here in stops else "prompt"
        if there in ("prompt", "approval"):
            self.arrangement.front = "conversation"
            self.place()
            self.screen.set_focus(self.prompt if there == "prompt" else self.approval)
        else:
            self.go_to(there)

    def place(self) -> None:
        width, height = self.app.size
        column = self.arrangement.column(width, height)
        boxes = {self.header: Box(0, 0, width, 1), self.status: Box(0, height - 1, width, 1)} | self._stack(
            column, height
        )
        below = sum(box.height for box in boxes.values()) - 2
        self._slots = self.arrangement.slots(width, height, below)
        boxes |= {self.view(slot.shown): slot.box for slot in self._slots if slot.box.height > BORDER}
        if self.focused_view and self.view(self.focused_view) not in boxes:
            self.screen.set_focus(self.prompt)
        for widget in self.children:
            box = boxes.get(widget)
            if widget not in self._boxes or box != self._boxes[widget]:
                self._boxes[widget], widget.display = box, box is not None
                if box:
                    widget.styles.offset = box[:2]
                    widget.styles.width, widget.styles.height = box[2:]
        self.draw_titles()

    def _stack(self, width: int, height: int) -> dict[Widget, Box]:
        """What stands under the conversation, from the bottom up, while there is room."""
        boxes: dict[Widget, Box] = {}
        bottom = height - 1

        def add(widget: Widget, rows: int) -> None:
            nonlocal bottom
            bottom -= rows
            boxes[widget] = Box(0, bottom, width, rows)

        add(self.prompt, min(self.prompt.rows, max(height // 4, 1)) + BORDER)
        if self.prompt.menu.lines:
            add(self.prompt.menu, len(self.prompt.menu.lines) + BORDER)
        if self.approval.request:
            alone = self.arrangement.maximised and self.arrangement.front == "conversation"
            most = bottom - 1 if alone else min(bottom - 1 - SHORTEST_VIEW, height * 3 // 5)
            wanted = self.approval.height_for(width, max(most, 1))
            add(self.approval, max(most, wanted) if alone else wanted)
        if self.todos.lines and bottom - len(self.todos.lines) - BORDER > 2 * SHORTEST_VIEW:
            add(self.todos, len(self.todos.lines) + BORDER)
        return boxes

    def draw_views(self) -> None:
        self.conversation.redraw()
        for pane in self.panes.values():
            pane.flush()

    def draw_titles(self) -> None:
        for slot in self._slots:
            pane = self.panes.get(slot.shown)
            pinned = self.arrangement.pinned and len(slot.tabs) > 1 and "conversation" not in slot.tabs
            notes = filter(None, ["pinned" * pinned, pane and one_line(pane.status)])
            title = _title(slot, "".join(f" · {note}" for note in notes))
            if title.markup != self.view(slot.shown).border_title:
                self.view(slot.shown).border_title = title

    def on_resize(self) -> None:
        self.arrangement.front = self.focused_view or "conversation"
        self.place()

    def on_prompt_resized(self) -> None:
        self.place()

    def on_pane_status_changed(self) -> None:
        self.draw_titles()


def _title(slot: Slot, status: str) -> Content:
    """The tabs, with as much of the status as fits after the one that shows."""
    room, tabs = slot.box.width - 6, [name.title() for name in slot.tabs]
    current = Content.styled(slot.shown.title(), "bold underline" if len(tabs) > 1 else "bold")
    if len(" │ ".join(tabs)) > room:
        tabs, status = [current.plain], f" {tabs.index(current.plain) + 1}/{len(tabs)}{status}"
    spare = room - len(" │ ".join(tabs))
    if spare > 6:
        current += Content.styled(status, "$muted").truncate(spare, ellipsis=True)
    names = (current if tab == slot.shown.title() else Content.styled(tab, "$muted") for tab in tabs)
    return Content.styled(" │ ", "$faint").join(names)
