"""A user's graph, ready to run."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4
from zlib import crc32

from langchain_core.messages import HumanMessage, convert_to_messages
from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.graph import add_messages
from langgraph.store.memory import InMemoryStore
from pydantic import ValidationError

from agent_tui_agents.errors import UsageError
from agent_tui_agents.harness import Harness
from agent_tui_agents.state import Entry
from agent_tui_graphs.protocol.events import SessionFinished
from agent_tui_graphs.runtime.events.translator import Translator, explain
from agent_tui_graphs.runtime.events.user_translator import UserTranslator
from agent_tui_graphs.runtime.events.values import as_text, jsonable
from agent_tui_graphs.runtime.sources.program import Program
from agent_tui_graphs.runtime.sources.user_graphs.inputs import fields_of, form
from agent_tui_graphs.runtime.storage.session import Session

MESSAGES = "messages"


class UserProgram(Program):
    from_user = True

    def __init__(self, name: str, graph: Any) -> None:
        _store_transcripts_as_lists(graph)
        super().__init__(name, graph if graph.store is not None else graph.copy({"store": InMemoryStore()}))
        self.short_name = graph.name if graph.name != "LangGraph" else Path(name).name.rpartition(":")[2]
        self.caveats.append(
            f"{name} is your own code. It runs as you, outside the approval gate and the sandbox."
        )
        if graph.checkpointer:
            unused = type(graph.checkpointer).__name__
            self.caveats.append(f"Its {unused} is set aside: this session keeps the checkpoints.")
        self._keyed = hasattr(graph, "builder") and "__root__" not in graph.channels
        inputs = fields_of(graph.builder.input_schema) if self._keyed else {}
        self._fields = {key: field for key, field in inputs.items() if key in graph.builder.channels}
        for key, field in self._fields.items():
            field.declared &= isinstance(graph.channels[key], LastValue)  # a reducer starts by itself
        self.converses = self._fields.pop(MESSAGES, None) is not None
        self._context = fields_of(graph.context_schema) if graph.context_schema else {}
        self.input_schema = form(self._fields | self._context)

    def thread(self, session: str) -> str:
        return f"{session}-{crc32(self.name.encode()):08x}"

    def checked(self, request: Mapping[str, Any], session: Session) -> dict[str, Any]:
        """Sorts what was given into `input` and `context`. The context lasts until it is given anew."""
        if request["type"] != "send":
            raise UsageError(f"/{request['type']} works on the built-in graphs only.")
        text, given = request["text"].strip(), dict(request.get("input") or {})
        if not (text or "input" in request):
            raise UsageError("The message is empty. Type one, or give the graph's input with --input.")
        follows = session.turn is not None and session.turn["graph"] == self.name
        context = session.turn["request"]["context"] if session.turn and follows else {}
        context = context | {key: value for key, value in given.items() if key in self._context}
        given = {
            key: value for key, value in given.items() if key not in self._context or key in self._fields
        }
        if self._keyed and text and not self.converses:
            given = self._text_as_input(text, given) | given
        known = [*self._fields, *self._context, *[MESSAGES] * self.converses]
        if self._keyed and (unknown := [key for key in given if key not in known]):
            raise UsageError(f"{self.name} has no input {unknown[0]!r}. It takes: {', '.join(known)}.")
        for fields, values in ((self._fields, given), (self._context, context)):
            for key, field in fields.items():
                if key in values:
                    try:
                        field.parse(values[key])
                    except ValidationError as error:
                        raise UsageError(
                            f"The input {key!r} is wrong: {error.errors()[0]['msg']}."
                        ) from error
                elif field.enforced and not (follows and fields is self._fields):
                    raise UsageError(f"{self.name} needs {key!r}. Give it with --input, or in the form.")
        return {"type": "send", "text": request["text"], "input": given, "context": context}

    def _text_as_input(self, text: str, given: Mapping[str, Any]) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(typed := json.loads(text), dict):
                return typed
        for key, field in self._fields.items():
            if field.schema.get("type") == "string" and key not in given:
                return {key: text}
        raise UsageError(
            f"{self.name} takes no text. Give {', '.join(self._fields)} with --input, or in the form."
        )

    def worded(self, request: Mapping[str, Any]) -> str:
        return str(request["text"]) or as_text(request["input"], indent=None)

    def translator(self, session: Session) -> Translator:
        return UserTranslator(session, self.short_name)

    async def input(self, request: Mapping[str, Any], harness: Harness) -> Any:
        if not self._keyed:
            with suppress(ValueError):
                return request["input"] or json.loads(request["text"])
            return request["text"]
        given = {
            key: self._fields[key].parse(value) if key in self._fields else value
            for key, value in request["input"].items()
        }
        if self.converses:
            said = [HumanMessage(request["text"], id=str(uuid4()))] if request["text"].strip() else []
            given[MESSAGES] = [*convert_to_messages(given.get(MESSAGES, [])), *said]
            if isinstance(self.graph.channels[MESSAGES], LastValue):  # no reducer keeps the conversation
                session = harness.session
                assert isinstance(session, Session)
                earlier = self.inspector(session).state().get(MESSAGES, [])
                given[MESSAGES] = [*earlier, *given[MESSAGES]]
        return given

    def context(self, request: Mapping[str, Any], harness: Harness) -> Any:
        parsed = {key: self._context[key].parse(value) for key, value in request["context"].items()}
        return parsed if self.graph.context_schema else None

    def configurable(self, context: Any) -> dict[str, Any]:
        return dict(context or {})  # graphs from before `Runtime` read their context there

    def with_message(self, state: Mapping[str, Any], text: str) -> dict[str, Any]:
        if not isinstance(state.get(MESSAGES), list):
            raise UsageError("The state has no messages there to add to. Edit the state instead.")
        return {MESSAGES: [*state[MESSAGES], HumanMessage(text, id=str(uuid4()))]}

    def unheard(self, steering: list[Entry], state: Any) -> list[str]:
        return [said["text"] for said in steering]

    def explain(self, error: BaseException) -> str:
        if isinstance(error, KeyError) and error.args and error.args[0] in self._fields:
            return f"{explain(error)}. If that is an input, give it with --input, or in the form."
        return explain(error)

    def ending(self, state: Any) -> SessionFinished:
        answer = state
        if self._keyed:
            answer = state = {key: value for key, value in state.items() if key in self.graph.output_channels}
            with suppress(LookupError, TypeError, ValueError, NotImplementedError):
                (last,) = convert_to_messages(state[MESSAGES][-1:])
                answer = str(last.text) if last.text and last.type != "human" else state
        summary = as_text(answer)
        return {
            "type": "session_finished",
            "status": "success",
            "summary": summary,
            "output": jsonable(state),
        }


def _store_transcripts_as_lists(graph: Any) -> None:
    """`TranscriptChannel` needs its own kind of checkpointer. Ours stores the same list in as little room."""
    for each in (graph, *(sub for _, sub in graph.get_subgraphs(recurse=True))):
        for key, channel in getattr(each, "channels", {}).items():
            if type(channel).__name__ == "TranscriptChannel":
                each.channels[key] = BinaryOperatorAggregate(list, add_messages)  # type: ignore[arg-type]
