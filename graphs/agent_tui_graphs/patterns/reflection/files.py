"""Reads and saves texts through the gate, word for word."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.gate import Outcome, use_tool
from agent_tui_agents.harness import current
from agent_tui_agents.tools.base import Args, Caller, Result
from agent_tui_agents.tools.common import locate, threaded
from agent_tui_agents.tools.registry import tools_of


def _whole(args: Args, caller: Caller) -> Result:
    document = locate(args["path"], caller).read()
    summary = plural(len(document.text.split()), "word")
    return Result(text=document.text, summary=summary, seen={document.name: document.hash})


async def load(role: str, paths: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each file's whole text, and its hash."""
    harness, texts = current(), {}
    seen: dict[str, str] = {}
    reader = replace((await tools_of(harness))["read_file"], run=threaded(_whole))
    for path in paths:
        outcome = await use_tool(reader, {"path": path}, Caller(harness, role))
        if not outcome["ok"]:
            raise ToolError(f"Cannot read {path}. {outcome['text']}")
        texts[path] = outcome["text"]
        seen |= outcome["seen"]
    return texts, seen


async def save(role: str, path: str, text: str, seen: Mapping[str, str] | None = None) -> Outcome:
    """`seen` guards edits made since the text was loaded."""
    harness = current()
    write_file = (await tools_of(harness))["write_file"]

    def having_read(args: Args, caller: Caller) -> Caller:
        # The user named this file, so replacing it is what they asked for.
        target = locate(args["path"], caller, write=True)
        known = {target.name: target.read().hash} if target.exists() else {}
        return replace(caller, state={"seen": known | dict(seen or {}), "checked": True})

    tool = replace(
        write_file,
        prepare=lambda args, caller: write_file.prepare(args, having_read(args, caller)),
        run=lambda args, caller: write_file.run(args, having_read(args, caller)),
    )
    content = text if text.endswith("\n") else f"{text}\n"
    return await use_tool(tool, {"path": path, "content": content}, Caller(harness, role))
