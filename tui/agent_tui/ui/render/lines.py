"""Styled text to terminal lines. Whatever comes from outside has been through `safe` by now."""

from collections.abc import Callable, Iterable

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.theme import PLAIN

Part = Callable[[int], list[Strip]]
"""A piece of a document, laid out for a width only when it comes into view."""

BLANK = Strip([], 0)
_CONSOLE = Console(color_system=None)


def line(*pieces: str | Text | tuple[str, Style], style: Style = PLAIN) -> Strip:
    return _strip(Text.assemble(*pieces, style=style))


def _strip(text: Text) -> Strip:
    base = _CONSOLE.get_style(text.style)
    if not text.spans:
        return Strip([Segment(text.plain, base)])
    return Strip([Segment(piece, style or base) for piece, style, _ in text.render(_CONSOLE) if piece])


def wrap(text: Text, width: int) -> list[Strip]:
    """Breaks at spaces where it can. Nothing is cut off."""
    width = max(width, 2)
    if "\n" not in text.plain and text.cell_len <= width:
        return [_strip(text)]
    return [_strip(row) for row in text.wrap(_CONSOLE, width, overflow="fold")]


def fit(strip: Strip, width: int) -> Strip:
    """Shortens a line that is too long, and shows that it did."""
    if strip.cell_length <= width:
        return strip
    return Strip.join([strip.crop(0, max(width - 1, 0)), line("…", style=list(strip)[-1].style or PLAIN)])


def indent(rows: Iterable[Strip], first: Strip, rest: Strip | None = None) -> list[Strip]:
    """Puts `first` before the first row, and `rest` (by default, as much space) before the others."""
    rest = line(" " * first.cell_length) if rest is None else rest
    return [Strip.join([rest if number else first, row]) for number, row in enumerate(rows)]


def hang(mark: Strip, text: Text, width: int) -> list[Strip]:
    return indent(wrap(text, width - mark.cell_length), mark)


def shade(row: Strip, width: int, background: Style) -> Strip:
    return row.adjust_cell_length(width, PLAIN).apply_style(background)


def spread(left: Strip, right: Strip, width: int) -> Strip:
    """One line with `left` and `right` at its ends; `left` gives way."""
    room = max(width - right.cell_length, 0)
    return Strip.join([fit(left, max(room - 1, 0)).adjust_cell_length(room, PLAIN), right])
