"""The main screen: messages from the engine go to its widgets, and keys go to actions."""

import re
import time
from collections.abc import Awaitable
from difflib import get_close_matches
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from agent_tui.ui.actions import ACTIONS
from agent_tui.ui.body.layout import ScreenBody
from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.keys import key_name
from agent_tui.ui.render import bars
from agent_tui.ui.state.activity import Activity
from agent_tui.ui.state.choices import TRUST, trust_request
from agent_tui.ui.theme import ERROR, MUTED
from agent_tui.ui.widgets.field import Field
from agent_tui_agents.errors import Stop
from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.link import Message, Opened, Ready, Refused

LONGEST_TOAST = 160  # a longer refusal stays in the conversation, where there is time to read it
_SLASH = re.compile(r"/([a-z]+)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_STREAMED = ("model_text", "tool_output")
_FIRST_PANE = {"agent": "state", "repair": "tests", "supervisor": "reflection"}


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.key, f"do({name!r})", action.title, show=False, priority=True)
        for name, action in ACTIONS.items()
    ]

    def __init__(self, engine: EngineClient) -> None:
        super().__init__()
        self.engine = engine
        self.activity = Activity()
        self.body = ScreenBody(engine, self.answer, {name: action.title for name, action in ACTIONS.items()})
        self.form_values: dict[str, dict[str, str]] = {}  # each form's last entries
        self._answered: set[str] = set()  # sent to the engine, and not yet confirmed
        self._declined = ""  # the project settings that the user would not trust

    def compose(self) -> ComposeResult:
        yield self.body

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self.draw_bars, pause=True)
        self.body.place()
        self._draw()

    async def listen(self) -> None:
        await self.body.load_panes()
        async for batch in self.engine.link.messages():
            self.receive(batch)
        if not self.engine.gone:
            self.receive(
                [{"type": "refused", "message": "The engine stopped.", "usage": False, "fatal": True}]
            )

    def receive(self, batch: list[Message]) -> None:
        """Folds the whole batch, then draws once."""
        before, phase = self._layout_facts(), self.activity.phase
        for message in batch:
            match message["type"]:
                case "ready":
                    self._configure(message)
                case "opened":
                    self._open(message)
                case "reply":
                    self.engine.resolve(message)
                case "refused":
                    self._refuse(message)
                case _:
                    self._apply(message)
        if not self.body.is_attached:
            return
        if phase == self.activity.phase and all(message["type"] in _STREAMED for message in batch):
            self.body.draw_views()  # the meters can wait for the clock
        else:
            self._draw(before)

    def _configure(self, ready: Ready) -> None:
        if not self.engine.ready or self.engine.ready["graph"] != ready["graph"]:
            graph = ready["graph"]
            self.body.arrangement.follow("state" if ready["own_graph"] else _FIRST_PANE.get(graph, graph))
        self.engine.ready, self.activity.window = ready, 0
        for pane in self.body.panes.values():
            pane.stale = True

    def _open(self, opened: Opened) -> None:
        self.engine.session, self.activity = opened["session"], Activity()
        self.engine.approvals.clear()
        self._answered.clear()
        self.body.conversation.reset()
        for pane in self.body.panes.values():
            pane.reset()
            pane.stale = True
        for event in opened["events"]:
            self._apply(event)
        if not opened["running"]:
            self.activity.stop(unfinished=opened["unfinished"])
            self.body.conversation.transcript.settle()
        self.activity.running = opened["running"]

    def _refuse(self, refused: Refused) -> None:
        self._answered.clear()  # if it was an answer, its question comes back
        transcript = self.body.conversation.transcript
        if refused["fatal"] or len(refused["message"]) > LONGEST_TOAST:
            transcript.note(refused["message"], "bad")
        else:
            self.notify(refused["message"], severity="error", timeout=10)
        if not refused["fatal"]:
            return
        self.engine.lose(refused["message"])
        if self.engine.ready is None:
            self.app.exit(refused["message"], return_code=2 if refused["usage"] else 1)
        self.activity.stop(unfinished=False)
        self.engine.approvals.clear()
        transcript.settle()

    def _apply(self, event: Event) -> None:
        self.activity.apply(event)
        self.body.conversation.transcript.apply(event)
        if event["type"] == "approval_requested":
            self.engine.approvals[event["id"]] = event
            self._answered.discard(event["id"])
        elif event["type"] == "approval_resolved":
            self.engine.approvals.pop(event["id"], None)
        for name, pane in self.body.panes.items():
            pane.stale |= pane.apply(event)
            if event["type"] in pane.FRONT and not self._reading_a_tab():
                self.body.arrangement.follow(name)

    def _reading_a_tab(self) -> bool:
        """A pane is never taken from under the user's hands."""
        return self.body.focused_view in self.body.arrangement.panes[1:]

    def _waiting(self) -> list[ApprovalRequested]:
        waiting = [request for id, request in self.engine.approvals.items() if id not in self._answered]
        settings = self.engine.ready.get("untrusted", "") if self.engine.ready else ""
        if settings and settings != self._declined:
            waiting.insert(0, trust_request(settings))
        return waiting

    def answer(self, id: str, decision: Decision, text: str | None) -> None:
        if id == TRUST and self.engine.ready:
            self._declined = self.engine.ready.get("untrusted", "")
            if decision == "approve":
                self.engine.send({"type": "configure", "flags": {}, "trust": True})
        elif id in self.engine.approvals:
            self._answered.add(id)
            self.engine.answer(id, decision, text)
        self._draw(self._layout_facts())

    @property
    def _form(self) -> dict[str, Any]:
        return self.engine.ready.get("input_schema", {}) if self.engine.ready else {}

    def _layout_facts(self) -> object:
        return self.body.arrangement.recent[-1:], len(self.body.todos.lines)

    def _draw(self, before: object = None) -> None:
        body = self.body
        todos = body.conversation.transcript.todos
        done = sum(todo["status"] == "done" for todo in todos)
        body.todos.show(*bars.checklist(todos if self.activity.running or self.activity.unfinished else []))
        if (title := f"To do · {done} of {len(todos)} done") != body.todos.border_title:
            body.todos.border_title = title
        if body.approval.present(self._waiting()) or before != self._layout_facts():
            body.place()
        body.draw_views()
        placeholder = (
            "Steer the run" if self.activity.running else "Give a task · @ for files · / for commands"
        )
        if self.engine.ready and "server" in self.engine.ready:
            placeholder = "The run is going" if self.activity.running else "Give a task · / for commands"
        if self._form and not self.activity.running:
            placeholder = "Press Enter to fill in the graph's input"
        body.prompt.placeholder = "Type your answer" if body.approval.takes_words else placeholder
        self.draw_bars()

    def draw_bars(self) -> None:
        engine, activity, width = self.engine, self.activity, self.app.size.width
        waiting = len(self._waiting())
        state = bars.doing(activity, waiting, time.time())
        if engine.gone or not engine.ready:
            state = Text("✗ the engine has stopped", ERROR) if engine.gone else Text("◌ starting", MUTED)
        self.body.header.show(bars.header(engine.ready, activity, width))
        self.body.status.show(bars.status(state, self._hints(), width))
        busy = activity.running and not activity.paused and not waiting
        (self._clock.resume if busy else self._clock.pause)()
        self.app.title = ("? waiting for you · " if waiting else "● " if busy else "") + "agent-tui"

    def _hints(self) -> list[tuple[str, str]]:
        activity, own = self.activity, []
        if self.body.focused_view:
            shown = {
                active.binding.action: active.binding for active in reversed(self.active_bindings.values())
            }
            own = [
                (key_name(b.key_display or b.key), b.description.lower()) for b in shown.values() if b.show
            ]
            own = [("esc", "answer" if self.body.approval.request else "back"), *reversed(own)]
            names = ["maximise"]
        elif activity.paused:
            names = ["continue", "step", "stop"]
        elif activity.running and "server" in (self.engine.ready or {}):
            names = ["stop", "commands"]  # a server cannot pause a run
        elif activity.running:
            names = ["stop", "pause", "commands"]
        else:
            names = ["continue"] * activity.unfinished + ["commands", "sessions", "rewind"]
        if self.body.approval.request and self.focused is self.body.prompt:
            own = [("tab", "answers")]
        return [*own, *((key_name(ACTIONS[name].key), name) for name in [*names, "help"])]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The prompt keeps the keys that it has a use for."""
        if action != "do" or self.focused is not self.body.prompt:
            return True
        return not self.body.prompt.wants(ACTIONS[str(parameters[0])].key)

    def action_do(self, name: str, argument: str = "") -> None:
        if work := ACTIONS[name].run(self, argument):
            self.run_worker(self._explained(work), name)

    async def _explained(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Stop as stop:
            self.notify(str(stop), severity="warning", timeout=10)

    def on_field_submitted(self, event: Field.Submitted) -> None:
        text, approval = event.text.strip(), self.body.approval
        command = _SLASH.fullmatch(text)
        if command and command[1].lower() in ACTIONS:
            self.action_do(command[1].lower(), command[2] or "")
        elif command and (
            (close := get_close_matches(command[1].lower(), ACTIONS, 1, 0.75)) or not command[2]
        ):
            advice = f"Did you mean /{close[0]}?" if close else "Type / to see them all."
            self.notify(f"There is no command /{command[1]}. {advice}", severity="warning")
            self.body.prompt.fill(event.text)
        elif text and approval.request and approval.takes_words:
            self.answer(approval.request["id"], "respond", text)
        elif self.engine.gone:
            self.body.prompt.fill(event.text)
        elif self._form and not self.activity.running and (self._form.get("required") or not text):
            self.action_do("input", text)
        elif text:
            self.engine.send({"type": "send", "text": text})
            self.body.conversation.action_end()

    def on_descendant_focus(self) -> None:
        self.draw_bars()

    def on_screen_suspend(self) -> None:
        self.body.approval.give_up_focus()

    def on_screen_resume(self) -> None:
        self.body.approval.take_focus()

    def on_resize(self) -> None:
        self.draw_bars()

    def on_paste(self, event: events.Paste) -> None:
        self.body.go_home()
        self.body.prompt.on_paste(event)
