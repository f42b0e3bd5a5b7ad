"""Unified diffs, with line numbers."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.code import highlight
from agent_tui.ui.render.lines import Part, hang, line, shade, wrap
from agent_tui.ui.theme import BOLD, ERROR, FAINT, MUTED, ON_ADDED, ON_REMOVED, SUCCESS

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_SIGNS = {"+": (SUCCESS, ON_ADDED), "-": (ERROR, ON_REMOVED)}


class DiffLine(NamedTuple):
    kind: str  # `+`, `-`, a space, `file`, `gap` or `note`
    text: str
    number: int = 0


def parse(diff: str) -> Iterator[DiffLine]:
    """Counts through each hunk, so that a removed `-- comment` is never taken for a header."""
    old = new = old_left = new_left = 0
    source, first_hunk = "", True
    rows = diff.removesuffix("\n").split("\n")
    for row, following in zip(rows, [*rows[1:], ""], strict=True):
        sign = row[:1] or " "
        if (old_left > 0 or new_left > 0) and sign in "+- ":
            yield DiffLine(sign, row[1:], old if sign == "-" else new)
            if sign != "+":
                old, old_left = old + 1, old_left - 1
            if sign != "-":
                new, new_left = new + 1, new_left - 1
        elif hunk := _HUNK.match(row):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups())
            if not first_hunk:
                yield DiffLine("gap", "")
            first_hunk = False
        elif row.startswith("--- ") and following.startswith("+++ "):
            source = row[4:].removeprefix("a/")
        elif row.startswith("+++ ") and source:
            yield DiffLine("file", _title(source, row[4:].removeprefix("b/")))
            source, first_hunk = "", True
        elif sign in _SIGNS:
            yield DiffLine(sign, row[1:])
        elif not row.startswith(("diff --git ", "index ")):
            yield DiffLine("note", row)


def _title(old: str, new: str) -> str:
    if "/dev/null" in (old, new):
        return f"{new} (new)" if old == "/dev/null" else f"{old} (deleted)"
    return new if old == new else f"{old} → {new}"


def tally(diff: str) -> str:
    kinds = [row.kind for row in parse(diff)]
    return f"+{kinds.count('+')} −{kinds.count('-')}"


def parts(diff: str) -> list[Part]:
    rows = list(parse(diff))
    digits = len(str(max((row.number for row in rows), default=0)))
    result: list[Part] = []
    language = ""
    for row in rows:
        if row.kind == "file":
            language = row.text.rpartition(".")[2].partition(" ")[0]
        result.append(partial(_draw, row, digits, language))
    return result


def _draw(row: DiffLine, digits: int, language: str, width: int) -> list[Strip]:
    if row.kind == "gap":
        return [line("⋮".rjust(digits), style=FAINT)]
    if row.kind in ("file", "note"):
        return wrap(Text(row.text, BOLD if row.kind == "file" else MUTED), width)
    colour, background = _SIGNS.get(row.kind, (MUTED, None))
    gutter = line((f"{row.number or '':>{digits}} ", MUTED), (f"{row.kind} ", colour + BOLD))
    rows = hang(gutter, highlight(row.text, language), width)
    return [shade(strip, width, background) for strip in rows] if background else rows
