"""Writes edited state to a thread on a server, as a new branch."""

from collections.abc import Mapping
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.runtime.events.json_messages import messages_in
from agent_tui_graphs.runtime.execution.server_thread import ServerThread
from agent_tui_graphs.runtime.history.server_history import id_of
from agent_tui_graphs.runtime.sources.server.graph import user_message


async def write_edits(thread: ServerThread, state: Any, edits: Mapping[str, Any], text: str) -> str:
    """Returns the new checkpoint. `text` joins the messages.

    A server passes an update through the reducers, and does not say which keys have one. So a value that
    does not come out as it went in is written once more, as a replacement.
    """
    values = state["values"]
    wanted = {key: value for key, value in edits.items() if key != "messages"}
    update = dict(wanted)
    if text and not isinstance(values.get("messages"), list):
        raise UsageError("The state has no messages there to add to. Edit the state instead.")
    if text or "messages" in edits:
        update["messages"] = _message_update(values, edits, text)

    async def written(update: dict[str, Any]) -> tuple[str, list[str]]:
        threads = thread.connection.client.threads
        checkpoint = id_of(await threads.update_state(thread.id, update, checkpoint_id=id_of(state)))
        now = (await thread.state(checkpoint))["values"]
        return checkpoint, [key for key, value in wanted.items() if now.get(key) != value]

    checkpoint, reduced = await written(update)
    if reduced:
        checkpoint, reduced = await written(update | {key: {"__overwrite__": wanted[key]} for key in reduced})
    if reduced:
        raise UsageError(
            f"The server did not take the new value of {reduced[0]!r}. Check it, and rewind again."
        )
    return checkpoint


def _message_update(values: Any, edits: Mapping[str, Any], text: str) -> list[Any]:
    """For `add_messages`, which replaces by ID and has to be told what to remove."""
    before = [message.fields for message in messages_in(values)]
    after = [message.fields for message in messages_in(edits)] if "messages" in edits else before
    kept = {message.get("id") for message in after}
    removed = [
        {"type": "remove", "id": message["id"], "content": ""}
        for message in before
        if message.get("id") and message["id"] not in kept
    ]
    return [*removed, *after, *([user_message(text)] if text else [])]
