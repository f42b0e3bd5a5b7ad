"""The prompt, with its history and completions."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from textual import work
from textual.message import Message

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.remembered import History
from agent_tui.ui.render.lines import line, shade
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import ACCENT, BOLD, MUTED, ON_SELECTED, PLAIN
from agent_tui.ui.widgets.field import Field
from agent_tui.ui.widgets.lines import Lines
from agent_tui.ui.widgets.scroller import Scroller
from agent_tui_agents.english import plural
from agent_tui_agents.errors import Stop

TALLEST = 8
MENU_ROWS = 7
_MENTION = re.compile(r"(?<!\S)@\S*$")


class Completion(NamedTuple):
    text: str
    detail: str = ""


class Prompt(Field):
    class Resized(Message):
        """The prompt or its menu needs another height."""

    def __init__(self, engine: EngineClient, conversation: Scroller, commands: Mapping[str, str]) -> None:
        super().__init__(id="prompt")
        self.engine, self.conversation = engine, conversation
        self._commands = commands  # each slash command, with its title
        self.menu = Lines(id="menu")
        self.past = History()
        self._completions: list[Completion] = []
        self._chosen = 0
        self._recalled = ""
        self._heights = (1, 0)

    @property
    def rows(self) -> int:
        return min(self.wrapped_document.height, TALLEST)

    def wants(self, key: str) -> bool:
        """Whether a key of the whole screen means something else here just now."""
        if key == "tab" and self.text.startswith("/"):
            self._suggest()
        return bool(self.selected_text if key == "ctrl+c" else key in ("tab", "escape") and self._completions)

    def handle(self, key: str) -> bool:
        if key == "enter" and self.text.startswith("/"):
            self._suggest()  # the keys may have outrun the `Changed` messages
        if self._completions and key in ("up", "down", "tab", "enter", "escape"):
            self._use_menu(key)
            return True
        if key in ("pageup", "pagedown") and self.wrapped_document.height <= TALLEST:
            self.conversation.action_page(-1 if key == "pageup" else 1)
            return True
        at_edge = self.navigator.is_first_wrapped_line if key == "up" else self.navigator.is_last_wrapped_line
        if key in ("up", "down") and at_edge(self.cursor_location):
            if (text := self.past.step(self.text, -1 if key == "up" else 1)) is not None:
                self._recalled = text
                self.fill(text)
            return True
        return super().handle(key)

    def submit(self) -> None:
        if self.text.strip():
            self.past.add(self.text)
        super().submit()
        self.fill("")

    def _word(self) -> str:
        """The slash command or file mention that ends at the cursor."""
        row, column = self.cursor_location
        before = self.document[row][:column]
        if re.fullmatch(r"/\w*", before) and before == self.text:
            return before
        mention = _MENTION.search(before[-300:])
        return mention[0] if mention else ""

    def _suggest(self) -> None:
        word = "" if self.text == self._recalled else self._word()
        if word.startswith("@"):
            self._find_files(word)
            return
        names = sorted(name for name in self._commands if word and name.startswith(word[1:].lower()))
        self._offer([Completion(f"/{name}", self._commands[name]) for name in names])

    @work(group="files", exclusive=True)
    async def _find_files(self, word: str) -> None:
        with suppress(Stop):
            paths = await self.engine.query("files", text=word[1:])
            if word == self._word():
                self._offer([Completion(f'@"{path}"' if " " in path else f"@{path}") for path in paths])

    def _use_menu(self, key: str) -> None:
        if key in ("up", "down"):
            self._chosen = (self._chosen + (1 if key == "down" else -1)) % len(self._completions)
            self._draw_menu()
            return
        text, word = self._completions[self._chosen].text, self._word()
        self._offer([])
        if key != "escape" and word:
            row, column = self.cursor_location
            ending = "" if text.endswith("/") else " "
            self.move_cursor(
                self.replace(text + ending, (row, column - len(word)), (row, column)).end_location
            )
        if key == "enter" and (word in ("", text) or text.startswith("/")):
            self.submit()

    def _offer(self, completions: list[Completion]) -> None:
        if completions != self._completions:
            self._completions, self._chosen = completions, 0
            self._draw_menu()

    def _draw_menu(self) -> None:
        start = max(0, self._chosen - MENU_ROWS + 1)
        rows = []
        for number, (text, detail) in enumerate(self._completions[start : start + MENU_ROWS], start):
            chosen = number == self._chosen
            name = f"{'▸' if chosen else ' '} {one_line(text):<11}"
            row = line((name, ACCENT + BOLD if chosen else PLAIN), (f" {detail}".rstrip(), MUTED))
            wide = max(self.outer_size.width - 2, row.cell_length)
            rows.append(shade(row, wide, ON_SELECTED) if chosen else row)
        self.menu.show(*rows)
        self._measure()

    def _measure(self) -> None:
        heights = (self.rows, len(self.menu.lines))
        if heights != self._heights:
            self._heights = heights
            self.post_message(self.Resized())

    def on_text_area_changed(self, event: Field.Changed) -> None:
        event.stop()
        lines = self.document.line_count
        note = plural(lines, "line") if lines > TALLEST else None
        if note != self.border_subtitle:
            self.border_subtitle = note
        self._suggest()
        self._measure()

    def on_resize(self) -> None:
        self.call_next(self._measure)  # once the text has been wrapped again

    def on_blur(self) -> None:
        self._offer([])
