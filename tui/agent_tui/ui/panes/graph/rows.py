"""Ways to deal a graph's nodes into rows. The layout tries each and keeps the tidiest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from agent_tui.ui.panes.folds.graph import END, START
from agent_tui.ui.panes.graph.shapes import Edges

Rows = list[list[str]]


class Dealer:
    def __init__(self, nodes: Iterable[str], edges: Edges) -> None:
        self.after: dict[str, list[str]] = {node: [] for node in nodes}
        self.beside: dict[str, list[str]] = {node: [] for node in self.after}
        position = {node: index for index, node in enumerate(self.after)}
        for source, target in sorted(edges, key=lambda edge: position[edge[1]]):
            if source != target:
                self.after[source].append(target)
                self.beside[source].append(target)
                self.beside[target].append(source)
        self.order = self._flow_order()
        self.depth, self.previous = self._longest_paths(two_way=True)

    def _flow_order(self) -> list[str]:
        """An order in which only the edges that close a cycle point backwards."""
        seen: set[str] = set()
        order: list[str] = []
        for root in sorted(self.after, key=lambda node: node != START):
            finished: list[str] = []
            stack = [] if root in seen else [(root, reversed(self.after[root]))]
            seen.add(root)
            while stack:
                following = next((node for node in stack[-1][1] if node not in seen), None)
                if following is None:
                    finished.append(stack.pop()[0])
                else:
                    seen.add(following)
                    stack.append((following, reversed(self.after[following])))
            order += reversed(finished)
        return sorted(order, key=lambda node: node == END)

    def _longest_paths(self, two_way: bool) -> tuple[dict[str, int], dict[str, str]]:
        position = {node: index for index, node in enumerate(self.order)}
        depth = dict.fromkeys(self.order, 0)
        previous: dict[str, str] = {}
        for node in self.order:
            for target in self.after[node]:
                counts = position[target] > position[node] and (two_way or node not in self.after[target])
                if counts and depth[target] <= depth[node]:
                    depth[target], previous[target] = depth[node] + 1, node
        return depth, previous

    def _distances(self, origins: list[str], steps: Mapping[str, list[str]]) -> dict[str, int]:
        distance, queue = dict.fromkeys(origins, 0), list(origins)
        for node in queue:
            for other in steps[node]:
                if other not in distance:
                    distance[other] = distance[node] + 1
                    queue.append(other)
        return distance

    def _rows(self, rank: Mapping[str, int]) -> Rows:
        rows = defaultdict(list)
        for node in self.order:
            rows[rank[node]].append(node)
        return [rows[index] for index in sorted(rows)]

    def _layers(self, depth: Mapping[str, int], tuck: bool) -> Rows:
        """Top to bottom. `tuck` saves two rows by setting start and end beside their only neighbours."""
        rank = {node: depth.get(node, self.depth[node]) for node in self.order}
        if END in rank:
            rank[END] = max((rank[node] for node in self.beside[END]), default=max(rank.values())) + 1
        for terminal in (START, END) if tuck else ():
            if len(self.beside.get(terminal, [])) == 1:
                rank[terminal] = rank[self.beside[terminal][0]]
        return self._rows(rank)

    def _ways_through(self, nearest: Mapping[str, int]) -> list[list[str]]:
        """The longest way from start to end, and the shortest."""
        longest = [END if END in self.previous else max(self.order, key=self.depth.__getitem__)]
        while longest[-1] in self.previous:
            longest.append(self.previous[longest[-1]])
        shortest = longest[:1]
        while distance := nearest.get(here := shortest[-1]):
            before = (node for node in self.beside[here] if here in self.after[node])
            shortest.append(next(node for node in before if nearest.get(node) == distance - 1))
        return [longest, shortest]

    def _spine(self, spine: list[str], widths: Mapping[str, int], sides: tuple[int, ...], flat: bool) -> Rows:
        """The spine runs across, and each detour hangs below or above it."""
        distance = self._distances(spine, self.beside)
        rank = dict.fromkeys(spine, 0)
        off_spine = {node: [n for n in others if n not in rank] for node, others in self.beside.items()}
        half = sum(widths[node] for node in self.order if node not in rank) / 2
        dealt = 0
        for node in self.order:
            if node not in rank:
                detour = self._distances([node], off_spine)
                width = sum(widths[member] for member in detour)
                side = sides[dealt + width / 2 >= half]
                rank |= {member: side * (1 if flat else distance.get(member, 1)) for member in detour}
                dealt += width
        return self._rows(rank)

    def deals(self, widths: Mapping[str, int], room: int) -> Iterator[Rows]:
        """`widths` include the gap after each box."""
        nearest = self._distances(self.order[:1], self.after)
        one_way, _ = self._longest_paths(two_way=False)  # peers share a row
        candidates = [
            *(
                self._spine(spine, widths, sides, flat)
                for spine, sides, flat in product(
                    self._ways_through(nearest), ((1, 1), (-1, 1)), (True, False)
                )
            ),
            *(
                self._layers(depth, tuck)
                for depth in (self.depth, nearest, one_way)
                for tuck in (True, False)
            ),
            [self.order],  # wrapped, it snakes from row to row
        ]
        seen: list[Rows] = []
        for rows in candidates:
            for limit in (room, room * 3 // 4, room * 5 // 4):  # boxes with no arrow between sit closer
                wrapped = [part for row in rows for part in _wrap(row, widths, limit)]
                if wrapped not in seen:
                    seen.append(wrapped)
                    yield wrapped

    def nudges(self, rows: Rows) -> Iterator[Rows]:
        """The deal with one node a row higher or lower. A start or end beside it goes along."""
        rank = {node: index for index, row in enumerate(rows) for node in row}
        for node, by in product(self.order, (1, -1)):
            ends = [end for end in self.beside[node] if end in (START, END) and rank[end] == rank[node]]
            if node != START:
                yield self._rows(rank | dict.fromkeys([node, *ends], rank[node] + by))


def _wrap(row: list[str], widths: Mapping[str, int], room: int) -> Rows:
    parts: Rows = [[]]
    used = 0
    for node in row:
        if parts[-1] and used + widths[node] > room:
            parts.append([])
            used = 0
        parts[-1].append(node)
        used += widths[node]
    return parts
