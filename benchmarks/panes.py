"""Times each pane in the real app, at a usual size and a large one. Needs no model.

    python benchmarks/panes.py

Figures are milliseconds of this process's CPU time, from the events or key to the finished frame.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import panes as make
from support.ui import OPENED, READY, RecordingLink, running

Events = list[dict[str, Any]]
REPEATS = 15


def walk(size: int) -> Events:
    return list(make.ran(*(f"n{number}" for number in range(size))))


def long_session(size: int) -> Events:
    lap = [make.started("n0"), make.finished("n0", changes={"count": "1"}), *make.ran("n1")]
    return lap * (size // len(lap))


def tree(size: int) -> Events:
    parents = [None, *(str(number // 3) for number in range(size - 1))]
    return [
        make.thought(str(number), parent, score=number % 10 / 10) for number, parent in enumerate(parents)
    ]


def drafts(size: int) -> Events:
    words = [f"word{number * number % 397}" + "\n\n" * (number % 80 == 79) for number in range(size)]
    revised = ["new" if number % 23 == 0 else word for number, word in enumerate(words)]
    return [make.draft(1, " ".join(words)), make.critique(1, "Too long."), make.draft(2, " ".join(revised))]


def diff(size: int) -> Events:
    lines = "".join(f"+value_{number} = compute({number})\n" for number in range(size))
    return [make.change(1, f"--- a/a.py\n+++ b/a.py\n@@ -0,0 +1,{size} @@\n{lines}"), make.outcome(1, True)]


def plan(size: int) -> Events:
    return [{"type": "plan", "reused": False, "steps": [make.step(n + 1, needs=[n]) for n in range(size)]}]


# The pane, what is counted, the two sizes, the events that fill it, and one more event for it.
CASES: list[tuple[str, str, tuple[int, int], Callable[[int], Events], Callable[[int], dict[str, Any]]]] = [
    ("graph", "nodes", (8, 50), walk, lambda n: make.started("n1", str(n))),
    ("graph", "events", (1000, 10_000), long_session, lambda n: make.started("n1", str(n))),
    ("state", "events", (1000, 10_000), long_session, lambda n: make.finished("n1", changes={"n": str(n)})),
    ("tree", "thoughts", (200, 2000), tree, lambda n: make.thought(f"new{n}", "1", "current")),
    ("reflection", "words", (500, 5000), drafts, lambda n: make.critique(2, f"Problem {n}.")),
    ("tests", "diff lines", (500, 5000), diff, lambda n: make.outcome(1, n % 2 == 0)),
    ("plan", "steps", (8, 80), plan, lambda n: {"type": "plan_step", "step": make.step(n % 8 + 1, "done")}),
]


async def cost(work: Awaitable[None]) -> float:
    start = time.process_time()
    await work
    return 1000 * (time.process_time() - start)


async def main() -> None:
    print("| Pane | Size | Reopen, ms | One event, ms | One key, ms |\n|---|---|---|---|---|")
    for pane, unit, sizes, fill, one_more in CASES:
        for size in sizes:
            async with running(RecordingLink()) as ui:
                ui.body.go_to(pane)
                ready = READY | {"topology": make.ladder(size if unit == "nodes" else 8)}
                past = [{"seq": seq, "time": 0.0} | event for seq, event in enumerate(fill(size))]
                reopen = await cost(ui.emit(ready, OPENED | {"events": past}))
                event = statistics.median([await cost(ui.emit(one_more(n))) for n in range(REPEATS)])
                key = statistics.median([await cost(ui.press(("up", "down")[n % 2])) for n in range(REPEATS)])
            print(f"| {pane} | {size:,} {unit} | {reopen:.0f} | {event:.1f} | {key:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "CACHE", "STATE")}
        asyncio.run(main())
