"""Turns one deal of boxes into a diagram: places them, wires them, and says how cluttered it is."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from agent_tui.ui.panes.folds.graph import START
from agent_tui.ui.panes.graph.meshes import between_peers, hubs_on_top
from agent_tui.ui.panes.graph.placing import Chain, place
from agent_tui.ui.panes.graph.shapes import Box, BoxStyle, Cell, Diagram, Link, Net
from agent_tui.ui.panes.graph.wiring import Crowded, bundle, choose_columns, stack_tracks, trace


def _chain_up(boxes: dict[str, Box], links: list[Link]) -> tuple[list[list[Chain]], list[Link]]:
    """Sets linked boxes of one row side by side. Returns the rows, and the links so drawn."""
    chains = {name: [box] for name, box in boxes.items()}
    position = {name: index for index, name in enumerate(boxes)}
    direct = []
    for link in sorted(links, key=lambda link: abs(position[link.source] - position[link.target])):
        first, second = sorted((link.source, link.target), key=position.__getitem__)
        left, right = chains[first], chains[second]
        at_ends = first in (left[0].name, left[-1].name) and second in (right[0].name, right[-1].name)
        if left is not right and left[0].row == right[0].row and at_ends:
            if left[-1].name != first:
                left.reverse()
            left += right if right[0].name == second else right[::-1]
            if left[-1].name == START:
                left.reverse()
            chains |= {box.name: left for box in right}
            direct.append(link)
    rows = defaultdict(list)
    for name, chain in chains.items():
        if chain[0].name == name:
            rows[chain[0].row].append(chain)
    return list(rows.values()), direct


def draft(boxes: dict[str, Box], links: list[Link], style: BoxStyle, room: int, outside: bool) -> Diagram:
    spacing = 2  # columns of a box for each line that meets it
    while True:
        try:
            return _draft(boxes, links, style, room, outside, spacing)
        except Crowded:
            spacing *= 2


def _draft(
    boxes: dict[str, Box], links: list[Link], style: BoxStyle, room: int, outside: bool, spacing: int
) -> Diagram:
    links = hubs_on_top(links, boxes)
    rows, direct = _chain_up(boxes, [link for link in links if not link.hub])
    bundles = bundle([link for link in links if link.needs_line and link not in direct], boxes)
    channels: dict[int, list[Net]] = defaultdict(list)
    pulls: dict[Box, list[Box]] = defaultdict(list)
    for each in bundles:
        for row, lane in each.lanes.items():
            rows[row].append([lane])
        for channel, net in each.nets.items():
            channels[channel].append(net)
            for pin in net.pins[1:]:
                pulls[pin.box].append(net.pins[0].box)
                pulls[net.pins[0].box].append(pin.box)
    meetings = Counter((pin.box, pin.under) for nets in channels.values() for net in nets for pin in net.pins)
    for (box, _), count in meetings.items():
        if box.name:
            box.width = max(box.width, spacing * count + 1)
    place(rows, pulls, style, room, outside)
    everything = [box for row in rows for chain in row for box in chain]
    left = min(box.x for box in everything)
    for box in everything:
        box.x -= left
    y = crossings = 0
    for index, chains in enumerate([*rows, []]):
        choose_columns(channels[index])
        y, crossed = stack_tracks(channels[index], y, style)
        crossings += crossed
        row_height = max((box.height for chain in chains for box in chain), default=0)
        for chain in chains:
            for box in chain:
                box.y = y + (row_height > box.height)
        y += row_height
    routes = {link: _across(boxes[link.source], boxes[link.target], link) for link in direct}
    spokes: dict[str, list[Cell]] = {}
    for each in bundles:
        for link, stops in each.stops.items():
            cells = each.route(link)
            routes[link] = cells if link.source == each.hub.name else cells[::-1]
            if link.hub:
                spokes[stops[-1].box.name] = cells
    routes |= {link: between_peers(link, spokes) for link in links if not link.needs_line}
    clutter = 6 * crossings + 3 * (len(everything) - len(boxes)) + _clutter(routes, boxes, direct)
    width = max(box.x + box.width for box in everything)
    return Diagram(style, boxes, routes, width, y, clutter)


def _across(source: Box, target: Box, link: Link) -> list[Cell]:
    inside = source.framed and not link.two_way
    if source.x < target.x:
        first, last = source.x + source.width - inside, target.x - 1
    else:
        first, last = source.x - 1 + inside, target.x + target.width
    return trace([(first, source.label_y), (last, source.label_y)])


def _clutter(routes: Mapping[Link, Sequence[Cell]], boxes: Mapping[str, Box], direct: list[Link]) -> float:
    cells = {cell for link, route in routes.items() if link not in direct for cell in route}
    bends = {
        middle
        for route in routes.values()
        for (before, middle), (_, after) in pairwise(pairwise(route))
        if before[0] != after[0] and before[1] != after[1]
    }
    surprises = sum(
        _surprise(link, boxes[link.source], boxes[link.target], link in direct) for link in routes
    )
    return len(cells) / 10 + len(bends) / 2 + surprises


def _surprise(link: Link, source: Box, target: Box, direct: bool) -> int:
    """A reader expects arrows to run rightwards or downwards, and peers to stand in a row."""
    if direct:
        return target.x < source.x
    if link.hub:
        return 4 * (source.row != target.row)
    if source.row == target.row:
        return 3 * (source is not target)
    return 2 * (target.row < source.row and not link.two_way)
