"""Takes a session back to a checkpoint, and makes the changes that the fork asks for."""

from collections.abc import Callable

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.commands import Rewind
from agent_tui_graphs.runtime.execution.session_runner import SessionRunner
from agent_tui_graphs.runtime.sources.program import Program


async def rewind(runner: SessionRunner, program: Program, command: Rewind, show: Callable[[], None]) -> bool:
    """Returns whether the checkpoint lies inside a run. All is checked before anything changes."""
    session, journal = runner.session, runner.journal
    record, mark = runner.timeline.find(command["checkpoint"])
    namespace, log = mark["namespace"], session.log
    then = program.inspector(session, log.view_at(record.branch, record.tick))
    text, inside = command.get("text", "").strip(), bool(mark["next"])
    if command.get("state") and not then.state(namespace):
        raise UsageError("The graph has no state yet at that checkpoint. Choose a later one to edit.")
    edits = then.typed(namespace, command.get("state", {}))
    if text and inside:
        edits |= program.with_message(then.state(namespace) | edits, text)

    await runner.suspend()
    changes = await runner.timeline.rewind(command["checkpoint"])
    session.describe(
        status="interrupted" if session.unfinished else "success", summary=f"Rewound to {mark['label']}"
    )
    if edits:
        program.inspector(session).overwrite(namespace, edits)
    show()
    if why_kept := changes.get("why_kept"):
        kept = f"Not taken back: {', '.join(f'{path} ({why})' for path, why in why_kept.items())}"
        journal.emit({"type": "notice", "level": "warning", "message": kept})
    if text and inside and program.from_user:
        journal.emit({"type": "user_message", "role": "user", "message": text, "steering": True})
    elif text and inside:
        runner.steer(text)
    return inside
