"""Takes a proved change through the gate, as one diff."""

from dataclasses import replace

from agent_tui_agents.acting.receipt import listed
from agent_tui_agents.backends.diffs import hunks
from agent_tui_agents.gate.gate import use_tool
from agent_tui_agents.gate.requests import REJECTED
from agent_tui_agents.harness import current
from agent_tui_agents.tools.base import Action, Args, Caller, Tool
from agent_tui_agents.tools.editing import CHANGE_FILES
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

SMALL_CHANGE = 300  # characters


async def deliver(job: Job, attempt: Attempt) -> Attempt:
    tool, args = await _call(job, attempt)

    def prepare(args: Args, caller: Caller) -> Action:
        action = tool.prepare(args, caller)
        return action | {"warning": attempt["warning"]} if "warning" in attempt else action

    caller = Caller(current(), job.role, {"seen": attempt["base"]})
    outcome = await use_tool(replace(tool, prepare=prepare), args, caller)
    if not outcome["ok"]:
        raise refusal(outcome["text"])
    key = "changed" if any(attempt["base"].values()) else "saved"
    done = job.say(key, files=listed(attempt["edits"]))
    if outcome["args"] != args:  # the user edited it, so what was checked is not what was written
        return attempt | {"text": done, "evidence": ""}
    return attempt | {"text": f"{done} {attempt.get('text', '')}".strip() + _before_and_after(attempt)}


def _before_and_after(attempt: Attempt) -> str:
    """A small change is spelled out, so that one in the wrong place is seen at once."""
    [new, *others] = attempt["edits"].values()
    lines = attempt["before"].split("\n")
    rows = []
    for hunk in hunks(lines, new.split("\n")):
        rows += [f"- {line.strip()}" for line in lines[hunk.start : hunk.end]]
        rows += [f"+ {line.strip()}" for line in hunk.lines]
    replaces = any(row.startswith("-") for row in rows)
    if others or not replaces or len("".join(rows)) > SMALL_CHANGE:
        return ""
    return "\n\n" + fenced("\n".join(rows), "diff")


def refusal(text: str) -> Miss:
    """A reason from the user leads to another try. Any other refusal ends the job."""
    if text.startswith(f"{REJECTED}: "):
        return Miss(text.removeprefix(f"{REJECTED}: "), by_user=True)
    return Miss(text.partition(" Do not try")[0], final=True)


async def _call(job: Job, attempt: Attempt) -> tuple[Tool, Args]:
    """A change to one file goes by the ordinary tools, which let the user edit it first."""
    [(path, new), *others] = attempt["edits"].items()
    tools = await tools_of(current())
    if others:
        return CHANGE_FILES, {"changes": attempt["edits"], "base": attempt["base"]}
    if not (old := attempt["before"]).strip():
        return tools["write_file"], {"path": path, "content": new}
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    changed = hunks(before, after)
    start, kept = changed[0].start, len(before) - changed[-1].end
    while not _occurs_once(passage := "".join(before[start : len(before) - kept]), old):
        start, kept = max(start - 1, 0), max(kept - 1, 0)
    return tools["edit_file"], {
        "path": path,
        "old": passage,
        "new": "".join(after[start : len(after) - kept]),
    }


def _occurs_once(passage: str, text: str) -> bool:
    return bool(passage.strip()) and text.find(passage) == text.rfind(passage)
