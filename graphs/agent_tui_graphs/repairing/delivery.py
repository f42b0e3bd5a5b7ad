"""Takes the one verified change through the gate to the workspace, and words the outcome."""

import asyncio

from agent_tui_agents.backends.diffs import tally
from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.gate import Outcome, use_tool
from agent_tui_agents.harness import current
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_graphs.repairing.project import Project, encode
from agent_tui_graphs.repairing.state import Change, Repair

MOST_TESTS_NAMED = 5


async def deliver(change: Change) -> Outcome:
    """All its files under one approval, and only if each is still the file that was tested."""
    harness, paths = current(), list(change["edits"])
    workspace = harness.workspace

    def prepare(args: Args, caller: Caller) -> Action:
        now = Project(workspace, paths, {})
        for path in paths:
            workspace.resolve(path, write=True)
            if now.hash(path) != change["hashes"][path]:
                raise ToolError(f"{path} changed in the meantime, so nothing was written.")
        files = ", ".join(f"{path}  {tally(now.diff({path: change['edits'][path]}))}" for path in paths)
        action = Action(effect="edit", title=f"edit {files}", preview=change["diff"], language="diff")
        action["subjects"] = paths
        if failure := change["failure"]:
            action["warning"] = f"These tests fail as they did before: {_some(failure['tests'])}"
        return action

    def write() -> None:
        files = {workspace.resolve(path, write=True): text for path, text in change["edits"].items()}
        for file, data in [(file, encode(file, text)) for file, text in files.items()]:
            write_atomically(file, data)

    async def run(args: Args, caller: Caller) -> Result:
        await asyncio.to_thread(write)
        return Result(text=change["why"], summary=tally(change["diff"]) if len(paths) == 1 else "applied")

    tool = Tool("edit_file", "Applies a tested change.", {"path": Param()}, prepare, run)
    return await use_tool(tool, {"path": ", ".join(paths)}, Caller(harness, "developer"))


def applied_report(state: Repair, change: Change) -> str:
    files, command = ", ".join(change["edits"]), state["command"]
    if failure := change["failure"]:
        verdict = (
            f"The tests for this task now pass, but `{command}` still fails, "
            f"on tests that failed before too: {_some(failure['tests'])}"
        )
    elif state["original"]:
        verdict = f"`{command}` now passes."
    else:
        verdict = (
            f"`{command}` still passes. It passed before too, so it does not show that the task is done."
        )
    return f"Changed {files}. {verdict}\n\n{change['why']}\n\n{_fenced(change['diff'], 'diff')}"


def withheld_report(change: Change, outcome: Outcome) -> str:
    reason = "The session is read-only." if current().settings.approve == "none" else outcome["text"]
    return f"This tested change was not applied. {reason}\n\n{_fenced(change['diff'], 'diff')}"


def defeat_report(state: Repair) -> str:
    attempts, tried = state["attempt"], len(state["tried"])
    parts = [
        f"No change made `{state['command']}` pass (attempts: {attempts}, candidates tested: {tried}). "
        "The workspace is as it was. Say more about the fault, raise --max-attempts or use a larger model."
    ]
    best = state["best"]
    if best:
        parts += ["The best attempt, not applied:", _fenced(best["diff"], "diff")]
    if failure := best["failure"] if best else state["failure"]:
        parts += [f"It fails with this ({failure['kind']}):", _fenced(failure["summary"] + "\n", "text")]
    return "\n\n".join(parts)


def _some(tests: list[str]) -> str:
    more = len(tests) - MOST_TESTS_NAMED
    return ", ".join(tests[:MOST_TESTS_NAMED]) + (f" and {more} more." if more > 0 else ".")


def _fenced(text: str, language: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}{fence}"
