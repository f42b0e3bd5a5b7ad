"""The parts of a diagram, measured in terminal cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Cell = tuple[int, int]
Edges = Mapping[tuple[str, str], bool]  # from (source, target) to whether the edge is conditional


class BoxStyle(NamedTuple):
    height: int  # 4 has a line for figures, 3 puts them in the frame, 1 has no frame
    gap: int  # between boxes in a row
    reach: int  # the length of an arrow between neighbours in a row
    stem: int = 0  # rows of straight line between a box and a bend
    padding: int = 1  # on each side of a label


class Link(NamedTuple):
    """One drawn line. It stands for two edges when they run both ways."""

    source: str
    target: str
    conditional: bool
    two_way: bool
    hub: str = ""  # within a mesh, the peer from which its shared line is drawn

    @property
    def needs_line(self) -> bool:
        """Two peers of a mesh are already joined, by their lines to its hub."""
        return self.hub in ("", self.source, self.target)


def merge_edges(edges: Edges) -> list[Link]:
    links: dict[tuple[str, str], Link] = {}
    for (source, target), conditional in edges.items():
        if back := links.get((target, source)):
            links[target, source] = Link(target, source, conditional or back.conditional, True)
        else:
            links[source, target] = Link(source, target, conditional, False)
    return list(links.values())


@dataclass(eq=False)
class Box:
    """A node or, with no name, a lane one cell wide in which a line passes a row."""

    name: str
    row: int
    width: int = 1
    height: int = 1
    x: int = 0
    y: int = 0

    @property
    def framed(self) -> bool:
        return self.height > 1

    @property
    def centre(self) -> int:
        return self.x + self.width // 2

    @property
    def label_y(self) -> int:
        return self.y + self.framed

    @property
    def ports(self) -> range:
        """The columns at which a line may meet it from above or below."""
        margin = self.width > 2
        return range(self.x + margin, self.x + self.width - margin)


@dataclass(eq=False)
class Pin:
    """Where a line meets a box."""

    box: Box
    under: bool
    head: bool = False
    x: int = 0


@dataclass(eq=False)
class Net:
    """Pins that one horizontal line joins, in the channel between two rows."""

    pins: list[Pin] = field(default_factory=list)
    y: int = 0

    @property
    def span(self) -> range:
        columns = [pin.x for pin in self.pins]
        return range(min(columns), max(columns) + 1)


@dataclass
class Diagram:
    style: BoxStyle
    boxes: dict[str, Box]
    routes: dict[Link, list[Cell]]  # each runs from the source's edge to the target's
    width: int
    height: int
    clutter: float  # crossings, bends and length: the less, the easier to read
