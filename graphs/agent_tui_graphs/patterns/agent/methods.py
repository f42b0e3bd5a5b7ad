"""How each kind of job is done, and what is tried next when a try fails."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent_tui_agents.context.prompt import stack
from agent_tui_agents.context.skills import find_skills
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record
from agent_tui_agents.state import Part, Update
from agent_tui_graphs.patterns.agent import adding, answering, new_tests, proof, renaming, rewriting, running
from agent_tui_graphs.patterns.agent.job import Attempt, Job, State

LARGER = "fallback"  # the role whose model is the last resort


async def _nowhere(job: Job) -> Update:
    return {"places": []}


async def _as_it_is(job: Job, attempt: Attempt) -> Attempt:
    return attempt


@dataclass(frozen=True)
class Method:
    act: Callable[[Job], Awaitable[Attempt]]
    look: Callable[[Job], Awaitable[Update]] = _nowhere
    prove: Callable[[Job, Attempt], Awaitable[Attempt]] = _as_it_is
    needs: str = "read_file"  # a tool that the role must have
    tries: int = 3


EDIT = Method(rewriting.act, rewriting.look, proof.prove, "edit_file", tries=4)
ADD = Method(adding.act, adding.look, proof.prove, "edit_file")
METHODS = {
    "chat": Method(answering.chat, tries=1),
    "question": Method(answering.act, answering.look, answering.prove),
    "edit": EDIT,
    "remove": EDIT,
    "revise": EDIT,
    "add": ADD,
    "append": ADD,
    "rename": Method(renaming.act, renaming.look, proof.prove, "edit_file", tries=1),
    "add_test": Method(new_tests.act, new_tests.look, proof.prove, "edit_file"),
    "command": Method(running.command, needs="execute", tries=2),
    "run_tests": Method(running.tests, needs="execute", tries=1),
}


def method_for(part: Part) -> Method | None:
    """None for a job that goes straight to the free loop."""
    if part["action"] == "search_web":
        return None
    if part["kind"] == "write":
        return ADD if part["missing"] else METHODS["question" if part["files"] else "chat"]
    if part["kind"] in ("revise", "append") and not part["files"]:
        return None
    return METHODS.get(part["kind"])


async def ladder(state: State, part: Part, role: str) -> list[str]:
    """The ways to try a job, in order. A model gets a stronger one by failing, never by its size."""
    method, harness = method_for(part), current()
    if not method or await _needs_extras(state, role):
        return ["tools"]
    rungs = ["guided"] * method.tries + ["tools"]
    if (await harness.models.get(role)).thinks and harness.settings.think:
        rungs.append("thinking")
    if LARGER in harness.settings.roles:
        rungs.append("larger model")
    return rungs


async def _needs_extras(state: State, role: str) -> bool:
    """Only the free loop can load a skill or call an MCP server. With neither set up, nothing is asked."""
    harness = current()
    if not (extras := [*find_skills(harness.workspace.root), *harness.settings.mcp]):
        return False
    question = f"Does my request call for one of these: {', '.join(extras)}? Reply in JSON, or with none."
    chosen = await decide(role, stack(state, question), record(use=one_of(["none", *extras])))
    return bool(chosen["use"] != "none")
