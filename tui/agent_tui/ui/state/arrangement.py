"""Which panes show, and where."""

from dataclasses import dataclass, field
from typing import NamedTuple

SIDE_BY_SIDE = 100  # columns from which the conversation and the panes share the screen
THREE_PANES = 160
SHORTEST_SPLIT = 22  # rows


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Slot(NamedTuple):
    """A place on the screen, the panes that take turns in it, and the one whose turn it is."""

    box: Box
    tabs: list[str]
    shown: str


@dataclass
class Arrangement:
    panes: list[str] = field(default_factory=list)  # the graph first
    front: str = "conversation"  # what shows when there is room for only one
    recent: list[str] = field(default_factory=list)  # the newest comes last, and shows in its slot
    pinned: bool = False
    maximised: bool = False

    def follow(self, pane: str) -> None:
        if not self.pinned:
            self._raise(pane)

    def choose(self, name: str) -> None:
        self.front = name
        self._raise(name)

    def _raise(self, pane: str) -> None:
        self.recent = [*(name for name in self.recent if name != pane), pane]

    def single(self, width: int, height: int) -> bool:
        return self.maximised or width < SIDE_BY_SIDE or height < SHORTEST_SPLIT

    def column(self, width: int, height: int) -> int:
        """The width of the conversation, and of the prompt below it."""
        if self.single(width, height):
            return width
        return width * 2 // 5 if width >= THREE_PANES else width // 2

    def slots(self, width: int, height: int, below: int) -> list[Slot]:
        """`below` rows under the conversation are taken; so are the screen's first and last."""
        left, body = self.column(width, height), height - 2
        talk = Box(0, 1, left, body - below)
        if self.single(width, height):
            return [Slot(talk, ["conversation", *self.panes], self.front)]
        slots = [Slot(talk, ["conversation"], "conversation")]
        if not self.panes:
            return slots
        right, upper = width - left, (body + 1) // 2
        graph, *others = self.panes
        slots.append(Slot(Box(left, 1, right, upper), [graph], graph))
        apart = width >= THREE_PANES and not set(others[:1]).isdisjoint(self.recent)  # never an unused pane
        groups = [others[:1], others[1:]] if apart else [others]
        for number, tabs in enumerate(groups):
            start, end = (left + right * edge // len(groups) for edge in (number, number + 1))
            shown = next((name for name in reversed(self.recent) if name in tabs), tabs[0])
            slots.append(Slot(Box(start, 1 + upper, end - start, body - upper), tabs, shown))
        return slots
