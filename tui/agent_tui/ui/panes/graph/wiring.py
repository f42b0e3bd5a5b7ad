"""Runs lines between rows. Channel `n` is the space above row `n`."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from agent_tui.ui.panes.graph.shapes import Box, BoxStyle, Cell, Link, Net, Pin


class Crowded(Exception):
    """A box is too narrow for all the lines that meet it."""


@dataclass
class Bundle:
    """Links of one kind that share an end, and so can share a trunk without ambiguity."""

    hub: Box
    outgoing: bool
    lanes: dict[int, Box] = field(default_factory=dict)
    nets: dict[int, Net] = field(default_factory=lambda: defaultdict(Net))
    trunk: dict[tuple[int, bool], Pin] = field(default_factory=dict)
    stops: dict[Link, list[Pin]] = field(default_factory=dict)  # two for each channel, from the hub on

    def _join(self, pin: Pin) -> Pin:
        self.nets[pin.box.row + pin.under].pins.append(pin)
        return pin

    def _trunk_pin(self, row: int, under: bool, head: bool) -> Pin:
        if (row, under) not in self.trunk:
            at_hub = row == self.hub.row
            box = self.hub if at_hub else self.lanes.setdefault(row, Box("", row))
            self.trunk[row, under] = self._join(Pin(box, under, head and at_hub))
        return self.trunk[row, under]

    def add(self, link: Link, leaf: Box, loop_under: bool) -> None:
        """`loop_under` says on which side a line goes round to a box in the hub's own row."""
        level = leaf.row == self.hub.row
        down = loop_under if level else leaf.row > self.hub.row
        head = link.two_way or not self.outgoing
        stops = [self._trunk_pin(self.hub.row, down, head)]
        step = 1 if down else -1
        for row in range(self.hub.row + step, leaf.row, step):
            stops += [self._trunk_pin(row, not down, head), self._trunk_pin(row, down, head)]
        tip = Pin(leaf, down if level else not down, link.two_way or self.outgoing)
        self.stops[link] = [*stops, self._join(tip)]

    def route(self, link: Link) -> list[Cell]:
        """From the hub outwards, whichever way the link points."""
        stops = self.stops[link]
        corners = [_tip(stops[0])]
        for pin in stops:
            corners.append((pin.x, self.nets[pin.box.row + pin.under].y))
        return trace([*corners, _tip(stops[-1])])


def bundle(links: list[Link], boxes: dict[str, Box]) -> list[Bundle]:
    """The biggest stars first, so that a hub gets one trunk and not a line for each spoke."""
    stars: dict[tuple[str, bool, bool, bool, str], list[tuple[Link, bool]]] = defaultdict(list)
    for link in links:
        kind = link.conditional, link.two_way, link.hub
        if link.hub in ("", link.source):
            stars[link.source, True, *kind].append((link, True))
        if link.hub in ("", link.target) and link.source != link.target:
            stars[link.target, link.two_way, *kind].append((link, False))
    last_row = max(box.row for box in boxes.values())
    bundles: list[Bundle] = []
    done: set[Link] = set()
    for (name, outgoing, *_), star in sorted(stars.items(), key=lambda item: -len(item[1])):
        leaves = {link: boxes[link.target if out else link.source] for link, out in star if link not in done}
        if leaves:
            hub = boxes[name]
            rows = {leaf.row for leaf in leaves.values()}
            under = max(rows) > hub.row or (min(rows) == hub.row and (hub.row > 0 or last_row == 0))
            bundles.append(Bundle(hub, outgoing))
            for link, leaf in leaves.items():
                bundles[-1].add(link, leaf, under)
            done.update(leaves)
    return bundles


def choose_columns(nets: list[Net]) -> None:
    """Gives each net in a channel columns of its own, in line with each other where they can be."""
    sides: dict[tuple[Box, bool], list[tuple[float, int, Pin]]] = defaultdict(list)
    for net in nets:
        for pin in net.pins:
            towards = fmean(other.box.centre for other in net.pins if other is not pin)
            sides[pin.box, pin.under].append((towards, len(sides[pin.box, pin.under]), pin))
    for (box, _), pins in sides.items():
        for index, (_, _, pin) in enumerate(sorted(pins)):
            pin.x = box.x + box.width * (index + 1) // (len(pins) + 1)
    owners = {pin.x: net for net in nets for pin in net.pins if not pin.box.name}
    for net in sorted(nets, key=lambda net: len(net.span)):
        _straighten(net)
        used: set[tuple[int, bool]] = set()
        for pin in net.pins:
            free = [x for x in pin.box.ports if owners.get(x, net) is net and (x, pin.under) not in used]
            if not free:
                raise Crowded
            wish = pin.x
            pin.x = min(free, key=lambda x: abs(x - wish) + 1.5 * _hemmed_in(x, net, owners))
            owners[pin.x] = net
            used.add((pin.x, pin.under))


def _hemmed_in(x: int, net: Net, owners: dict[int, Net]) -> bool:
    return owners.get(x - 1, net) is not net or owners.get(x + 1, net) is not net


def _straighten(net: Net) -> None:
    upper = [pin for pin in net.pins if pin.under]
    lower = [pin for pin in net.pins if not pin.under]
    pairs = [(one, other) for one in upper for other in lower]
    if pairs:
        one, other = min(pairs, key=lambda pair: abs(pair[0].x - pair[1].x))
        shared = [x for x in one.box.ports if x in other.box.ports]
        if shared and (len(pairs) == 1 or abs(one.x - other.x) <= 4):
            middle = (one.x + other.x) / 2
            one.x = other.x = min(shared, key=lambda x: abs(x - middle))


def stack_tracks(nets: list[Net], top: int, style: BoxStyle) -> tuple[int, int]:
    """Gives each net its line in a channel that starts at `top`. Returns the bottom and the crossings."""
    if not nets:
        return top, 0
    spans = {net: net.span for net in nets}

    def crossings(above: Net, below: Net) -> int:
        down = sum(not pin.under and pin.x in spans[below] for pin in above.pins)
        return down + sum(pin.under and pin.x in spans[above] for pin in below.pins)

    def stem(under: bool) -> int:
        """An arrowhead with no frame to sit in needs a row too."""
        pins = (pin for net in nets for pin in net.pins if pin.under == under)
        return max(style.stem, any(pin.head and not pin.box.framed for pin in pins))

    bent = [net for net in nets if len(spans[net]) > 1]
    cost = {(one, other): crossings(one, other) for one in bent for other in bent if one is not other}
    regret = {net: sum(cost[net, o] - cost[o, net] for o in bent if o is not net) for net in bent}
    top += stem(under=True)
    placed: list[Net] = []
    crossed = 0
    for net in nets:
        net.y = top
    while regret:
        net = min(regret, key=regret.__getitem__)
        del regret[net]
        span = spans[net]
        in_the_way = [o for o in placed if spans[o].start <= span.stop and span.start <= spans[o].stop]
        net.y = max((other.y + 1 for other in in_the_way), default=top)
        crossed += sum(cost[other, net] for other in placed)
        crossed += sum(spans[o].start in span for o in nets if len(spans[o]) == 1)
        placed.append(net)
        for other in regret:
            regret[other] -= cost[other, net] - cost[net, other]
    return max(net.y for net in nets) + 1 + stem(under=False), crossed


def _tip(pin: Pin) -> Cell:
    """A line ends in the frame, or just outside a box that has none."""
    box = pin.box
    outside = not box.framed
    return pin.x, (box.y + box.height - 1 + outside) if pin.under else (box.y - outside)


def trace(corners: list[Cell]) -> list[Cell]:
    cells = corners[:1]
    for (x, y), (to_x, to_y) in pairwise(corners):
        while (x, y) != (to_x, to_y):
            x, y = x + (to_x > x) - (to_x < x), y + (to_y > y) - (to_y < y)
            cells.append((x, y))
    return cells
