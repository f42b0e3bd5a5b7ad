"""A list to search and choose from, with an optional preview."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual import events, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.strip import Strip

from agent_tui.ui.keys import key_name
from agent_tui.ui.render.lines import Part, fit, line, shade, spread
from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import ACCENT, BOLD, MUTED, ON_SELECTED, PLAIN, WARNING
from agent_tui.ui.widgets.field import Field
from agent_tui.ui.widgets.scroller import Scroller
from agent_tui.ui.widgets.viewer import Viewer
from agent_tui_agents.errors import Stop


class Item(NamedTuple):
    value: str
    label: str
    detail: str = ""
    note: str = ""  # at the right edge
    mark: str = ""  # drawn before the label, as it is


class Picked(NamedTuple):
    value: str
    key: str


Search = Callable[[str], Awaitable[list[Item]]]
Preview = Callable[[str], Awaitable[Sequence[Part | Text]]]


def matching(items: list[Item], text: str) -> list[Item]:
    """Those that hold every word; a label that starts with the text comes first."""
    words = text.casefold().split()
    found = [item for item in items if all(w in f"{item.label} {item.detail}".casefold() for w in words)]
    start = " ".join(words).lstrip("/")
    return sorted(found, key=lambda item: not item.label.casefold().lstrip("/").startswith(start))


class Options(Scroller, can_focus=False):
    items: Sequence[Item] = ()
    chosen = 0
    column = 0

    def offer(self, items: Sequence[Item], current: str) -> None:
        self.items = items
        self.column = max((cell_len(item.mark + one_line(item.label)) for item in items), default=0)
        self.top = (0, 0)
        self.choose(next((number for number, item in enumerate(items) if item.value == current), 0))

    def choose(self, number: int) -> None:
        self.chosen = max(0, min(number, len(self.items) - 1))
        self.reveal(self.chosen)

    def count(self) -> int:
        return len(self.items) or 1

    def rows(self, index: int) -> list[Strip]:
        if not self.items:
            return [line("  Nothing matches.", style=MUTED)]
        item, chosen, width = self.items[index], index == self.chosen, self.text_width
        pointer = ("▸ " if chosen else "  ", ACCENT)
        label = line(pointer, (item.mark, MUTED), (one_line(item.label), ACCENT + BOLD if chosen else PLAIN))
        if item.detail:
            column = min(self.column + 2, width // 2)
            detail = line(f"  {one_line(item.detail)}", style=MUTED)
            label = Strip.join([fit(label, column).adjust_cell_length(column, PLAIN), detail])
        row = spread(label, fit(line(f"{one_line(item.note)} ", style=MUTED), width // 2), width)
        return [shade(row, width, ON_SELECTED) if chosen else row]

    def on_resize(self) -> None:
        self.choose(self.chosen)


class Picker(Dialog[Picked]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        items: list[Item] | Search,
        current: str = "",
        *,
        verb: str = "choose",
        preview: Preview | None = None,
        keys: Mapping[str, str] | None = None,
        search: str = "",
    ) -> None:
        """`keys` are further ways to pick an item, each with its label."""
        self._keys = {"enter": verb, **(keys or {})}
        hints = [f"{key_name(key)} {label}" for key, label in self._keys.items()]
        super().__init__(title, " · ".join([*hints, *["pgdn read on"] * bool(preview), "esc close"]))
        self._items, self._current, self._preview = items, current, preview
        self._searched: str | None = None
        self.search = _Search(search, self._press)
        self.options, self.viewer = Options(), Viewer(can_focus=False)
        if isinstance(items, list):
            self.options.styles.max_height = max(len(items), 1)
            if not preview:
                self.hug(max(len(items), 1) + 2)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.search, self.options)
            if self._preview:
                yield self.viewer

    def on_mount(self) -> None:
        self._filter()

    def on_text_area_changed(self) -> None:
        self._filter()

    def _filter(self) -> None:
        text = self.search.text
        if text == self._searched:
            return
        self._searched = text
        if isinstance(self._items, list):
            self._offer(matching(self._items, text))
        else:
            self._fetch(self._items, text)

    @work(group="search", exclusive=True)
    async def _fetch(self, search: Search, text: str) -> None:
        try:
            self._offer(await search(text))
        except Stop as stop:
            self.notify(str(stop), severity="warning")

    def _offer(self, items: list[Item]) -> None:
        self.options.offer(items, "" if self.search.text else self._current)
        self._look()

    def _look(self) -> None:
        if self._preview:
            self._show(self._preview)

    @work(group="preview", exclusive=True)
    async def _show(self, preview: Preview) -> None:
        items = self.options.items
        try:
            self.viewer.show_parts(await preview(items[self.options.chosen].value) if items else [])
        except Stop as stop:
            self.viewer.show_parts([Text(safe(str(stop)), WARNING)])

    def _press(self, key: str) -> bool:
        if key not in ("up", "down", *self._keys):
            return False
        self._filter()  # the keys may have outrun the `Changed` messages
        if key in ("up", "down"):
            self.options.choose(self.options.chosen + (1 if key == "down" else -1))
            self._look()
        elif self.options.items:
            self.finish(Picked(self.options.items[self.options.chosen].value, key))
        return True

    def action_page(self, by: int) -> None:
        if self._preview:
            self.viewer.action_page(by)
        else:
            self.options.choose(self.options.chosen + by * self.options.size.height)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self.options):
            self.options.choose(self.options.top[0] + offset.y)
            self._look()
            if event.chain > 1:
                self._press("enter")


class _Search(Field):
    def __init__(self, text: str, press: Callable[[str], bool]) -> None:
        super().__init__(text, placeholder="Type to search", id="search")
        self._press = press
        self.move_cursor(self.document.end)

    def handle(self, key: str) -> bool:
        return self._press(key)


async def pick(
    app: App[Any], title: str, items: list[Item], current: str = "", verb: str = "choose"
) -> str | None:
    picked = await app.push_screen_wait(Picker(title, items, current, verb=verb))
    return picked.value if picked else None
