"""A diagram and the state of its run, as styled lines."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby, pairwise

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agent_tui.ui.panes.folds.graph import END, START, Level, Node, NodeStatus
from agent_tui.ui.panes.graph.shapes import Box, Cell, Diagram, Link
from agent_tui.ui.text import clock, one_line
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, FAINT, MUTED, PLAIN, SUCCESS, VIOLET, WARNING

LONGEST_NAME = 28
STATUSES: dict[NodeStatus, tuple[str, Style]] = {
    "idle": ("○", MUTED),
    "running": ("●", ACCENT),
    "done": ("✓", SUCCESS),
    "waiting": ("?", WARNING),
    "paused": ("‖", VIOLET),
    "error": ("✗", ERROR),
    "cancelled": ("■", MUTED),
}
_ACTIVE = ("running", "waiting", "paused", "error")
_REVERSE = Style(reverse=True)

# Indexed by the weight (0 none, 1 light, 2 heavy) of the arms up, down, left and right, in base 3.
_JOINTS = " ╶╺╴─╼╸╾━╷╭┍╮┬┮┑┭┯╻┎┏┒┰┲┓┱┳╵╰┕╯┴┶┙┵┷│├┝┤┼┾┥┽┿╽┟┢┧╁╆┪╅╈╹┖┗┚┸┺┛┹┻╿┞┡┦╀╄┩╃╇┃┠┣┨╂╊┫╉╋"
_DASHED = str.maketrans("─│━┃", "╌╎╍╏")
_UP, _DOWN, _LEFT, _RIGHT = range(4)
_HEADS = "▲▼◀▶"


def display_name(name: str) -> str:
    name = {START: "start", END: "end"}.get(name) or one_line(name)
    if cell_len(name) <= LONGEST_NAME:
        return name
    half = LONGEST_NAME // 2
    return f"{set_cell_size(name, half).rstrip()}…{set_cell_size(name[::-1], half - 1).rstrip()[::-1]}"


def label_width(name: str, node: Node) -> int:
    return cell_len(display_name(name)) + (0 if name in (START, END) else 4 if node.inner else 2)


def _direction(start: Cell, end: Cell) -> int:
    if start[0] == end[0]:
        return _DOWN if end[1] > start[1] else _UP
    return _RIGHT if end[0] > start[0] else _LEFT


def _towards(cell: Cell, box: Box) -> int:
    x, y = cell
    if y == box.label_y:
        return _RIGHT if x <= box.x else _LEFT
    return _DOWN if y <= box.y else _UP


def _figures(node: Node) -> list[str]:
    """What to say under a node's name, longest first."""
    status, count = node.status, len(node.visits)
    if node.fan > 1 and node.unfinished:
        done = node.fan - len(node.unfinished)
        return [f"⇉ {done} of {node.fan}", f"⇉{done}/{node.fan}", f"⇉{node.fan}"]
    if status not in ("idle", "done"):
        return [f"{count}× {status}"] * (count > 1) + [status]
    if not count:
        return []
    time = f"{node.seconds:.1f}s" if node.seconds < 60 else clock(node.seconds)
    times = f"⇉{count}" if node.fan == count > 1 else f"{count}×"
    return [f"{times} {time}", times]


class Picture:
    def __init__(self, diagram: Diagram, level: Level, selected: str, breakpoints: Collection[str]) -> None:
        self._diagram = diagram
        self._rows: dict[int, dict[int, tuple[str, Style]]] = defaultdict(dict)
        self._arms: dict[Cell, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        self._frames: set[Cell] = set()
        self._ports: set[Cell] = set()
        for name, box in diagram.boxes.items():
            if box.framed:
                self._frame(box, level.nodes[name].status)
        self._lines(level)
        for name, box in diagram.boxes.items():
            self._label(box, level.nodes[name], name == selected)
            if box.framed:
                self._caption(box, level.nodes[name])
            if name in breakpoints:
                self._write(box.x, box.y, "◉", ERROR)

    def line(self, y: int) -> Strip:
        row = self._rows[y]
        cells = (row.get(x, (" ", PLAIN)) for x in range(self._diagram.width))
        runs = groupby(cells, key=lambda cell: cell[1])
        return Strip([Segment("".join(text for text, _ in run), style) for style, run in runs])

    def _write(self, x: int, y: int, text: str, style: Style) -> int:
        """The first cell holds all of `text`, so wide and joined characters stay whole."""
        width = cell_len(text)
        for offset in range(width):
            self._rows[y][x + offset] = ("" if offset else text, style)
        return x + width

    def _joint(self, cell: Cell) -> str:
        up, down, left, right = self._arms[cell]
        return _JOINTS[27 * up + 9 * down + 3 * left + right]

    def _frame(self, box: Box, status: NodeStatus) -> None:
        active = status in _ACTIVE
        style = STATUSES[status][1] if active else FAINT if status == "idle" else MUTED
        right, bottom = box.x + box.width - 1, box.y + box.height - 1
        ring = [
            *((x, box.y) for x in range(box.x, right)),
            *((right, y) for y in range(box.y, bottom)),
            *((x, bottom) for x in range(right, box.x, -1)),
            *((box.x, y) for y in range(bottom, box.y - 1, -1)),
        ]
        for one, other in pairwise(ring):
            self._arms[one][_direction(one, other)] = self._arms[other][_direction(other, one)] = 1 + active
        for x, y in ring:
            self._rows[y][x] = self._joint((x, y)), style
        self._frames.update(ring)

    def _lines(self, level: Level) -> None:
        def heat(source: str, target: str) -> int:
            return ((source, target) in level.taken) + ((source, target) in level.lit)

        def hottest(link: Link) -> int:
            return max(heat(link.source, link.target), link.two_way and heat(link.target, link.source))

        styles = (FAINT, MUTED, ACCENT)
        straight: dict[Cell, list[bool]] = defaultdict(list)  # for each line through a cell: is it upright?
        bends: set[Cell] = set()
        heads = []
        for link in sorted(self._diagram.routes, key=hottest):
            route, boxes, glow = self._diagram.routes[link], self._diagram.boxes, hottest(link)
            first, last = _towards(route[0], boxes[link.source]), _towards(route[-1], boxes[link.target])
            backs = [first, *(_direction(other, one) for one, other in pairwise(route))]
            aheads = [*(_direction(one, other) for one, other in pairwise(route)), last]
            for cell, back, ahead in zip(route, backs, aheads, strict=True):
                x, y = cell
                if cell in self._frames:
                    self._ports.add(cell)
                    self._arms[cell][ahead if cell == route[0] else back] = 1 + (glow == 2)
                    self._rows[y][x] = self._joint(cell), self._rows[y][x][1]
                    continue
                upright = back <= _DOWN
                if back ^ ahead != 1:
                    bends.add(cell)
                crossing = cell not in bends and (not upright) in straight[cell]
                straight[cell].append(upright)
                arms = self._arms[cell]
                arms[back] = arms[ahead] = 1 + (glow == 2)
                if crossing and not upright and self._rows[y][x][1] is styles[glow]:
                    continue
                # Lines that only cross leave no joint: one passes over the other.
                glyph = ("─│", "━┃")[glow == 2][upright] if crossing else self._joint(cell)
                self._rows[y][x] = glyph.translate(_DASHED) if link.conditional else glyph, styles[glow]
            heads.append((heat(link.source, link.target), route[-1], last))
            if link.two_way:
                heads.append((heat(link.target, link.source), route[0], first))
        for glow, (x, y), direction in sorted(heads):
            self._rows[y][x] = _HEADS[direction], ACCENT if glow == 2 else MUTED

    def _label(self, box: Box, node: Node, selected: bool) -> None:
        status = node.status
        glyph, colour = STATUSES[status]
        named = colour + BOLD if status in _ACTIVE else MUTED if status == "idle" else PLAIN
        pieces = [(display_name(box.name), named)]
        if box.name not in (START, END):
            pieces = [(f"{glyph} ", colour), *pieces, *([(" ▸", MUTED)] if node.inner else [])]
        if selected:
            style = (colour if status in _ACTIVE else PLAIN) + _REVERSE
            margin = " " * self._diagram.style.padding
            pieces = [(margin + "".join(text for text, _ in pieces) + margin, style)]
        self._centre(box, box.label_y, pieces)

    def _centre(self, box: Box, y: int, pieces: Iterable[tuple[str, Style]]) -> None:
        pieces = list(pieces)
        x = box.x + (box.width - sum(cell_len(text) for text, _ in pieces)) // 2
        for text, style in pieces:
            x = self._write(x, y, text, style)

    def _caption(self, box: Box, node: Node) -> None:
        """Figures go on a line of their own or, failing that, in a stretch of frame that no line meets."""
        style = STATUSES[node.status][1] if node.status in _ACTIVE else MUTED
        for text in _figures(node):
            if box.height > 3:
                if len(text) <= box.width - 2:
                    return self._centre(box, box.label_y + 1, [(text, style)])
                continue
            for y in (box.y + box.height - 1, box.y):
                for x in range(box.x + box.width - len(text) - 3, box.x, -1):
                    if not any((x + offset, y) in self._ports for offset in range(len(text) + 2)):
                        self._write(x, y, f" {text} ", style)
                        return None
        return None
