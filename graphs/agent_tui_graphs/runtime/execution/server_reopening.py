"""Rebuilds a thread's events from what its server keeps."""

import asyncio
from collections.abc import Sequence
from typing import Any

from agent_tui_graphs.runtime.execution.server_thread import ACTIVE, ServerThread
from agent_tui_graphs.runtime.history.server_history import replay, source_of, time_of

RECORDING_SECONDS = 5  # for the stream of a run that is over


async def catch_up(thread: ServerThread) -> str | None:
    """Returns the run that is still going, if there is one."""
    runs = await thread.recent_runs()  # first, so that one which ends meanwhile is still followed
    branch = (await thread.history()).branch(thread.rewound_to)
    active = [run for run in runs if run["status"] in ACTIVE]
    if runs:
        context = _asked(runs[-1], "context") or {}
        thread.context = {key: value for key, value in context.items() if key in thread.graph.context_fields}

    start, recordings = (len(branch), []) if thread.rewound_to else await _last_turn(thread, branch, runs)
    replay(branch[: start + 1], thread.journal, thread.translator, thread.graph.name)
    for run, parts in recordings:
        thread.journal.replaying_at = time_of(run)
        for part in parts:
            thread.translator.take(part.event, part.data)
        thread.journal.replaying_at = time_of(run, "updated_at")

    if active:
        thread.journal.replaying_at = time_of(active[0])
        thread.announce()
        has_saved = any(state["metadata"].get("run_id") == active[0]["run_id"] for state in branch)
        if (given := _asked(active[0], "input")) and not has_saved:
            thread.translator.heard(given)
    elif thread.journal.standing.running and not thread.rewound_to:
        status = runs[-1]["status"] if runs else "success"
        thread.conclude(status, await thread.state(), streamed=bool(recordings))
        if thread.journal.standing.running:
            thread.leave_waiting()
    thread.journal.replaying_at = None
    thread.unfinished = bool(active or (branch and branch[-1]["tasks"]))
    return str(active[0]["run_id"]) if active else None


def _asked(run: Any, key: str) -> Any:
    """Aegra keeps a run's request in the run itself, and LangGraph's server under `kwargs`."""
    return (run.get("kwargs") or run).get(key)


async def _last_turn(
    thread: ServerThread, branch: Sequence[Any], runs: Sequence[Any]
) -> tuple[int, list[tuple[Any, list[Any]]]]:
    """Where in `branch` the last turn begins, and the stream of each of its runs that is over.

    Streams also hold subgraphs and the panes' events, but a server keeps them only for some minutes.
    Without them, or after a fork, the checkpoints must tell it all.
    """
    start = max((index for index, state in enumerate(branch) if source_of(state) != "loop"), default=None)
    ids = [run["run_id"] for run in runs]
    if (
        start is None
        or source_of(branch[start]) != "input"
        or branch[start]["metadata"].get("run_id") not in ids
    ):
        return len(branch), []
    over = [
        run for run in runs[ids.index(branch[start]["metadata"]["run_id"]) :] if run["status"] not in ACTIVE
    ]
    recordings = await asyncio.gather(*(_recording(thread, run["run_id"]) for run in over))
    return (start, list(zip(over, recordings, strict=True))) if all(recordings) else (len(branch), [])


async def _recording(thread: ServerThread, run: str) -> list[Any]:
    """Empty unless the stream is whole, and was made in our modes."""
    try:
        async with asyncio.timeout(RECORDING_SECONDS):
            parts = [part async for part in thread.stream(run)]
    except TimeoutError:
        return []
    events = [part.event for part in parts]
    return parts if events[:1] == ["metadata"] and "tasks" in events else []
