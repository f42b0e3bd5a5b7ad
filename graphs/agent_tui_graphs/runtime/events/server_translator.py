"""Events for a graph on a server. No callback of ours runs there, so they all come from its stream."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from agent_tui_agents.token_batch import Kind, TokenBatch
from agent_tui_graphs.protocol.queries import Visit
from agent_tui_graphs.runtime.events.custom import AGENT_EVENTS, PANE_EVENTS, custom_event
from agent_tui_graphs.runtime.events.json_messages import JsonMessage, messages_in, read_message, worded
from agent_tui_graphs.runtime.events.translator import acting_role, node_names
from agent_tui_graphs.runtime.events.values import changes_in, tool_outcome
from agent_tui_graphs.runtime.storage.journal import Journal, Outcome

MODES = ["tasks", "custom", "messages-tuple"]
KEPT_VISITS = 200  # each holds the whole state that its node was given


@dataclass
class Call:
    by: dict[str, str]  # its `call`, `role` and `visit`
    began: float
    tokens: TokenBatch
    pieces: list[str]
    usage: Mapping[str, Any]


class ServerTranslator:
    def __init__(self, journal: Journal, graph: str) -> None:
        self._journal, self._graph = journal, graph
        self.visits: dict[str, Visit] = {}
        self.interrupts: dict[str, Any] = {}  # raised in the run that is followed, by ID
        self.error = ""  # why that run failed
        self._roles: dict[str, str] = {}
        self._done: set[str] = set()  # a resumed run announces these visits again
        self._reporting: set[str] = set()  # visits that send their own model events, as our graphs do
        self._calls: dict[str, Call] = {}  # by the ID of the message that is being written
        self._seen: set[str] = set()  # messages, by ID
        self._streamed: set[str] = set()  # those whose tool calls are yet to come, with their node's result
        self._unnamed: set[str] = set()  # this turn's messages that were said before they had one

    def _emit(self, event: Any) -> None:
        self._journal.emit(event)

    def role(self, visit: str) -> str:
        return self._roles.get(visit, self._graph)

    def _by(self, visit: str) -> dict[str, str]:
        return {"role": self.role(visit), "visit": visit}

    def heard(self, given: Any) -> None:
        """The input that begins a turn."""
        self._unnamed.clear()
        self._emit({"type": "user_message", "role": "user", "message": worded(given), "steering": False})

    def close(self, outcome: Outcome) -> None:
        """Ends whatever the run left open."""
        for call in self._calls.values():
            call.tokens.flush()
        self._calls.clear()
        self._journal.sweep(outcome)

    def take(self, event: str, data: Any) -> None:
        mode, *namespace = event.split("|")
        if mode == "metadata":  # a run begins
            if self._journal.standing.nodes:  # again, on another worker
                self.close("cancelled")
            self.interrupts, self.error = {}, ""
        elif mode == "tasks" and "input" in data:
            self.started(tuple(namespace), data)
        elif mode == "tasks":
            self.finished(data)
        elif mode == "messages":
            self._token(read_message(data[0]), data[1])
        elif mode == "custom":
            self._custom(namespace, data)
        elif mode == "error":
            self.error = _reason(data)

    def started(self, namespace: tuple[str, ...], task: Mapping[str, Any]) -> None:
        visit, steps = task["id"], self._journal.standing.steps
        if visit in self._done or visit in self._journal.standing.nodes:
            return
        self._roles[visit] = acting_role(self._graph, namespace, task)
        self._seen.update(
            str(each.fields["id"]) for each in messages_in(task["input"]) if each.fields.get("id")
        )
        self.visits[visit] = {"input": task["input"], "output": None, "calls": []}
        if len(self.visits) > KEPT_VISITS:
            del self.visits[next(iter(self.visits))]
        where = {"visit": visit, "node": task["name"], "path": node_names(namespace)}
        self._emit({"type": "node_started", **where, "step": steps.get(visit, len(steps) + 1)})

    def finished(self, task: Mapping[str, Any]) -> None:
        visit, result = task["id"], task.get("result") or {}
        if visit not in self._journal.standing.nodes:
            return
        if not isinstance(result, dict):
            result = {"__root__": result}
        if not task.get("error"):
            for key in [key for key, call in self._calls.items() if call.by["visit"] == visit]:
                self._end_call(key)
        if task.get("interrupts"):
            for interrupt in task["interrupts"]:  # each enclosing graph reports it again
                self.interrupts.setdefault(interrupt["id"], interrupt | {"visit": visit})
            self._journal.finish_node(visit, "waiting", {})
        elif task.get("error"):
            self._journal.finish_node(visit, "error", {}, message=_reason(task["error"]))
        else:
            self._done.add(visit)
            if visit in self.visits:
                self.visits[visit]["output"] = result
            self.say(messages_in(result), visit)
            self._journal.finish_node(visit, "done", changes_in(result))

    def say(self, messages: Iterable[JsonMessage], visit: str = "", with_users: bool = False) -> None:
        """Shows those that are new, with their tool calls and results."""
        for message in messages:
            new = self._is_new(message)
            if visit in self._reporting:
                continue
            if new and message.kind == "human" and with_users:
                self.heard({"messages": [message.fields]})
            elif new and message.kind == "ai" and message.text:
                self._emit({"type": "said", "message": message.text, **self._by(visit)})
            elif new and message.kind == "tool":
                self._end_tool(message)
            if new or message.fields.get("id") in self._streamed:
                self._streamed.discard(str(message.fields.get("id")))
                for call in message.fields.get("tool_calls") or ():
                    about = {"id": str(call.get("id")), "tool": call["name"], "args": call.get("args") or {}}
                    self._emit({"type": "tool_started", **about, **self._by(visit)})

    def _is_new(self, message: JsonMessage) -> bool:
        """A node's message may get its ID only from the reducer, and then comes again with it."""
        key, calls = message.fields.get("id"), message.fields.get("tool_calls") or ()
        content = str(
            [
                message.kind,
                message.text,
                message.fields.get("tool_call_id"),
                *(call.get("id") for call in calls),
            ]
        )
        if not key:
            new = content not in self._unnamed
            self._unnamed.add(content)
            return new
        new = str(key) not in self._seen and content not in self._unnamed
        self._seen.add(str(key))
        return new

    def _end_tool(self, message: JsonMessage) -> None:
        started: Any = self._journal.standing.tools.get(str(message.fields.get("tool_call_id")))
        if started:
            self._emit(tool_outcome(started, message.fields.get("status") != "error", message.text))

    def _token(self, chunk: JsonMessage, metadata: Mapping[str, Any]) -> None:
        visit, key = (
            metadata.get("langgraph_checkpoint_ns", "").rpartition(":")[2],
            str(chunk.fields.get("id")),
        )
        from_model = chunk.kind == "ai" and "ls_provider" in metadata  # others come with their node's result
        if not from_model or visit in self._reporting or visit not in self._journal.standing.nodes:
            return
        if key not in self._calls:
            by = {"call": key, **self._by(visit)}
            self._calls[key] = Call(by, self._journal.now(), TokenBatch(partial(self._send_text, by)), [], {})
            model = str(metadata.get("ls_model_name") or metadata["ls_provider"])
            self._emit({"type": "model_started", "model": model, "loaded": True, **by})
        call = self._calls[key]
        call.tokens.add(
            "thinking", (chunk.fields.get("additional_kwargs") or {}).get("reasoning_content") or ""
        )
        call.tokens.add("text", chunk.text)
        call.pieces.append(chunk.text)
        call.usage = chunk.fields.get("usage_metadata") or call.usage
        if chunk.fields.get("chunk_position") == "last":
            self._end_call(key)

    def _send_text(self, by: dict[str, str], kind: Kind, text: str, tokens: int) -> None:
        self._emit({"type": "model_text", "kind": kind, "text": text, "tokens": tokens, **by})

    def _end_call(self, key: str) -> None:
        call = self._calls.pop(key)
        call.tokens.flush()
        finished = {
            "type": "model_finished",
            "outcome": "done",
            "prompt_tokens": call.usage.get("input_tokens", 0),
            "output_tokens": call.usage.get("output_tokens", len(call.pieces)),
            "window": 0,
            "load_s": 0,
            "read_s": 0,
            "write_s": self._journal.now() - call.began,
        }
        self._emit(finished | call.by)
        self._emit({"type": "said", "message": "".join(call.pieces), **call.by})
        self._seen.add(key)
        self._streamed.add(key)

    def _custom(self, namespace: list[str], data: Any) -> None:
        if event := custom_event(data, PANE_EVENTS | AGENT_EVENTS):
            if event["type"] == "model_started":
                self._reporting.update(part.rpartition(":")[2] for part in namespace)
                self._reporting.add(event.get("visit", ""))
                self._reporting.discard("")
            self._emit(event)


def _reason(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    kind, message = str(error.get("error") or error.get("type") or "Error"), str(error.get("message", ""))
    return message if message.startswith(kind) else f"{kind}: {message}"
