"""Times the file tools on a generated tree, and prints a Markdown table.

python benchmarks/workspace.py [FILES]
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, cast

from agent_tui_agents.backends.history import History
from agent_tui_agents.backends.listing import SETTLE_NS
from agent_tui_agents.harness import Harness
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.tools import finding
from agent_tui_agents.tools.base import Caller

FILES_PER_FOLDER = 25
LINES_PER_FILE = 30


def generate(root: Path, count: int) -> int:
    """Returns the number of bytes written. The .gitignore is as long as a real project's."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(5000)]
    lines = ["    {}_{} = {}({})\n".format(*chance.choices(words, k=4)) for _ in range(20_000)]
    size = 0
    for number in range(count):
        folder = number // FILES_PER_FOLDER
        path = root / f"package{folder // 40}" / f"part{folder}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_text("".join(chance.choices(lines, k=LINES_PER_FILE)))
    (root / ".gitignore").write_text("".join(f"*.{word}\n{word}/\n/{word}.txt\n" for word in words[:50]))
    (root / "cart.py").write_text("def round_total(cart):\n    return round(sum(cart), 2)\n")
    return size


def cpu_seconds() -> float:
    return sum(os.times()[:4])


async def measure(work: Callable[[], Awaitable[object]]) -> str:
    start, cpu = time.perf_counter(), cpu_seconds()
    await work()
    return f"{time.perf_counter() - start:.2f} ({cpu_seconds() - cpu:.2f})"


def jobs(root: Path, store: Path) -> dict[str, Callable[[], Awaitable[object]]]:
    harness = Harness(Settings(workspace=root), cast(Any, None))
    caller, history = Caller(harness, "agent"), History(harness.workspace, store)
    tools = {tool.name: tool.run for tool in finding.TOOLS}

    async def command() -> None:
        async with history.recording(None, confined=harness.shell.sandboxed):
            await harness.shell.run("echo '# note' >> cart.py")

    return {
        "glob": lambda: tools["glob"]({"pattern": "**/module12*.py"}, caller),
        "grep, a word": lambda: tools["grep"]({"pattern": "round_total"}, caller),
        "grep, a regex": lambda: tools["grep"]({"pattern": r"def \w+_total"}, caller),
        "search": lambda: tools["search"]({"query": "where is the total rounded"}, caller),
        "@file completion": lambda: asyncio.to_thread(harness.workspace.complete, "mod123"),
        "a command, recorded for undo": command,
        "undo": lambda: asyncio.to_thread(history.restore),
    }


async def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        size = generate(folder / "project", count)
        await asyncio.sleep(SETTLE_NS / 1e9)  # files younger than this are never cached
        print(f"{count:,} files, {size / 1e6:.0f} MB. Seconds, with CPU seconds in brackets.\n")
        print("| | First use | Again |\n|---|---|---|")
        for label in jobs(folder / "project", folder / "history"):
            work = jobs(folder / "project", folder / "history")[label]
            print(f"| {label} | {await measure(work)} | {await measure(work)} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000))
