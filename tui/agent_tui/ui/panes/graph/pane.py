"""The Graph pane: follows the run through the graph, or goes where the user steers it."""

from collections.abc import Hashable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.pane import Pane
from agent_tui.ui.panes.folds.graph import END, START, GraphState, Level, Path
from agent_tui.ui.panes.graph.layout import lay_out
from agent_tui.ui.panes.graph.painting import Picture, display_name, label_width
from agent_tui.ui.panes.graph.shapes import Box, Diagram
from agent_tui.ui.panes.graph.view import DiagramView
from agent_tui.ui.text import duration
from agent_tui_agents.english import plural
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.link import Ready
lazy from agent_tui.ui.panes.inspector import Inspector


class GraphPane(Pane):
    TITLE = "Graph"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "move(-1, 0)", "Select the node to the left", show=False),
        Binding("right,l", "move(1, 0)", "Select the node to the right", show=False),
        Binding("up,k", "move(0, -1)", "Select the node above", show=False),
        Binding("down,j", "move(0, 1)", "Select the node below", show=False),
        Binding("enter", "inspect", "inspect"),
        Binding("space", "open", "open"),
        Binding("backspace", "leave", "out"),
        Binding("b", "breakpoint", "break"),
        Binding("f", "follow", "follow"),
        Binding("r", "retry", "Retry the node that failed", show=False),
        Binding("z", "zoom", "Zoom out to names alone, or back in", show=False),
    ]

    def __init__(self, engine: EngineClient) -> None:
        super().__init__(engine)
        self.view = DiagramView()
        self.breakpoints: set[Path] = set()
        self.zoomed_out = False
        self.diagram: Diagram | None = None
        self._diagrams: dict[Path, tuple[Hashable, Diagram]] = {}
        self.reset()

    def compose(self) -> ComposeResult:
        yield self.view

    def reset(self) -> None:
        self.state = GraphState()
        self.path: Path = ()
        self.selected = ""
        self.following = True
        self._ready: Ready | None = None

    def apply(self, event: Event) -> bool:
        self._take_settings()
        if event["type"] == "user_message" and not event["steering"]:
            self.following = True
        return self.state.apply(event)

    def _take_settings(self) -> None:
        if self.engine.ready and self.engine.ready is not self._ready:
            self._ready = self.engine.ready
            self.state.load(self._ready["topology"])

    @property
    def level(self) -> Level:
        return self.state.level(self.path)

    def draw(self) -> None:
        self._take_settings()
        self.path = self.state.known(self.path)
        if self.following:
            self._follow()
        level = self.level
        if not level.nodes or not self.size.height:
            return
        diagram = self.diagram = self._lay_out(level)
        if self.selected not in level.nodes:
            self.selected = next((name for name in level.nodes if name not in (START, END)), "")
        marked = {point[-1] for point in self.breakpoints if point[:-1] == self.path}
        picture = Picture(diagram, level, self.selected if self.has_focus else "", marked)
        self.view.show(picture, diagram, diagram.boxes.get(self.selected))
        self.set_status(self._whereabouts())
        self.border_subtitle = Content(self._hint())

    def _follow(self) -> None:
        """Stays in a subgraph that is still busy, so that parallel ones do not take turns at the view."""
        active = self.state.active
        deeper = active[: len(self.path)] == self.path
        if active and (deeper or not self.level.running):
            self.path, self.selected = active[:-1], active[-1]
        elif not active:
            self.path = self._wrapper()

    def _wrapper(self) -> Path:
        """A served pattern is one node with the graph's own name. What is inside it is the graph to show."""
        names = tuple(name for name in self.state.root.nodes if name not in (START, END))
        return self.state.known(names) if self._ready and names == (self._ready["graph"],) else ()

    def _lay_out(self, level: Level) -> Diagram:
        labels = {name: label_width(name, node) for name, node in level.nodes.items()}
        key = (*labels.items(), *level.edges.items(), self.size, self.zoomed_out)
        if self.path not in self._diagrams or self._diagrams[self.path][0] != key:
            width, height = self.size
            self._diagrams[self.path] = key, lay_out(labels, level.edges, width - 1, height, self.zoomed_out)
        return self._diagrams[self.path][1]

    def _whereabouts(self) -> str:
        graph = self._ready["graph"].rpartition("/")[2] if self._ready else ""
        inside = self.path[len(self._wrapper()) :]
        trail = [display_name(name) for name in (graph, *inside)] if inside else []
        if len(trail) > 3:
            trail[:-2] = ["…"]
        facts = [" › ".join(trail), f"step {self.state.step}" if self.state.step else ""]
        return " · ".join(filter(None, facts))

    def _hint(self) -> str:
        node = self.level.nodes.get(self.selected)
        if node and node.status == "error":
            keys = "enter says why · r retries" if self.has_focus else "f5 retries"
            return f"{display_name(self.selected)} failed · {keys}"
        if node and self.has_focus and node.seconds:
            figures = f"{plural(len(node.visits), 'visit')} · {duration(node.seconds)}"
            return f"{display_name(self.selected)} · {figures}"
        if not self.following:
            return "f follows the run"
        return "─ always  ╌ by choice  ▸ subgraph" if self.has_focus else ""

    def _go(self, path: Path, selected: str) -> None:
        self.path, self.selected, self.following = path, selected, False
        self.draw()

    def action_move(self, across: int, down: int) -> None:
        if not self.diagram or self.selected not in self.diagram.boxes:
            return
        here = self.diagram.boxes[self.selected]
        boxes = [box for box in self.diagram.boxes.values() if box.name not in (START, END)]

        def distance(box: Box) -> tuple[int, int]:
            return abs(box.row - here.row), abs(box.centre - here.centre)

        ahead = [
            box for box in boxes if across * (box.centre - here.centre) + down * (box.row - here.row) > 0
        ]
        self._go(self.path, min(ahead, key=distance, default=here).name)

    def action_open(self) -> None:
        if (node := self.level.nodes.get(self.selected)) and node.inner and node.inner.nodes:
            self._go((*self.path, self.selected), "")

    def action_leave(self) -> None:
        if self.path:
            self._go(self.path[:-1], self.path[-1])

    def action_follow(self) -> None:
        self.path, self.following = (), True
        self.draw()

    def action_zoom(self) -> None:
        self.zoomed_out = not self.zoomed_out
        self.draw()

    def action_inspect(self) -> None:
        node = self.level.nodes.get(self.selected)
        if node and node.visits:
            self.app.push_screen(Inspector(self.engine, (*self.path, self.selected), node.visits))
        elif node and node.inner:
            self.action_open()
        elif node:
            self.notify(f"{display_name(self.selected)} has not run yet.", markup=False)

    def action_breakpoint(self) -> None:
        if self.path and self.engine.ready and "server" in self.engine.ready:
            self.notify("A server stops only before nodes of the top graph.")
        elif self.selected:
            self.breakpoints ^= {(*self.path, self.selected)}
            self.engine.send({"type": "breakpoints", "nodes": [list(at) for at in sorted(self.breakpoints)]})
            self.draw()

    def action_retry(self) -> None:
        if self.state.root.status == "error":
            self.engine.send({"type": "continue"})
            self.action_follow()
        else:
            self.notify("No node has failed.")

    def on_click(self, event: events.Click) -> None:
        if self.diagram and (offset := event.get_content_offset(self.view)) and event.widget is self.view:
            x, y = self.view.cell_at(*offset)
            for box in self.diagram.boxes.values():
                hit = 0 <= x - box.x < box.width and 0 <= y - box.y < box.height
                if hit and box.name not in (START, END):
                    self._go(self.path, box.name)

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.stale = True
        self.flush()
