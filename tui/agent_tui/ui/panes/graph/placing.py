"""Orders the boxes in each row and slides them along it, towards what they are joined to."""

from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean

from agent_tui.ui.panes.folds.graph import END, START
from agent_tui.ui.panes.graph.shapes import Box, BoxStyle

Chain = list[Box]  # neighbours in a row that arrows join directly; they move as one
Pulls = Mapping[Box, list[Box]]


def place(rows: list[list[Chain]], pulls: Pulls, style: BoxStyle, room: int, outside: bool) -> None:
    """With `outside`, lanes pass on the right of a row instead of between its boxes."""
    room = max(room, *(sum(_width(chain, style) + style.gap for chain in row) - style.gap for row in rows))
    for row in rows:
        _settle(row, [room / 2 - _width(chain, style) / 2 for chain in row], style, room)
    first = next((index for index, row in enumerate(rows) for chain in row if chain[0].name == START), 0)
    outwards = sorted(range(len(rows)), key=lambda index: abs(index - first))
    for sweep, order in enumerate((outwards, outwards[::-1], outwards, outwards[::-1], outwards)):
        # The first and last sweeps heed only rows already settled, so that lines end up straight.
        settled = set() if sweep in (0, 4) else set(order)
        for index in order:
            heeded = {
                box: [other for other in pulls[box] if other.row in settled and other.row != index]
                for chain in rows[index]
                for box in chain
            }
            _arrange(rows[index], heeded, style, room, outside)
            settled.add(index)
    _part_lanes(rows, pulls, style)


def _width(chain: Chain, style: BoxStyle) -> int:
    return sum(box.width + style.reach for box in chain) - style.reach


def _put(chain: Chain, x: int, style: BoxStyle) -> None:
    for box in chain:
        box.x = x
        x += box.width + style.reach


def _wish(chain: Chain, pulls: Pulls, style: BoxStyle) -> tuple[float, float]:
    """How strained the chain's lines would be at its best place, and that place."""
    left = min(box.x for box in chain)
    _put(chain, left, style)
    shifts = [other.centre - box.centre for box in chain for other in pulls[box]] or [0]
    shift = fmean(shifts)
    return sum(abs(each - shift) for each in shifts), left + shift


def _arrange(row: list[Chain], pulls: Pulls, style: BoxStyle, room: int, outside: bool) -> None:
    wishes = {}
    for chain in row:
        strain, wish = _wish(chain, pulls, style)
        if len(chain) > 1 and chain[0].name != START:
            chain.reverse()
            turned_strain, turned_wish = _wish(chain, pulls, style)
            if turned_strain < strain or (turned_strain == strain and chain[-1].name == END):
                wish = turned_wish
            else:
                chain.reverse()
        wishes[id(chain)] = wish
    row.sort(key=lambda chain: round(wishes[id(chain)]) + _width(chain, style) // 2)
    if outside:
        row.sort(key=lambda chain: not chain[0].name)
    _settle(row, [wishes[id(chain)] for chain in row], style, room)


def _settle(row: list[Chain], wishes: list[float], style: BoxStyle, room: int) -> None:
    """The nearest places to `wishes` that do not overlap: chains that collide share the error."""
    offsets = [0]
    for chain in row:
        offsets.append(offsets[-1] + _width(chain, style) + style.gap)
    pools: list[list[float]] = []
    for wish, offset in zip(wishes, offsets, strict=False):
        pools.append([wish - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            last = pools.pop()
            pools[-1] += last
    slack = room - offsets[-1] + style.gap
    shifts = [shift for pool in pools for shift in [max(0, min(slack, round(fmean(pool))))] * len(pool)]
    for chain, offset, shift in zip(row, offsets, shifts, strict=False):
        _put(chain, offset + shift, style)


def _part_lanes(rows: list[list[Chain]], pulls: Pulls, style: BoxStyle) -> None:
    """A lane must not stand right under another line's lane, or the two would read as one."""
    for upper, lower in pairwise(rows):
        lanes = {chain[0].x: chain[0] for chain in upper if not chain[0].name}
        free = 0
        for chain in lower:
            x = max(free, chain[0].x)
            while not chain[0].name and x in lanes and lanes[x] not in pulls[chain[0]]:
                x += 1
            _put(chain, x, style)
            free = x + _width(chain, style) + style.gap
