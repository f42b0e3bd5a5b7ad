"""Everything about one node's visits: what went in and came out, and each word the model saw and said."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.panes.browser import Parts, heading
from agent_tui.ui.panes.folds.graph import Path, Visit
from agent_tui.ui.panes.values import outline
from agent_tui.ui.render.document import document
from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.text import duration, one_line, safe
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, MUTED, SUCCESS, VIOLET
from agent_tui.ui.widgets.viewer import Viewer
from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol import queries


def _call_parts(title: str, call: queries.ModelCall) -> Parts:
    parts: Parts = [heading(f"{title} · {one_line(call['model'])}", ACCENT)]
    for message in call["messages"]:
        content = message.get("content", "")
        extras = {key: value for key, value in message.items() if key not in ("role", "content") and value}
        parts.append(Text(one_line(str(message.get("role", "message"))), VIOLET + BOLD))
        parts += document(content) if isinstance(content, str) else outline(content)
        parts += [*(outline(extras) if extras else ()), Text()]
    parts += [Text("raw reply", SUCCESS + BOLD), *document(call["reply"]), Text()]
    for label, value in (("schema", call.get("schema")), ("tools", call.get("tools"))):
        if value:
            parts += [Text(label, MUTED + BOLD), *outline(value), Text()]
    return parts


def _visit_parts(visit: queries.Visit) -> Parts:
    parts: Parts = []
    if visit["output"] is not None:
        parts += [heading("Output", ACCENT), *outline(visit["output"]), Text()]
    for number, call in enumerate(visit["calls"], 1):
        parts += _call_parts(f"Model call {number} of {len(visit['calls'])}", call)
    return [*parts, heading("Input", ACCENT), *outline(visit["input"])]


class Inspector(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "turn(-1)", "Earlier visit"),
        Binding("right,l", "turn(1)", "Later visit"),
    ]

    def __init__(self, engine: EngineClient, path: Path, visits: Sequence[Visit]) -> None:
        super().__init__("", "←→ visits · " * (len(visits) > 1) + "↑↓ scroll · esc close")
        self.engine, self.path, self.visits = engine, path, visits
        failed = [index for index, visit in enumerate(visits) if visit.outcome == "error"]
        self.index = failed[-1] if failed else len(visits) - 1
        self.viewer = Viewer()

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.viewer

    def on_mount(self) -> None:
        self.action_turn(0)

    def action_turn(self, by: int) -> None:
        self.index = (self.index + by) % len(self.visits)
        visit = self.visits[self.index]
        facts = [f"visit {self.index + 1} of {len(self.visits)}", f"step {visit.step}", visit.outcome]
        if visit.outcome != "running":
            facts.append(duration(visit.seconds))
        self.frame.border_title = Content(" · ".join([one_line(" › ".join(self.path)), *facts]))
        self.run_worker(self._load(visit), exclusive=True)

    async def _load(self, visit: Visit) -> None:
        parts: Parts = (
            [heading("Error", ERROR), *document(visit.error, "pytb"), Text()] if visit.error else []
        )
        self.viewer.show_parts(parts)
        try:
            parts += _visit_parts(await self.engine.query("visit", visit=visit.id))
        except Stop as stop:
            parts.append(Text(safe(str(stop)), MUTED))
        self.viewer.show_parts(parts)
