"""A graph on a server: its shape, and what goes into it."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.events import Topology
from agent_tui_graphs.runtime.sources.server.connection import Connection, name_of
from agent_tui_graphs.runtime.sources.server.drawing import nested


class ServerGraph:
    def __init__(self, assistant: Any, topology: Topology, schemas: Mapping[str, Any]) -> None:
        self.id: str = assistant["assistant_id"]  # Aegra draws a graph only by this
        self.name, self.topology = name_of(assistant), topology
        inputs = schemas.get("input_schema") or schemas.get("state_schema") or {}
        context = schemas.get("context_schema") or {}
        self._fields: dict[str, Any] = dict(inputs.get("properties") or {})
        self._described = bool(self._fields)
        self._converses = self._fields.pop("messages", None) is not None or not self._described
        self.context_fields: dict[str, Any] = context.get("properties") or {}
        # None is required: a TypedDict's schema demands the graph's results too.
        self.form: dict[str, Any] = {
            "type": "object",
            "properties": self._fields | self.context_fields,
            "required": [],
            "$defs": inputs.get("$defs", {}) | context.get("$defs", {}),
        }

    @classmethod
    async def load(cls, connection: Connection, name: str) -> "ServerGraph":
        assistant, api = await connection.assistant(name), connection.client.assistants
        key = assistant["assistant_id"]
        outline, flattened, schemas = await asyncio.gather(
            api.get_graph(key), api.get_graph(key, xray=True), api.get_schemas(key)
        )
        return cls(assistant, nested(outline, flattened), schemas)

    def input_and_context(self, request: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        if request.keys() & {"files", "test", "max_attempts"}:
            raise UsageError("A server's own settings fix the files, the test command and the attempts.")
        text, given = request["text"].strip(), dict(request.get("input") or {})
        if not (text or given):
            raise UsageError("The message is empty. Type one, or give the graph's input with --input.")
        if text and not self._converses:
            given = self._text_as_input(text, given) | given
        known = [*self.form["properties"], *["messages"] * self._converses]
        if self._described and (unknown := [key for key in given if key not in known]):
            raise UsageError(f"{self.name} has no input {unknown[0]!r}. It takes: {', '.join(known)}.")
        context = {key: value for key, value in given.items() if key in self.context_fields}
        given = {key: value for key, value in given.items() if key in self._fields or key not in context}
        if text and self._converses:
            given["messages"] = [*given.get("messages", []), user_message(request["text"])]
        return given, context

    def _text_as_input(self, text: str, given: Mapping[str, Any]) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(typed := json.loads(text), dict):
                return typed
        for key, schema in self._fields.items():
            if schema.get("type") == "string" and key not in given:
                return {key: text}
        fields = ", ".join(self._fields)
        raise UsageError(f"{self.name} takes no text. Give {fields} with --input, or in the form.")


def user_message(text: str) -> dict[str, str]:
    return {"role": "user", "content": text, "id": str(uuid4())}
