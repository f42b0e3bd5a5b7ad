"""The test agent's work: running the command on a candidate, and weighing what it says."""

import time
from typing import cast

from agent_tui_agents.backends.shell import Finished
from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.gate import use_tool
from agent_tui_agents.harness import current, emit
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_graphs.patterns.repair.commands import narrowing, targets
from agent_tui_graphs.patterns.repair.failure import OUTPUT_TAIL, Failure, improves, loads, read_failure
from agent_tui_graphs.patterns.repair.locate import code_of, failing_tests
from agent_tui_graphs.patterns.repair.project import Edits, Project
from agent_tui_graphs.patterns.repair.regions import words
from agent_tui_graphs.patterns.repair.state import Change, Repair
from agent_tui_graphs.patterns.repair.trial import trial
from agent_tui_graphs.protocol.events import ChangesApplied, TestsRan

ROLE = "tester"
FIRST_PATIENCE = 25  # seconds of silence after which the first run counts as hung
NOT_RUNNABLE = (126, 127)
NO_SANDBOX = "There is no sandbox, so this runs the model's changes before you have seen them."


async def first_run(state: Repair, patience: float) -> Repair:
    """The command on the workspace as it is. Raises ToolError if it cannot serve as a check."""
    started, command = time.monotonic(), state["command"]
    done = await trial(current(), state["trial"]).run(command, {}, patience)
    failure = _report(state, 0, done)
    if failure and (done.code in NOT_RUNNABLE or "No module named pytest" in done.output):
        raise ToolError(f"`{command}` could not be run: {failure['summary']}\nName another with --test.")
    if failure and "no tests ran" in done.output and not failure["places"]:
        raise ToolError(
            f"`{command}` found no tests, so no change could be checked. Name another with --test."
        )
    return {"original": failure, "failure": failure, "seconds": time.monotonic() - started}


async def approved_first_run(state: Repair) -> Repair:
    """A command that the user did not give is approved once, for all the candidates."""
    harness = current()
    exposed = not harness.shell.sandboxed and harness.settings.approve in ("none", "ask")
    if state.get("test") and not state.get("ask_test") and not exposed:
        return await first_run(state, FIRST_PATIENCE)

    def prepare(args: Args, caller: Caller) -> Action:
        command, title = args["command"], "run the tests on a copy, once for each candidate"
        action = Action(effect="command", title=title, preview=command, language="bash", subjects=[command])
        action["editable"] = "command"
        if harness.shell.sandboxed:
            action["writes"] = []
        if exposed:
            action["warning"] = NO_SANDBOX
        return action

    async def run(args: Args, caller: Caller) -> Result:
        found = await first_run(state | {"command": args["command"]}, FIRST_PATIENCE)
        summary = "ran before any change"
        return Result(text="The command ran.", summary=summary, update=dict(found))

    tool = Tool("execute", "Runs the tests.", {"command": Param()}, prepare, run)
    outcome = await use_tool(tool, {"command": state["command"]}, Caller(harness, ROLE))
    if outcome.get("refused"):
        raise ToolError(f"Nothing was changed, because `{state['command']}` was not allowed to run.")
    if not outcome["ok"]:
        raise ToolError(outcome["text"])
    return cast(Repair, {**outcome["update"], "command": outcome["args"]["command"]})


async def try_out(state: Repair, project: Project, candidate: Edits, why: str) -> Change:
    edits, attempt, before = {**project.kept, **candidate}, state["attempt"], state["failure"]
    diff = project.diff(edits)
    emit(applied(attempt, diff, why, final=False))
    copy, patience = trial(current(), state["trial"]), _patience(state)
    first = targets(before) if before else {}
    done = await copy.run(state["command"], edits, patience, narrowing(first.values()) if first else {})
    no_better = bool(first) and (done.timed_out or first.keys() <= _failing(done.output))
    if first and not no_better:
        done = await copy.run(state["command"], edits, patience)
    kept = state.get("kept")
    hashes = {path: project.hash(path) for path in edits} | (kept["hashes"] if kept else {})
    failure = _report(state, attempt, done)
    if no_better and before and failure:  # the tests that did not run are not mended
        failure["tests"] = list(dict.fromkeys([*before["tests"], *failure["tests"]]))
    return Change(edits=edits, hashes=hashes, why=why, diff=diff, failure=failure)


def applied(attempt: int, diff: str, why: str, final: bool) -> ChangesApplied:
    return ChangesApplied(
        type="changes_applied", role="developer", attempt=attempt, diff=diff, final=final, message=why
    )


def is_progress(state: Repair, change: Change) -> bool:
    before, after = state["failure"], change["failure"]
    return not after or (before is not None and improves(after, before))


def better(state: Repair, first: Change | None, second: Change | None) -> Change | None:
    """The first wins a tie, since likelier candidates come earlier."""

    def merit(change: Change) -> tuple[int, ...]:
        if not (failure := change["failure"]):
            return (True,)
        progress, ran = is_progress(state, change), failure["kind"] == "assertion"
        return False, progress, failure["passed"], -len(failure["tests"]), ran

    return max(filter(None, (first, second)), key=merit, default=None)


def only_unrelated_fail(state: Repair, project: Project) -> bool:
    """Whether the tests that the task is about now pass, while the others fail as they did before."""
    original, failure = state["original"], state["failure"]
    if not (original and failure and loads(original) and improves(failure, original)):
        return False
    asked = words(state["task"])
    defined = {region.name for path in project.editable("") for region in project.regions(path)} - {""}
    subjects = defined if project.named else defined & asked

    def concerns_task(result: Failure) -> bool:
        return any(
            test.region.name in asked
            or test.path in state["task"]
            or subjects & words(code_of(project, test))
            for test in failing_tests(project, result, project.editable(state["command"]))
        )

    return concerns_task(original) and not concerns_task(failure)


def _patience(state: Repair) -> float:
    """Many wrong candidates loop for ever, so a run gets little longer than the first one took."""
    original = state["original"]
    if original and not loads(original):
        return FIRST_PATIENCE * state["attempt"]
    usual = 1 if original and original["kind"] == "timeout" else state["seconds"]
    return 2 * usual + 2 * state["attempt"]


def _failing(output: str) -> set[str]:
    return set(read_failure(output, str(current().workspace.root))["tests"])


def _report(state: Repair, attempt: int, done: Finished) -> Failure | None:
    event = TestsRan(
        type="tests_passed", attempt=attempt, command=state["command"], output=done.output[-OUTPUT_TAIL:]
    )
    event["role"], failure = ROLE, None
    if done.code:
        failure = read_failure(done.output, str(current().workspace.root), timed_out=done.timed_out)
        event["type"], event["kind"], event["message"] = "tests_failed", failure["kind"], failure["summary"]
    emit(event)
    return failure
