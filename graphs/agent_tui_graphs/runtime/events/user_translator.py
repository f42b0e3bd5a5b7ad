"""Events for a user's graph, which reports nothing by itself: its model calls, tools and messages."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, convert_to_openai_messages
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from agent_tui_agents.token_batch import Kind, TokenBatch
from agent_tui_graphs.runtime.events.custom import PANE_EVENTS, custom_event
from agent_tui_graphs.runtime.events.translator import Translator, acting_role, explain
from agent_tui_graphs.runtime.events.values import as_text, jsonable, tool_outcome
from agent_tui_graphs.runtime.storage.session import Session


@dataclass
class Call:
    by: dict[str, str]  # its `call`, `role` and `visit`
    record: dict[str, Any]
    private: bool
    window: int
    tokens: TokenBatch
    began: float = field(default_factory=time.monotonic)


class UserTranslator(Translator):
    modes = (*Translator.modes, "messages")  # which also makes the models stream

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session.journal, [])
        self._session, self._name = session, name
        self._calls: dict[UUID, Call] = {}
        self._roles: dict[str, str] = {}
        self._said: set[str] = set()

    def hooks(self) -> list[BaseCallbackHandler]:
        return [Listener(self)]

    def _emit(self, event: Any) -> None:
        self.journal.emit(event)

    def started(self, namespace: tuple[str, ...], task: Mapping[str, Any], step: int) -> None:
        self._roles[task["id"]] = acting_role(self._name, namespace, task)
        super().started(namespace, task, step)

    def role(self, visit: str) -> str:
        return self._roles.get(visit, self._name)

    def _actor(self, metadata: dict[str, Any]) -> dict[str, str]:
        visit = metadata.get("langgraph_checkpoint_ns", "").rpartition(":")[2]
        return {"role": self.role(visit), "visit": visit}

    def take(self, namespace: tuple[str, ...], mode: str, data: Any) -> None:
        if mode == "custom":
            self._custom(data)
        elif mode == "messages":
            self._message(*data)
        else:
            super().take(namespace, mode, data)

    def _custom(self, data: Any) -> None:
        if event := custom_event(jsonable(data), PANE_EVENTS):
            if event["type"] == "said":
                self._said.add(event.get("message", ""))
            self._emit(event)

    def _message(self, message: Any, metadata: dict[str, Any]) -> None:
        """One that a node wrote itself. Those of a model were said when its call ended."""
        whole = isinstance(message, AIMessage) and not isinstance(message, AIMessageChunk)
        if whole and message.text and message.text not in self._said:
            self._emit({"type": "said", "message": str(message.text), **self._actor(metadata)})

    def on_chat_model_start(self, run: UUID, _: Any, prompts: list[list[BaseMessage]], **about: Any) -> None:
        metadata, asked = about.get("metadata") or {}, about.get("invocation_params") or {}
        by = {"call": run.hex[-12:], **self._actor(metadata)}
        if by["visit"] not in self.journal.standing.nodes:
            return  # a thread that outlived its cancelled run
        model = str(metadata.get("ls_model_name") or asked.get("_type") or "model")
        record = {"model": model, "messages": jsonable(convert_to_openai_messages(prompts[0]))}
        record |= {"tools": jsonable(asked["tools"])} if asked.get("tools") else {}
        private, tokens = "nostream" in (about.get("tags") or ()), TokenBatch(partial(self._send_text, by))
        self._calls[run] = Call(by, record, private, asked.get("num_ctx") or 0, tokens)
        self._emit({"type": "model_started", "model": model, "loaded": True, **by})

    def on_llm_new_token(self, run: UUID, token: Any, chunk: Any = None, **_: Any) -> None:
        call, message = self._calls.get(run), getattr(chunk, "message", None)
        if call is None or message is None:
            return
        thinking = message.additional_kwargs.get("reasoning_content")
        call.tokens.add("thinking", thinking or "")
        call.tokens.add("private" if call.private else "text", str(message.text))

    def _send_text(self, by: dict[str, str], kind: Kind, text: str, tokens: int) -> None:
        if by["call"] in self.journal.standing.calls:
            self._emit({"type": "model_text", "kind": kind, "text": text, "tokens": tokens, **by})

    def on_llm_end(self, run: UUID, result: Any, **_: Any) -> None:
        if run in self._calls:
            self._end_call(run, result.generations[0][0].message, "done")

    def on_llm_error(self, run: UUID, error: BaseException, **_: Any) -> None:
        if run in self._calls:
            self._end_call(run, AIMessage(explain(error)), "failed")

    def _end_call(self, run: UUID, reply: AIMessage, outcome: str) -> None:
        call = self._calls.pop(run)
        call.tokens.flush()
        if call.by["call"] not in self.journal.standing.calls:
            return
        text, about = str(reply.text), reply.response_metadata
        calls = [as_text({"name": each["name"], "args": each["args"]}) for each in reply.tool_calls]
        self._session.record_call(
            call.by["visit"], call.record | {"reply": "\n".join([text, *calls]).strip()}
        )
        usage: dict[str, Any] = dict(reply.usage_metadata or {})
        cut = "length" in (about.get("done_reason"), about.get("finish_reason"))
        finished = {
            "type": "model_finished",
            "outcome": "cut" if cut else outcome,
            "prompt_tokens": usage.get("input_tokens", 0),
            "output_tokens": usage.get("output_tokens", 0),
            "window": call.window,
            "load_s": (about.get("load_duration") or 0) / 1e9,
            "read_s": (about.get("prompt_eval_duration") or 0) / 1e9,
            "write_s": (about.get("eval_duration") or 0) / 1e9 or time.monotonic() - call.began,
        }
        self._emit(finished | call.by)
        if outcome == "done" and not call.private:
            self._said.add(text)
            self._emit({"type": "said", "message": text, **call.by})

    def on_tool_start(self, run: UUID, tool: dict[str, Any], text: str, **about: Any) -> None:
        by = self._actor(about.get("metadata") or {})
        if by["visit"] in self.journal.standing.nodes:
            args = jsonable(about.get("inputs") or {})
            self._emit(
                {"type": "tool_started", "id": run.hex[-12:], "tool": tool["name"], "args": args, **by}
            )

    def on_tool_end(self, run: UUID, output: Any, **_: Any) -> None:
        if isinstance(output, Command) and isinstance(output.update, dict) and output.update.get("messages"):
            output = output.update["messages"][-1]
        content = getattr(output, "content", output)
        self._end_tool(run, getattr(output, "status", "") != "error", as_text(content))

    def on_tool_error(self, run: UUID, error: BaseException, **_: Any) -> None:
        waits = isinstance(error, GraphBubbleUp)  # an interrupt, or a hand-over to the parent graph
        self._end_tool(run, waits, "passed control on" if waits else explain(error))

    def _end_tool(self, run: UUID, ok: bool, output: str) -> None:
        started: Any = self.journal.standing.tools.get(run.hex[-12:])
        if started:
            self._emit(tool_outcome(started, ok, output))


def _relayed(name: str) -> Callable[..., None]:
    def relay(self: "Listener", *args: Any, run_id: UUID, **details: Any) -> None:
        def call() -> None:
            getattr(self.translator, name)(run_id, *args, **details)

        if threading.current_thread() is self.thread:
            call()
        elif not self.loop.is_closed():
            self.loop.call_soon_threadsafe(call)

    return relay


class Listener(BaseCallbackHandler):
    """Brings LangChain's callbacks, from whichever thread, to the translator on the event loop."""

    run_inline = True

    def __init__(self, translator: UserTranslator) -> None:
        self.translator = translator
        self.loop, self.thread = asyncio.get_running_loop(), threading.current_thread()

    on_chat_model_start = _relayed("on_chat_model_start")
    on_llm_new_token = _relayed("on_llm_new_token")
    on_llm_end = _relayed("on_llm_end")
    on_llm_error = _relayed("on_llm_error")
    on_tool_start = _relayed("on_tool_start")
    on_tool_end = _relayed("on_tool_end")
    on_tool_error = _relayed("on_tool_error")
