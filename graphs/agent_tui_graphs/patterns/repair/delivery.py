"""Takes the one verified change through the gate to the workspace, and words the outcome."""

from dataclasses import replace

from agent_tui_agents.gate.gate import Outcome, use_tool
from agent_tui_agents.harness import current
from agent_tui_agents.tools.base import Action, Args, Caller
from agent_tui_agents.tools.editing import CHANGE_FILES
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.repair.state import Change, Repair

MOST_TESTS_NAMED = 5


async def deliver(change: Change) -> Outcome:
    """All its files under one approval, and only if each is still the file that was tested."""

    def prepare(args: Args, caller: Caller) -> Action:
        action = CHANGE_FILES.prepare(args, caller)
        if failure := change["failure"]:
            action["warning"] = f"These tests fail as they did before: {_some(failure['tests'])}"
        return action

    args = {"changes": change["edits"], "base": change["hashes"], "reason": change["why"]}
    return await use_tool(replace(CHANGE_FILES, prepare=prepare), args, Caller(current(), "developer"))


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
    return f"Changed {files}. {verdict}\n\n{change['why']}\n\n{fenced(change['diff'], 'diff')}"


def withheld_report(change: Change, outcome: Outcome) -> str:
    reason = "The session is read-only." if current().settings.approve == "none" else outcome["text"]
    return f"This tested change was not applied. {reason}\n\n{fenced(change['diff'], 'diff')}"


def defeat_report(state: Repair) -> str:
    attempts, tried = state["attempt"], len(state["tried"])
    parts = [
        f"No change made `{state['command']}` pass (attempts: {attempts}, candidates tested: {tried}). "
        "The workspace is as it was. Say more about the fault, raise --max-attempts or use a larger model."
    ]
    best = state["best"]
    if best:
        parts += ["The best attempt, not applied:", fenced(best["diff"], "diff")]
    if failure := best["failure"] if best else state["failure"]:
        parts += [f"It fails with this ({failure['kind']}):", fenced(failure["summary"] + "\n", "text")]
    return "\n\n".join(parts)


def _some(tests: list[str]) -> str:
    more = len(tests) - MOST_TESTS_NAMED
    return ", ".join(tests[:MOST_TESTS_NAMED]) + (f" and {more} more." if more > 0 else ".")
