"""The State pane: the graph's values now, and what each step wrote."""

from typing import Any

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.panes.browser import Browser, Parts
from agent_tui.ui.panes.folds.graph import Visit
from agent_tui.ui.panes.folds.state import Writes
from agent_tui.ui.panes.values import outline
from agent_tui.ui.render.lines import line
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import ACCENT, BOLD, MUTED
from agent_tui_agents.english import plural
from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol.events import Event
lazy from agent_tui.ui.panes.inspector import Inspector


class StatePane(Browser):
    """The first row is the values; the steps follow, newest first."""

    TITLE = "State"
    EMPTY = ("Values and their changes appear here.", "Type a task and press enter.")
    LIST_SHARE = 0.35

    _asking = False

    def reset(self) -> None:
        super().reset()
        self.state = Writes()
        self.values: Any = None
        self.problem = ""
        self._asked = 0

    def apply(self, event: Event) -> bool:
        before = len(self.state.items)
        changed = self.state.apply(event)
        if self.cursor:
            self.cursor += len(self.state.items) - before
        return changed

    def draw(self) -> None:
        super().draw()
        if self._asked != self.state.version and not self._asking and not self.cursor:
            self._asking = True
            self.run_worker(self._ask())

    async def _ask(self) -> None:
        """One query at a time, however fast the steps come."""
        state = self.state
        self._asked = state.version
        try:
            values, problem = await self.engine.query("state"), ""
        except Stop as stop:
            values, problem = None, str(stop)
        if state is self.state:
            self.values, self.problem = values, problem
        self._asking, self.stale = False, True
        self.flush()

    def count(self) -> int:
        return len(self.state.items) + 1 if self.state.version else 0

    def live(self) -> int:
        return 0

    def summary(self) -> tuple[str, str]:
        return plural(len(self.state.items), "change") if self.state.items else "", ""

    def row(self, index: int, width: int) -> Strip:
        if not index:
            keys = ", ".join(self.values) if isinstance(self.values, dict) else ""
            return line(("Values now  ", BOLD), (one_line(keys), MUTED))
        step, event = self.state.items[-index]
        where = " › ".join([*event["path"], event["node"]])
        return line(
            (f"{step:>3} ", MUTED), one_line(where), "  ", (one_line(", ".join(event["changes"])), ACCENT)
        )

    def subject(self, index: int) -> object:
        return self.state.items[-index] if index else (self.values, self.problem)

    def detail(self, index: int) -> Parts:
        if index:
            return [*outline(self.state.items[-index].event["changes"])]
        return [Text(safe(self.problem), MUTED)] if self.values is None else [*outline(self.values)]

    def action_read(self) -> None:
        """Events hold only the start of each value. The inspector has all of it."""
        if not self.cursor:
            super().action_read()
            return
        step, event = self.state.items[-self.cursor]
        visit = Visit(event.get("visit", ""), step, "done", event["seconds"])
        self.app.push_screen(Inspector(self.engine, (*event["path"], event["node"]), [visit]))
