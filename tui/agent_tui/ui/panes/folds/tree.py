"""The newest tree of thoughts, and which of its rows are in view."""

from collections import defaultdict
from typing import NamedTuple

from agent_tui_graphs.protocol.events import Event, Thought


class Row(NamedTuple):
    id: str
    guides: str  # the lines that lead to it from its ancestors
    cut: bool  # it or an ancestor was pruned


class Tree:
    def __init__(self) -> None:
        self._clear("")

    def _clear(self, root: str) -> None:
        self.root = self.focus = root
        self.thoughts: dict[str, Thought] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        self.best: list[str] = []
        self.folded: set[str] = set()
        self._rows: list[Row] | None = None

    def apply(self, event: Event) -> bool:
        if event["type"] == "thought":
            self._add(event)
        elif event["type"] == "best_path":
            self.best = event["ids"]
        elif event["type"] == "session_finished" and event["status"] == "success" and self.best:
            self.focus = self.best[-1]
        else:
            return False
        return True

    def _add(self, thought: Thought) -> None:
        id, parent = thought["id"], thought["parent"]
        known = self.thoughts.get(id)
        if not self.thoughts or (parent is None and (known is None or known["text"] != thought["text"])):
            self._clear(id)
        elif known is None:
            self.children[parent if parent in self.thoughts and parent else self.root].append(id)
        if known is None or "pruned" in (known["status"], thought["status"]):
            self._rows = None
        self.thoughts[id] = thought
        if thought["status"] in ("current", "answer"):
            self.focus = id

    def fold(self, id: str, folded: bool) -> None:
        if folded and self.children[id]:
            self.folded.add(id)
        else:
            self.folded.discard(id)
        self._rows = None

    @property
    def rows(self) -> list[Row]:
        if self._rows is None:
            self._rows = []
            stack = [(self.root, "", "", False)] if self.thoughts else []
            while stack:
                id, guides, below, cut = stack.pop()
                cut = cut or self.thoughts[id]["status"] == "pruned"
                self._rows.append(Row(id, guides, cut))
                children = [] if id in self.folded else self.children[id]
                for index, child in enumerate(reversed(children)):
                    branch, stem = ("├─", "│ ") if index else ("╰─", "  ")
                    if len(children) == 1 and guides:
                        branch = stem = ""  # a chain of steps reads straight down, and keeps its width
                    stack.append((child, below + branch, below + stem, cut))
        return self._rows

    def index(self, id: str) -> int:
        """The row of the thought or, if it is folded away, of its nearest ancestor in view."""
        positions = {row.id: index for index, row in enumerate(self.rows)}
        for _ in self.thoughts:
            if id in positions or id not in self.thoughts:
                break
            id = self.thoughts[id]["parent"] or self.root
        return positions.get(id, 0)
