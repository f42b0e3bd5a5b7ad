"""Runs the project's tests on a changed copy, so that the user approves what is known to work."""

import asyncio
import shlex
from collections.abc import Mapping, Sequence

from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.acting.receipt import listed
from agent_tui_agents.context.outline import TEST_FILE
from agent_tui_agents.errors import Stop, ToolError
from agent_tui_agents.events import ToolFinished, ToolStarted
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.gate.policy import judge
from agent_tui_agents.gate.requests import approval
from agent_tui_agents.harness import current, emit
from agent_tui_agents.tools.base import Action, Caller
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss
from agent_tui_graphs.patterns.repair import commands
from agent_tui_graphs.patterns.repair.failure import Failure, read_failure
from agent_tui_graphs.patterns.repair.testing import NO_SANDBOX
from agent_tui_graphs.patterns.repair.trial import trial

PATIENCE = 30  # seconds; a slower suite is not waited for at every edit
DOUBTS = 2  # tries that break an assertion, before such a change is offered
BREAKS = "it breaks the tests"


def test_command(job: Job, changed: Sequence[str], only: Sequence[str] = ()) -> str:
    """Empty if there are no tests. With pytest, `only` narrows it to those files."""
    workspace = current().workspace
    tests = [path for path in (*workspace.files(), *changed) if TEST_FILE.search(path)]
    if not tests and not (workspace.root / "Cargo.toml").exists():
        return job.state.get("test", "")
    python = bool(changed) and all(path.endswith(".py") for path in changed)
    command = job.state.get("test") or commands.propose(workspace.root, tests, python)
    return " ".join([command, *map(shlex.quote, only)]) if "pytest" in command else command


async def tested(job: Job, attempt: Attempt) -> Attempt:
    """Raises a miss if a new test fails, or if a test that passed now breaks and the job gives no reason."""
    edits, is_test = attempt["edits"], job.part["kind"] == "add_test"
    usual = await asyncio.to_thread(test_command, job, list(edits))
    if all(map(is_prose, edits)) or not usual or not await _consent(job, usual):
        return attempt
    command = await asyncio.to_thread(test_command, job, list(edits), list(edits) if is_test else [])
    try:
        after = await _run(job, command, edits)
        before = (
            await _run(job, command, {})
            if after and not (is_test and not any(attempt["base"].values()))
            else None
        )
    except (TimeoutError, Stop):  # too slow, or too large to copy
        current().session.save(f"trial:{usual}", False)
        return attempt
    except ToolError as error:  # the file cannot hold the new text
        raise Miss(str(error), final=True) from error
    if not after:
        passes = job.say("passes", command=listed([command]))
        return attempt | {
            "text": passes,
            "evidence": ", ".join(filter(None, [attempt.get("evidence"), "tests pass"])),
        }
    broken = [test for test in after["tests"] if not before or test not in before["tests"]]
    if before and not broken:
        return attempt | {"text": job.say("fails", command=listed([command]))}
    if is_test:
        new = next(iter(edits.values())).removeprefix(attempt["before"].rstrip()).strip()
        raise Miss(f"the new test fails.\n{fenced(new[-1200:], '')}\n{after['summary']}")
    if not _may_break(job, attempt, after):
        raise Miss(f"{BREAKS}: {after['summary']}")
    warning = job.say("now_fail", tests=listed(broken or [command]))
    return attempt | {"text": warning, "warning": warning, "evidence": ""}


def _may_break(job: Job, attempt: Attempt, failure: Failure) -> bool:
    """A test may hold the very value that was to change. With no value given, the change is doubted."""
    if job.part["kind"] != "edit":
        return job.part["kind"] == "remove"
    doubted = sum(setback["why"].startswith(BREAKS) for setback in job.state["setbacks"])
    return failure["kind"] == "assertion" and (bool(attempt.get("evidence")) or doubted >= DOUBTS)


async def _consent(job: Job, command: str) -> bool:
    """Asked once in a session, and only in the mode that asks for the edit too."""
    harness = current()
    verdict = judge(harness, "execute", "command", [command], False)
    known = harness.session.load(f"trial:{command}")
    if verdict == "deny" or known is False:
        return False
    if verdict == "allow" or (
        job.state.get("test") and not job.state.get("ask_test") and harness.shell.sandboxed
    ):
        return True
    if known or harness.settings.approve != "ask":
        return bool(known)
    title = "run the tests on a copy, to check each change in this session"
    action = Action(effect="command", title=title, preview=command, language="bash", subjects=[command])
    if not harness.shell.sandboxed:
        action["warning"] = NO_SANDBOX
    tool = (await tools_of(harness))["execute"]
    answer = ask(
        approval(stable_id("trial", command), tool, {"command": command}, action, Caller(harness, job.role))
    )
    if answer["decision"] == "always":
        harness.rules.add("execute", "command", [command])
    harness.session.save(f"trial:{command}", answer["decision"] != "reject")
    return answer["decision"] != "reject"


async def _run(job: Job, command: str, edits: Mapping[str, str]) -> Failure | None:
    key, tool = stable_id(command, bool(edits)), "test" if edits else "test without it"
    emit(ToolStarted(type="tool_started", role=job.role, id=key, tool=tool, args={"command": command}))
    finished = ToolFinished(type="tool_finished", role=job.role, id=key, tool=tool, ok=False, output="")
    try:
        async with asyncio.timeout(PATIENCE):
            done = await trial(current(), "edits").run(command, edits, PATIENCE + 1)
    except (TimeoutError, Stop) as error:
        emit(finished | {"message": str(error) or f"not finished in {PATIENCE} s"})
        raise
    emit(
        finished | {"ok": not done.code, "output": done.output, "message": "fails" if done.code else "passes"}
    )
    return read_failure(done.output, str(current().workspace.root)) if done.code else None
