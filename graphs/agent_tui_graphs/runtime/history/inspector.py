"""Reads, and edits, the state that the checkpoints hold."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.queries import Visit
from agent_tui_graphs.runtime.events.translator import node_names
from agent_tui_graphs.runtime.events.values import is_state_key, jsonable
from agent_tui_graphs.runtime.storage.log import Log, View
from agent_tui_graphs.runtime.storage.saver import Saver, address


class Inspector:
    """The session as it is now or, given a `view`, as it was."""

    def __init__(self, log: Log, graph: Any, from_user: bool, thread: str, view: View | None = None) -> None:
        self._log, self._graph, self._thread = log, graph, thread
        self._saver = Saver(log, from_user, view)

    def _channels(self, namespace: str) -> Mapping[str, Any]:
        """Empty for a subgraph that is chosen while running."""
        graph = self._graph
        for name in node_names(tuple(filter(None, namespace.split("|")))):
            graph = dict(graph.get_subgraphs()).get(name)
            if graph is None:
                return {}
        channels: Mapping[str, Any] = graph.channels
        return channels

    def state(self, namespace: str = "", checkpoint: str | None = None, thread: str = "") -> dict[str, Any]:
        saved = self._saver.get_tuple(address(thread or self._thread, namespace, checkpoint))
        if saved is None:
            return {}
        values = saved.checkpoint["channel_values"]
        for name, channel in self._channels(namespace).items():
            if hasattr(channel, "replay_writes"):  # a `DeltaChannel` is stored as its writes
                values[name] = self._replayed(channel, name, saved)
        return {key: value for key, value in values.items() if is_state_key(key)}

    def _replayed(self, channel: Any, name: str, saved: Any) -> Any:
        if name in saved.checkpoint["channel_values"]:
            return channel.from_checkpoint(saved.checkpoint["channel_values"][name]).get()
        history = self._saver.get_delta_channel_history(config=saved.config, channels=[name])[name]
        channel = channel.from_checkpoint(history.get("seed", channel.ValueType()))
        channel.replay_writes(history["writes"])
        return channel.get()

    def visit(self, visit: str) -> Visit:
        log = self._log
        record = next(log.records("visit", visit, log.view, last=True), None)
        if record is None:
            raise UsageError(f"This session has no visit {visit!r}.")
        noted = self._saver.deserialize(record)
        if "input" not in noted:
            noted["input"] = self.state(noted["namespace"], noted["checkpoint"], noted["thread"])
        writes = self._saver.writes(noted["checkpoint"] or "")
        output = {
            channel: value for task, channel, value in writes if task == visit and is_state_key(channel)
        }
        calls = log.values("call", visit, log.view)
        return {"input": jsonable(noted["input"]), "output": jsonable(output), "calls": calls}

    def typed(self, namespace: str, edits: Mapping[str, Any]) -> dict[str, Any]:
        """The values of `edits` that differ from the state, turned from JSON into the state's own types."""
        now, channels = self.state(namespace), self._channels(namespace)
        known = sorted({*now, *filter(is_state_key, channels)})
        changed = {}
        for key, value in edits.items():
            if key not in known:
                raise UsageError(f"The state has no key {key!r}. Its keys are: {', '.join(known)}.")
            if key not in now or value != jsonable(now[key]):
                try:
                    changed[key] = _like(now.get(key), channels.get(key), value)
                except (ValueError, TypeError, NotImplementedError) as error:
                    cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                    raise UsageError(f"The new value of {key!r} does not fit its type: {cause}") from error
        return changed

    def overwrite(self, namespace: str, values: Mapping[str, Any]) -> None:
        """Replaces values in the newest checkpoint, past the reducers. What runs next stays the same."""
        saved = self._saver.get_tuple(address(self._thread, namespace))
        assert saved, "an edit is checked against the state first"
        saved.checkpoint["channel_values"].update(values)
        for key in values:
            saved.checkpoint["channel_versions"].setdefault(key, 1)
        self._saver.put(
            saved.parent_config or address(self._thread, namespace), saved.checkpoint, saved.metadata, {}
        )


def _like(old: Any, channel: Any, value: Any) -> Any:
    if isinstance(old, list) and old and isinstance(old[0], BaseMessage):
        return convert_to_messages(value)
    if isinstance(old, BaseModel):
        return type(old).model_validate(value)
    with suppress(PydanticUserError):  # a type that pydantic cannot check takes the value as given
        return TypeAdapter(channel.ValueType).validate_python(value) if channel else value
    return value
