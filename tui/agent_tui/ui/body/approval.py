"""The box in which the user answers whatever waits for them."""

import time
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from agent_tui.ui.body.prompt import Prompt
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import BLANK, Part, hang, line, wrap
from agent_tui.ui.state.choices import Choice, choices, latin, wants_words
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import BOLD, CHOSEN, PLAIN, WARNING
from agent_tui.ui.widgets.lines import Lines
from agent_tui.ui.widgets.viewer import Viewer
from agent_tui_agents.events import ApprovalRequested, Decision
lazy from agent_tui.ui.screens.ask import ask, edit

Answerer = Callable[[str, Decision, str | None], None]


class ApprovalBox(Widget, can_focus=True):
    """Typing never answers it. It takes the focus only in a pause, and a key counts only if none follows."""

    PAUSE = 1.0  # seconds without typing before it takes the focus
    ALONE = 0.3  # seconds for which a key must stand alone; three times as long beside a draft

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "choose(-1)", "Previous answer", show=False),
        Binding("right", "choose(1)", "Next answer", show=False),
        Binding("up", "move(-1)", "Scroll up", show=False),
        Binding("down", "move(1)", "Scroll down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("home", "start", "Go to the start", show=False),
        Binding("end", "end", "Go to the end", show=False),
    ]

    def __init__(self, prompt: Prompt, answer: Answerer) -> None:
        super().__init__(id="approval")
        self.prompt, self.answer = prompt, answer
        self.request: ApprovalRequested | None = None
        self.takes_words = False  # the prompt's next message is the answer
        self.preview, self.buttons = Viewer(can_focus=False), Lines()
        self._parts: list[Part] = []
        self._choices: list[Choice] = []
        self._chosen: int | None = None
        self._held = ""
        self._quiet_at = 0.0
        self._edited: dict[str, str] = {}  # kept in case the engine refuses an edit
        self._timer: Timer | None = None
        self._waiting = self._width = 0

    def compose(self) -> ComposeResult:
        yield self.preview
        yield self.buttons

    def present(self, waiting: list[ApprovalRequested]) -> bool:
        """Shows the first of them. True if that changes the box."""
        request = waiting[0] if waiting else None
        if (request, len(waiting)) == (self.request, self._waiting):
            return False
        self._waiting = len(waiting)
        if request != self.request:
            self.request, self._chosen, self._held, self._width = request, None, "", 0
            self.takes_words = bool(request and wants_words(request) and not self.prompt.text)
            self.give_up_focus()
            self._choices = choices(request) if request else []
            self._parts = document(request["preview"], request["language"]) if request else []
            self._after(0, self.take_focus)
        return True

    def height_for(self, width: int, most: int) -> int:
        """Lays the box out at this outer width, and says how many rows it would like."""
        if self.request is None:
            return 0
        title = one_line(self.request.get("message", "Waiting for you"))
        heading = self.border_title = Content(
            f"1 of {self._waiting} · {title}" if self._waiting > 1 else title
        )
        parts = self._parts
        if heading.cell_length > width - 6 and self.request["language"] != "bash":  # which repeats its title
            parts = [partial(wrap, Text(title, BOLD)), *parts]
        self.preview.show_parts(parts, keep_place=bool(self._width))
        self._width = width - 4
        self._draw_buttons()
        rows = sum(len(part(self._width - 1)) for part in parts[:most])
        wanted = rows + len(self.buttons.lines) + 2
        hints = ["type below, or tab to choose"] * self.takes_words + ["↑↓ scroll · f2 enlarge"] * (
            wanted > most
        )
        self.border_subtitle = " · ".join(hints) or None
        return min(wanted, max(most, len(self.buttons.lines) + 3))

    def _draw_buttons(self) -> None:
        rows = [BLANK]
        if self.request and (warning := self.request.get("warning")):
            rows += hang(line("! ", style=WARNING + BOLD), Text(safe(warning), WARNING), self._width)
        row = BLANK
        for number, choice in enumerate(self._choices):
            chosen = self.has_focus and number == (self._chosen or 0)
            key = line(f"{choice.key or '·'} ", style=BOLD + (CHOSEN if chosen else WARNING))
            label = hang(key, Text(one_line(choice.label, 2000), CHOSEN if chosen else PLAIN), self._width)
            if row and (len(label) > 1 or row.cell_length + 3 + label[0].cell_length > self._width):
                rows.append(row)
                row = BLANK
            rows += label[:-1]
            row = Strip.join([row, line("   "), label[-1]]) if row else label[-1]
        self.buttons.show(*rows, row)
        self.buttons.styles.height = len(rows) + 1

    def _after(self, seconds: float, callback: Callable[[], None]) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(max(seconds, 0.001), callback)

    def heard(self, key: str) -> None:
        """Typing puts off taking the focus. Enter ends a message, so only its double-tap is waited out."""
        self._quiet_at = time.monotonic() + (self.ALONE if key in ("enter", "escape") else self.PAUSE)

    def give_up_focus(self) -> None:
        if self.screen.focused is self:
            self._back_to_typing("")

    def take_focus(self) -> None:
        if self.request is None or self._held or wants_words(self.request) or not self.screen.is_active:
            return
        wait = self._quiet_at - time.monotonic()
        if wait > 0:
            self._after(wait, self.take_focus)
        elif self.screen.focused is self.prompt:
            self.screen.set_focus(self)

    def on_key(self, event: events.Key) -> None:
        if self.request is None or not (event.is_printable or event.key in ("enter", "backspace")):
            return
        event.stop()
        keys = [choice.key for choice in self._choices]
        key = latin(event.character or "") if event.is_printable else event.key
        focused = self.screen.focused is self  # if not, this key was on its way when typing resumed
        if focused and key in keys and not self._held:
            self._held = event.character or ""
            self._select(keys.index(key))
            self._after(self.ALONE * (3 if self.prompt.text else 1), self._confirm)
        elif (
            focused
            and key == "enter"
            and (not self.prompt.text or (self._chosen is not None and not self._held))
        ):
            self._confirm()
        else:
            self.heard(event.key)
            self._back_to_typing(event.character if event.is_printable else "")
            if key == "enter":
                self.prompt.submit()
            elif key == "backspace":
                self.prompt.action_delete_left()

    def on_paste(self, event: events.Paste) -> None:
        self.heard("")
        self._back_to_typing("")
        self.prompt.on_paste(event)

    def _back_to_typing(self, text: str | None) -> None:
        if typed := self._held + (text or ""):
            self.prompt.write(typed)
        self._held, self._chosen = "", None
        self.screen.set_focus(self.prompt)
        self._after(0, self.take_focus)

    def _select(self, number: int) -> None:
        self._chosen = number % len(self._choices)
        self._draw_buttons()

    def _confirm(self) -> None:
        if self._timer:
            self._timer.stop()
        self._held = ""
        self.heard("enter")
        if self.request and self._choices:
            choice = self._choices[self._chosen or 0]
            if choice.writes:
                self.run_worker(self._write(self.request, choice))
            else:
                self.answer(self.request["id"], choice.decision, choice.text)

    async def _write(self, request: ApprovalRequested, choice: Choice) -> None:
        if choice.decision == "edit":
            start = self._edited.get(request["id"], request.get("editable", request["preview"]))
            text = await edit(self.app, request.get("message", "Edit"), start, _suffix(request))
            self._edited = {request["id"]: start if text is None else text}
        else:
            text = await ask(self.app, choice.label.capitalize())
        if text is not None:
            self.answer(request["id"], choice.decision, text)

    def action_choose(self, by: int) -> None:
        if self._choices and not self._held:
            self._select((self._chosen or 0) + by)

    def action_move(self, by: int) -> None:
        if self.preview.at_end and self.preview.top == (0, 0):
            self.action_choose(by)
        else:
            self.preview.action_move(by)

    def action_page(self, by: int) -> None:
        self.preview.action_page(by)

    def action_start(self) -> None:
        self.preview.action_start()

    def action_end(self) -> None:
        self.preview.action_end()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw_buttons()


def _suffix(request: ApprovalRequested) -> str:
    """Lets the editor highlight what it is given."""
    extension = str(request.get("args", {}).get("path", "")).rpartition(".")[2]
    known = {"bash": "sh", "markdown": "md", "json": "json"}
    return "." + known.get(request["language"], extension if extension.isalnum() else "txt")[:10]
