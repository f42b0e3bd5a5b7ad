"""JSON values as an outline in which long text reads as text."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.lines import Part, hang, line
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import ACCENT, MUTED, PLAIN, WARNING

DEEPEST = 12  # levels; anything below is shown as JSON


def outline(value: Any) -> list[Part]:
    return list(_parts(value, 0, ""))


def _parts(value: Any, depth: int, key: str) -> Iterator[Part]:
    if isinstance(value, dict | list) and value and depth < DEEPEST:
        if key:
            yield partial(_row, depth, key, "", PLAIN)
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, depth + bool(key), f"{name}:")
    elif not isinstance(value, str) or not value:
        yield partial(_row, depth, key, json.dumps(value, ensure_ascii=False), WARNING if value else MUTED)
    elif "\n" in value:
        if key:
            yield partial(_row, depth, key, "", PLAIN)
        yield from (partial(_row, depth + bool(key), "", row, PLAIN) for row in value.splitlines())
    else:
        yield partial(_row, depth, key, value, PLAIN)


def _row(depth: int, key: str, text: str, style: Style, width: int) -> list[Strip]:
    label = (f"{one_line(key)} " if key else "", ACCENT)
    return hang(line("  " * depth), Text.assemble(label, (safe(text), style)), width)
