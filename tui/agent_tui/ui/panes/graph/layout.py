"""Lays a graph out in the roomiest style that fits, with as little clutter as it can find."""

from collections.abc import Mapping
from typing import NamedTuple

from agent_tui.ui.panes.folds.graph import END, START
from agent_tui.ui.panes.graph.drafting import draft
from agent_tui.ui.panes.graph.meshes import find_meshes
from agent_tui.ui.panes.graph.rows import Dealer, Rows
from agent_tui.ui.panes.graph.shapes import Box, BoxStyle, Diagram, Edges, merge_edges

COMPACT = BoxStyle(height=3, gap=1, reach=3)
BARE = BoxStyle(height=1, gap=1, reach=3)
STYLE_COSTS = {  # roomiest first, each with the clutter that it must save to be chosen
    BoxStyle(height=4, gap=3, reach=5, stem=1): 0,
    BoxStyle(height=4, gap=2, reach=4): 2,
    BoxStyle(height=4, gap=1, reach=3): 4,
    COMPACT: 7,
    COMPACT._replace(padding=0): 10,
    BARE: 40,
}
OVERFLOW = 1000  # the least that not fitting costs
MOST_DEALS = 8  # for each style
EFFORT = 25_000  # cells drawn in all attempts, after which the best so far is taken


def lay_out(labels: Mapping[str, int], edges: Edges, width: int, height: int, bare: bool = False) -> Diagram:
    """`labels` holds the cells that each node's label takes. What cannot fit grows downwards."""
    search = _Search(labels, edges, width, height)
    found: list[tuple[float, Attempt]] = []
    for style, cost in ({BARE: 0} if bare else STYLE_COSTS).items():
        if all(cost < total for total, _ in found):
            attempts = search.attempts(style, must_fit=True)
            found += [(cost + attempt.cost, attempt) for attempt in attempts if attempt.cost < OVERFLOW]
    if not found:
        found = [(each.cost, each) for each in search.attempts(BARE if bare else COMPACT, must_fit=False)]
    return search.improve(min(found, key=lambda pair: pair[0])[1]).diagram


class Attempt(NamedTuple):
    cost: float
    rows: Rows
    diagram: Diagram


class _Search:
    def __init__(self, labels: Mapping[str, int], edges: Edges, width: int, height: int) -> None:
        self.labels, self.width, self.height = labels, width, height
        self.dealer, self.links = Dealer(labels, edges), find_meshes(merge_edges(edges))
        self.effort = EFFORT

    def _widths(self, style: BoxStyle) -> dict[str, int]:
        return {name: _box_width(name, label, style) for name, label in self.labels.items()}

    def _worth_improving(self, attempt: Attempt) -> bool:
        return self.effort > 0 and attempt.diagram.clutter > len(self.labels)

    def _attempt(self, rows: Rows, style: BoxStyle) -> Attempt:
        first = self._judge(rows, style, outside=False)
        if not self._worth_improving(first) or max(self._spans(rows), default=0) < 2:
            return first
        return min(first, self._judge(rows, style, outside=True), key=lambda attempt: attempt.cost)

    def _judge(self, rows: Rows, style: BoxStyle, outside: bool) -> Attempt:
        widths = self._widths(style)
        boxes = {
            name: Box(name, index, widths[name], _box_height(name, style))
            for index, row in enumerate(rows)
            for name in row
        }
        diagram = draft(boxes, self.links, style, self.width, outside)
        self.effort -= sum(map(len, diagram.routes.values())) + 10 * len(boxes)
        excess = 5 * max(0, diagram.width - self.width) + max(0, diagram.height - self.height) / 2
        return Attempt(diagram.clutter + (OVERFLOW + excess if excess else 0), rows, diagram)

    def _spans(self, rows: Rows) -> list[int]:
        at = {name: index for index, row in enumerate(rows) for name in row}
        return [abs(at[link.source] - at[link.target]) for link in self.links]

    def attempts(self, style: BoxStyle, must_fit: bool) -> list[Attempt]:
        spaced = {name: width + style.reach for name, width in self._widths(style).items()}
        deals = list(self.dealer.deals(spaced, self.width + style.reach))
        if must_fit:
            deals = [rows for rows in deals if _least_height(rows, style) <= self.height]
        # Drawing is the slow part, so it is kept for the deals in which few lines pass a row.
        deals.sort(key=lambda rows: sum(span - 1 for span in self._spans(rows) if span))
        attempts: list[Attempt] = []
        for rows in deals[:MOST_DEALS]:
            if self.effort > 0 or not (attempts or must_fit):
                attempts.append(self._attempt(rows, style))
        return attempts

    def improve(self, best: Attempt) -> Attempt:
        """While the picture is tangled, keeps any move of one node that helps."""
        nudges = self.dealer.nudges(best.rows)
        while self._worth_improving(best) and (rows := next(nudges, None)):
            attempt = self._attempt(rows, best.diagram.style)
            if attempt.cost < best.cost:
                best, nudges = attempt, self.dealer.nudges(rows)
        return best


def _box_height(name: str, style: BoxStyle) -> int:
    return 1 if name in (START, END) else style.height


def _box_width(name: str, label: int, style: BoxStyle) -> int:
    height = _box_height(name, style)
    return label + 2 if height == 1 else max(label + 2 + 2 * style.padding, 11 if height == 4 else 0)


def _least_height(rows: Rows, style: BoxStyle) -> int:
    return sum(max(_box_height(name, style) for name in row) + 1 for row in rows) - 1
