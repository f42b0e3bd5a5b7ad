"""Does for one turn what the app's engine would: gives the pattern its harness and its limits."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from filelock import AsyncFileLock
from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel

from agent_tui_agents.errors import Stop
from agent_tui_agents.events import ApprovalRequested, Effect
from agent_tui_agents.gate.ask import ask
from agent_tui_agents.gate.rules import Rules
from agent_tui_agents.harness import Harness, notify, visit_id
from agent_tui_agents.settings.load import Loaded
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.state import Update
from agent_tui_graphs.plain import conversation
from agent_tui_graphs.plain.turn import Turn, place

UNTRUSTED = "The workspace's own agent-tui files are ignored. Read them, then run `agent-tui doctor --trust`."
NOT_REPEATED = "The run was interrupted after it had begun to act, and was not started again."


class FixedRules(Rules):
    """The saved rules apply, but "always" is not offered: a caller's answer must not outlast its action."""

    def scope(self, tool: str, effect: Effect, subjects: Sequence[str]) -> None:
        return None


async def answer(
    pattern: Pregel[Any, Any],
    messages: Sequence[AnyMessage],
    given: Update,
    loaded: Loaded,
    config: RunnableConfig,
) -> AIMessage:
    """Runs the pattern on the conversation, or resumes it. `given` joins its first state."""
    settings, saves = loaded.settings, bool(config["configurable"].get(CONFIG_KEY_CHECKPOINTER))
    if loaded.untrusted:
        notify("warning", UNTRUSTED)
    async with _turn(settings, config, saves) as turn:
        if (started := turn.started_by_lost_try()) and ask(_start_again(started))["decision"] != "approve":
            return AIMessage(NOT_REPEATED, name=settings.graph, response_metadata={"status": "failed"})
        harness = Harness(settings, turn)
        harness.rules = FixedRules(harness.workspace.root)
        first = await conversation.first_state(messages, harness) | given
        async with harness.cleanup, _limits(settings):
            last = await pattern.ainvoke(
                first,
                {**config, "recursion_limit": settings.max_steps},
                context=harness,
                durability="sync" if saves else None,  # a ticket is found by its node's checkpoint
            )
    return conversation.reply(settings.graph, first, last)


@asynccontextmanager
async def _turn(settings: Settings, config: RunnableConfig, saves: bool) -> AsyncIterator[Turn]:
    where = config["configurable"]
    thread, namespace = str(where.get("thread_id")), where["checkpoint_ns"]
    folder, enclosing = place(thread, namespace), namespace.rpartition("|")[0]
    if not saves:
        try:
            yield Turn(folder, settings.workspace)
        finally:
            shutil.rmtree(folder, ignore_errors=True)  # nothing can resume it
        return
    # Inside another graph, one run may well hold several turns.
    run = place(thread, str(where["run_id"])) if where.get("run_id") and not enclosing else None
    # Some servers let two runs work on one thread, and both would act on one approval.
    async with AsyncFileLock(place(thread, enclosing).with_suffix(".lock")):
        yield Turn(folder, settings.workspace, run)


@asynccontextmanager
async def _limits(settings: Settings) -> AsyncIterator[None]:
    go_on = "Give the graph None as its input to go on."
    try:
        async with asyncio.timeout(settings.timeout or None) as limit:
            yield
    except GraphRecursionError:
        raise Stop(f"Stopped after {settings.max_steps} steps (max_steps). {go_on}") from None
    except TimeoutError:
        if not limit.expired():
            raise
        raise Stop(f"Stopped after {settings.timeout:g} seconds (timeout). {go_on}") from None


def _start_again(started: list[str]) -> ApprovalRequested:
    return ApprovalRequested(
        type="approval_requested",
        id=visit_id(),
        kind="unknown_outcome",
        message="The run was interrupted, and can only start again from the top",
        warning="It had begun these actions, and may repeat them.",
        choices={"approve": "start again", "reject": "stop here"},
        preview="\n".join(started),
        language="text",
    )
