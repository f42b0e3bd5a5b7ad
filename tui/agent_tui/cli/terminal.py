"""Plain output. Results go to standard output and everything else to standard error."""

import json
import os
import sys
from collections.abc import Sequence
from enum import IntEnum

lazy from rich.cells import cell_len, set_cell_size

from agent_tui.ui.text import one_line, safe

DIM, BOLD, RED, GREEN, YELLOW = "2", "1", "31", "32", "33"
UNTRUSTED = "This folder's own agent-tui files are ignored. Read them, then add --trust."


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    CANCELLED = 130


def attended() -> bool:
    """Whether someone can see a question and answer it."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def result(text: str) -> None:
    print("\t".join(map(safe, text.split("\t"))), flush=True)


def result_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def tell(text: str, style: str = "", end: str = "\n") -> None:
    text = safe(text)
    coloured = style and sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    print(f"\x1b[{style}m{text}\x1b[0m" if coloured else text, end=end, file=sys.stderr, flush=True)


def table(rows: Sequence[Sequence[str]]) -> None:
    """The last column is left ragged."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for *first, last in cells:
        result("  ".join([*map(set_cell_size, first, widths, strict=False), last]).rstrip())


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
