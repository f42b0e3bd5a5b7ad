"""The Tree pane: the search as it grows, with its scores and its best path."""

from typing import ClassVar, Literal

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from agent_tui.ui.panes.browser import Browser, Parts, marked
from agent_tui.ui.panes.folds.tree import Row, Tree
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import line, spread
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, FAINT, MUTED, PLAIN, SUCCESS, TEAL, VIOLET, WARNING
from agent_tui_agents.english import plural
from agent_tui_graphs.protocol.events import Event, Thought

_LOOKS: dict[str, tuple[str, Style, Style]] = {  # the glyph, its style and the text's
    "current": ("▶", ACCENT, ACCENT + BOLD),
    "answer": ("◆", SUCCESS, SUCCESS + BOLD),
    "other answer": ("◇", SUCCESS, PLAIN),
    "best": ("★", WARNING, PLAIN),
    "pruned": ("×", MUTED, MUTED),
    "open": ("○", MUTED, PLAIN),
    "expanded": ("●", MUTED, PLAIN),
}
_LEGEND = Content.assemble(
    ("▶", "$accent"), " current ", ("★", "$warning"), " best ", ("◆", "$success"), " answer × pruned"
)


class TreePane(Browser):
    TITLE = "Tree"
    FRONT = frozenset({"thought"})
    EMPTY = (
        "Thoughts branch out here, with their scores.",
        "Ask a hard question, or press ^g and pick tree.",
    )
    LIST_SHARE = 0.68
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "close", "Fold the branch, or go to its parent", show=False),
        Binding("right,l", "open", "Unfold the branch, or go into it", show=False),
        Binding("space", "fold", "fold"),
        Binding("x", "wish('prune')", "prune"),
        Binding("e", "wish('explore')", "explore next"),
    ]

    def reset(self) -> None:
        super().reset()
        self.state = Tree()
        self.selected = ""
        self.wishes: dict[str, str] = {}  # asked for, and not yet seen to happen

    def apply(self, event: Event) -> bool:
        if event["type"] == "session_finished" and self.wishes:
            self.wishes.clear()
            self.stale = True
        if event["type"] == "thought" and event["status"] in ("pruned", "current"):
            self.wishes.pop(event["id"], None)
        return self.state.apply(event)

    def draw(self) -> None:
        # Rows are inserted above the cursor as the tree grows, so it holds on to a thought.
        if self.selected not in self.state.thoughts:
            self.following = True
        if not self.following:
            self.cursor = self.state.index(self.selected)
        super().draw()

    def select(self, index: int) -> None:
        self.selected = self.state.rows[max(0, min(index, self.count() - 1))].id
        super().select(index)

    def count(self) -> int:
        return len(self.state.rows)

    def live(self) -> int:
        return self.state.index(self.state.focus)

    def summary(self) -> tuple[str, str | Content]:
        count = len(self.state.thoughts)
        return (plural(count - 1, "thought"), _LEGEND) if count else ("", "")

    def _thought(self, index: int) -> Thought:
        return self.state.thoughts[self.state.rows[index].id]

    def _look(self, row: Row) -> str:
        status = "pruned" if row.cut else self.state.thoughts[row.id]["status"]
        on_best_path = row.id in self.state.best and row.id != self.state.root
        if status == "answer" and self.state.best and not on_best_path:
            return "other answer"
        return "best" if on_best_path and status in ("open", "expanded") else status

    def row(self, index: int, width: int) -> Strip:
        row, thought = self.state.rows[index], self._thought(index)
        glyph, glyph_style, text_style = _LOOKS[self._look(row)]
        guides = row.guides if len(row.guides) <= width // 3 else "…" + row.guides[1 - width // 3 :]
        score = thought.get("score")
        if score is None or not index:
            figure = "  ·  " * bool(index), MUTED
        else:
            colour = SUCCESS if score >= 0.7 else WARNING if score >= 0.4 else ERROR
            figure = f"{score:.2f} ", MUTED if row.cut else colour
        text = one_line(thought["text"], 2 * width), text_style if index else BOLD
        left = line((guides, FAINT), (f"{glyph} ", glyph_style), figure, text)
        tags = [self.wishes[row.id]] if row.id in self.wishes else []
        if row.id in self.state.folded:
            tags.append(f"▸ {len(self.state.children[row.id])}")
        return spread(left, line(" ".join(tags), style=VIOLET), width) if tags else left

    def subject(self, index: int) -> object:
        return self._thought(index)

    def detail(self, index: int) -> Parts:
        thought = self._thought(index)
        notes = (
            ("action ", TEAL, thought.get("action")),
            ("result ", TEAL, thought.get("result")),
            ("reflect", VIOLET, thought.get("reflection")),
        )
        text = document(thought["text"]) if thought["text"] else [Text()]
        return [*text, *(marked(label, style, note, MUTED) for label, style, note in notes if note)]

    def _fold(self, folded: bool) -> None:
        self.state.fold(self._thought(self.cursor)["id"], folded)
        self.select(self.cursor)

    def action_fold(self) -> None:
        if self.count():
            self._fold(self._thought(self.cursor)["id"] not in self.state.folded)

    def action_close(self) -> None:
        if self.count():
            thought = self._thought(self.cursor)
            if self.state.children[thought["id"]] and thought["id"] not in self.state.folded:
                self._fold(True)
            else:
                self.select(self.state.index(thought["parent"] or self.state.root))

    def action_open(self) -> None:
        if self.count():
            id = self._thought(self.cursor)["id"]
            if id in self.state.folded:
                self._fold(False)
            elif self.state.children[id]:
                self.select(self.cursor + 1)

    def action_wish(self, wish: Literal["prune", "explore"]) -> None:
        if not self.count():
            return
        if wish == "prune" and not self.cursor:
            self.notify("The root is the question itself. Select a thought below it.")
            return
        id = self._thought(self.cursor)["id"]
        self.engine.send({"type": wish, "thought": id})
        self.wishes[id] = "to prune" if wish == "prune" else "next"
        self.select(self.cursor)
