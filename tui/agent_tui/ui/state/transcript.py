"""The conversation, as a list of blocks."""

from dataclasses import dataclass
from typing import Any, Literal

from agent_tui.ui.text import duration, evidence, standing
from agent_tui_agents.english import plural
from agent_tui_agents.events import ApprovalRequested, ModelFinished, ModelText, Said, Todo
from agent_tui_graphs.protocol.events import ApprovalResolved, Event, SessionFinished

LIVE_OUTPUT = 20_000  # characters kept of a running tool's output

Kind = Literal["user", "speech", "thinking", "working", "route", "step", "note", "end", "void"]
Mood = Literal["plain", "busy", "good", "bad", "warning"]

_MOODS: dict[str, Mood] = {"info": "plain", "warning": "warning", "error": "bad"}
_DECISIONS = {
    "approve": "you approved",
    "reject": "you rejected",
    "edit": "you edited it",
    "always": "you chose to",
    "respond": "you answered",
    "accept": "you accepted",
    "withdrawn": "not answered",
}
_STREAMS: dict[str, Kind] = {"text": "speech", "thinking": "thinking", "private": "working"}
_MAIN_ARGUMENTS = ("command", "pattern", "path", "query", "expression", "url", "question")


@dataclass(slots=True, eq=False)
class Block:
    """A `step` is one line (title, subject, result) that unfolds to show its text."""

    kind: Kind
    text: str = ""
    role: str = ""
    title: str = ""
    subject: str = ""
    result: str = ""
    language: str = "text"
    mood: Mood = "plain"
    unfolded: bool = False


class Transcript:
    """Blocks keep their index: one that is taken back becomes `void`."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.todos: list[Todo] = []
        self._busy: dict[tuple[Kind, str], Block] = {}  # by model call or tool call
        self._streamed: dict[str, Block] = {}
        self._asked: dict[str, ApprovalRequested] = {}
        self._last_said = ""
        self._started = 0.0

    def apply(self, event: Event) -> None:
        role, message = event.get("role", ""), event.get("message", "")
        match event["type"]:
            case "model_text":
                self._stream(event)
            case "model_finished":
                self._end_call(event)
            case "said":
                self._say(event)
            case "session_started":
                self._started, self._last_said = event.get("time", 0), ""
            case "user_message":
                self._add(Block("user", message, result="steering" if event["steering"] else ""))
            case "routed":
                route = Block("route", event["reason"], role, title=event["to"], subject=event["brief"])
                self._add(route)
            case "tool_started":
                step = Block("step", "", role, event["tool"], _subject(event["args"]), mood="busy")
                if ("step", event["id"]) not in self._busy:
                    self._busy["step", event["id"]] = self._add(step)
            case "tool_output":
                if block := self._busy.get(("step", event["id"])):
                    block.text = (block.text + event["text"])[-LIVE_OUTPUT:]
            case "tool_finished":
                block = self._busy.pop(("step", event["id"]), None)
                block = block or self._add(Block("step", role=role, title=event["tool"]))
                block.text, block.result = event.get("diff") or event["output"], message
                block.language = "diff" if event.get("diff") else "text"
                block.mood = "good" if event["ok"] else "bad"
            case "todos":
                self.todos = event["items"]
            case "notice":
                self.note(message, _MOODS.get(event["level"], "plain"))
            case "approval_requested":
                self._asked[event["id"]] = event
            case "approval_resolved":
                self._decide(event)
            case "session_finished":
                self._finish(event)
            case _:
                if milestone := _milestone(event):
                    milestone.role = role
                    self._add(milestone)

    def note(self, text: str, mood: Mood = "plain") -> None:
        self._add(Block("note", text, mood=mood))

    def settle(self) -> None:
        """Nothing is running any more, whatever was left half done."""
        for block in self._busy.values():
            block.mood, block.result = "warning", "stopped"
            block.kind = "void" if block.kind == "working" else block.kind
        self._busy.clear()
        self._streamed.clear()

    def last_answer(self) -> str:
        return next((block.text for block in reversed(self.blocks) if block.kind == "speech"), "")

    def _add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def _stream(self, event: ModelText) -> None:
        call = event["call"]
        if event["kind"] != "thinking" and (thinking := self._busy.pop(("thinking", call), None)):
            thinking.mood = "plain"
        if event["kind"] == "private" and not event.get("readable"):
            return
        kind = _STREAMS[event["kind"]]
        if (kind, call) not in self._busy:
            self._busy[kind, call] = self._add(Block(kind, role=event.get("role", ""), mood="busy"))
            if kind == "speech":
                self._streamed[call] = self._busy[kind, call]
        self._busy[kind, call].text += event["text"]

    def _end_call(self, event: ModelFinished) -> None:
        for kind in _STREAMS.values():
            if block := self._busy.pop((kind, event["call"]), None):
                block.mood = "plain"
                if event["outcome"] == "retry" or kind == "working":  # its result gets a block of its own
                    block.kind = "void"
                elif event["outcome"] != "done":
                    block.mood, block.result = "warning", "cut off"

    def _say(self, event: Said) -> None:
        text, call = event.get("message", ""), event.get("call", "")
        block = self._streamed.pop(call, None) or self._add(Block("speech"))
        if self._busy.pop(("speech", call), None):
            block.mood = "plain"
        block.kind = "speech" if text.strip() else "void"
        block.text, block.role = text, event.get("role", block.role)
        self._last_said = text.strip() or self._last_said

    def _decide(self, event: ApprovalResolved) -> None:
        if asked := self._asked.pop(event["id"], None):
            decision, text = event["decision"], event.get("text", "")
            block = Block("step", asked["preview"], title=_DECISIONS[decision], language=asked["language"])
            block.role = asked.get("role", "")
            if decision in ("reject", "withdrawn"):  # otherwise the next step says what it was
                block.subject, block.result, block.mood = f"({asked.get('message', '')})", text, "warning"
            elif decision != "edit":
                block.subject = asked["choices"].get("always", "") if decision == "always" else text
            self._add(block)

    def _finish(self, event: SessionFinished) -> None:
        status, summary = event["status"], event["summary"].strip()
        if status == "waiting":
            return
        self.settle()
        reported = event.get("answered") and self._last_said and self._last_said in summary  # part by part
        if (
            summary
            and not reported
            and summary not in (self._last_said, self.blocks and self.blocks[-1].text.strip())
        ):
            if status == "success":
                self._add(Block("speech", summary, event.get("role", "")))
            elif status == "failed":
                self.note(summary, "bad")
        took = duration(max(event.get("time", 0) - self._started, 0))
        spent = [f"{name} {duration(s)}" for name, s in event.get("spent", {}).items() if s >= 0.05]
        word = {"success": "done in", "failed": "failed after", "cancelled": "stopped after"}[status]
        mood: Mood = "good" if status == "success" else "bad" if status == "failed" else "warning"
        if event.get("checked") is False:
            word, mood = "done, unchecked, in", "plain"
        elif status == "failed" and event.get("answered"):
            word = "not done after"
        self._add(Block("end", " · ".join(spent), title=f"{word} {took}", mood=mood))


def _subject(args: dict[str, Any]) -> str:
    named = [args[name] for name in _MAIN_ARGUMENTS if args.get(name)]
    return " ".join(map(str, named or [v for v in args.values() if isinstance(v, str | int | float)]))


def _milestone(event: Event) -> Block | None:
    """One line for work whose detail is in a side pane, so that the conversation never falls silent."""
    message = event.get("message", "")
    match event["type"]:
        case "draft":
            words = plural(len(event["text"].split()), "word")
            return Block("step", event["text"], "", f"draft {event['round']}", "", words, "markdown")
        case "critique":
            problems = "\n".join(f"- {problem}" for problem in event["problems"])
            verdict = "accepted" if event["accepted"] else plural(len(event["problems"]), "problem")
            mood: Mood = "good" if event["accepted"] else "warning"
            return Block("step", problems, "", "critique", "", verdict, "markdown", mood)
        case "plan_step" if "member" in event["step"] and "evidence" in event["step"]:
            step = event["step"]
            closed: dict[str, Mood] = {"done": "good", "failed": "bad"}
            word = "not done" if step["status"] == "failed" else standing(step)
            return Block("step", "", "", word, evidence(step), mood=closed.get(standing(step), "warning"))
        case "plan" if len(event["steps"]) > 1:
            steps = "\n".join(f"{step['id']}. {step['action']}" for step in event["steps"])
            return Block("step", steps, title="plan", result=plural(len(event["steps"]), "step"))
        case "attempt_started":
            return Block("step", title=f"attempt {event['attempt']}")
        case "changes_applied" if event["final"]:
            return Block("step", event["diff"], "", "applied", message, language="diff", mood="good")
        case "tests_failed" if event["attempt"] == 0:
            return Block("step", event["output"], "", "test", event["command"], "fails", mood="bad")
        case "tests_passed":
            return Block("step", event["output"], "", "test", event["command"], "passes", mood="good")
        case "node_finished" if event.get("traceback"):
            return Block("step", event["traceback"], "", event["node"], "", "raised", "pytb", "bad")
        case "paused":
            return Block("note", f"Paused before {' › '.join([*event['path'], event['node']])}.")
        case "rewound":
            return Block("note", message or "Rewound.")
    return None
