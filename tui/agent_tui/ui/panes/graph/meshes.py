"""Peers that can all reach each other share one line, where a line for each pair would be a tangle."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile

from agent_tui.ui.panes.graph.shapes import Box, Cell, Link

SMALLEST = 3


def find_meshes(links: list[Link]) -> list[Link]:
    """The same links. Those within a mesh name one of its peers as their `hub`."""
    peers: dict[str, list[str]] = defaultdict(list)
    for link in links:
        if link.two_way and link.conditional:
            peers[link.source].append(link.target)
            peers[link.target].append(link.source)
    hubs: dict[str, str] = {}
    for hub, others in peers.items():
        mesh = [hub]
        for other in others:
            if other not in hubs and all(member in peers[other] for member in mesh):
                mesh.append(other)
        if hub not in hubs and len(mesh) >= SMALLEST:
            hubs |= dict.fromkeys(mesh, hub)
    return [
        link._replace(hub=hubs[link.source])
        if link.two_way and link.source in hubs and hubs[link.source] == hubs.get(link.target)
        else link
        for link in links
    ]


def hubs_on_top(links: list[Link], boxes: Mapping[str, Box]) -> list[Link]:
    """With its highest peer as the hub, all of a mesh's lines leave the hub by one side, and so meet."""
    peers: dict[str, list[str]] = defaultdict(list)
    for link in links:
        if link.hub:
            peers[link.hub] += link.source, link.target
    highest = {hub: min(names, key=lambda name: boxes[name].row) for hub, names in peers.items()}
    return [link._replace(hub=highest[link.hub]) if link.hub else link for link in links]


def between_peers(link: Link, spokes: Mapping[str, list[Cell]]) -> list[Cell]:
    """Back along one peer's spoke to where the other's parts from it. `spokes` run from the hub."""
    one, other = spokes[link.source], spokes[link.target]
    shared = sum(1 for _ in takewhile(lambda cells: cells[0] == cells[1], zip(one, other, strict=False)))
    return one[shared - 1 :][::-1] + other[shared:]
