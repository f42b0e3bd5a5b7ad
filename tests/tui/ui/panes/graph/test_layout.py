from itertools import combinations, pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from agent_tui.ui.panes.folds.graph import END, START, Level, Node
from agent_tui.ui.panes.graph.layout import lay_out
from agent_tui.ui.panes.graph.painting import Picture, display_name, label_width
from support.panes import AGENT, MEMBERS, TEAM, ladder, topology

NAMES = [START, END, "a", "tools", "조사원", "[/x]", "x" * 60, "\x1b[2J", *(f"node{n}" for n in range(8))]


def diagram_of(level, width, height, bare=False):
    labels = {name: label_width(name, node) for name, node in level.nodes.items()}
    return lay_out(labels, level.edges, width, height, bare)


def text_of(shape, width=80, height=24):
    level = Level.of(shape)
    diagram = diagram_of(level, width, height)
    picture = Picture(diagram, level, "", ())
    return "\n".join(picture.line(y).text for y in range(diagram.height))


def cells(box, inset=0):
    columns, rows = (
        range(box.x + inset, box.x + box.width - inset),
        range(box.y + inset, box.y + box.height - inset),
    )
    return {(x, y) for x in columns for y in rows}


@st.composite
def drawings(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
    ends = st.sampled_from(names)
    edges = draw(st.dictionaries(st.tuples(ends, ends), st.booleans(), max_size=24))
    peers = draw(st.lists(ends, unique=True, max_size=5))
    edges |= dict.fromkeys(permutations(peers, 2), True)
    level = Level({name: Node() for name in names}, edges)
    return level, diagram_of(level, draw(st.integers(5, 140)), draw(st.integers(1, 40)), draw(st.booleans()))


@settings(max_examples=120)
@given(drawings())
def test_any_graph_is_drawn_whole_and_without_overlap(drawing):
    level, diagram = drawing
    boxes = diagram.boxes
    assert boxes.keys() == level.nodes.keys()
    assert not any(cells(one) & cells(other) for one, other in combinations(boxes.values(), 2))

    drawn = {(link.source, link.target) for link in diagram.routes}
    assert drawn | {(link.target, link.source) for link in diagram.routes if link.two_way} == set(level.edges)

    solid = set().union(*map(cells, boxes.values()))
    for link, route in diagram.routes.items():
        assert all(abs(x - u) + abs(y - v) == 1 for (x, y), (u, v) in pairwise(route))
        assert all(0 <= x < diagram.width and 0 <= y < diagram.height for x, y in route)
        assert not solid & set(route[1:-1])
        assert route[0] in cells(boxes[link.source], -1)
        assert route[-1] in cells(boxes[link.target], -1)

    for (one, first), (other, second) in combinations(diagram.routes.items(), 2):
        if set(map(frozenset, pairwise(first))) & set(map(frozenset, pairwise(second))):
            related = {one.source, one.target} & {other.source, other.target} or one.hub == other.hub != ""
            assert related, "unrelated lines run together"

    picture = Picture(diagram, level, next(iter(boxes)), ())
    lines = [picture.line(y).text for y in range(diagram.height)]
    assert {cell_len(line) for line in lines} == {diagram.width}
    assert all(display_name(name) in lines[box.label_y] for name, box in boxes.items())


@pytest.mark.parametrize(("width", "height"), [(47, 12), (55, 12), (57, 14), (77, 17), (99, 28)])
def test_a_supervisor_and_five_members_fit_whole_in_boxes(width, height):
    diagram = diagram_of(Level.of(TEAM), width, height)
    assert diagram.width <= width
    assert diagram.height <= height
    assert all(diagram.boxes[name].framed for name in MEMBERS)


def test_more_room_gives_roomier_boxes():
    heights = [diagram_of(Level.of(TEAM), *size).height for size in ((55, 12), (57, 14), (99, 28))]
    assert heights == sorted(set(heights))


def test_edges_that_run_both_ways_are_one_line_with_two_heads():
    (link,) = (link for link in diagram_of(Level.of(AGENT), 80, 24).routes if "tools" in link)
    assert link.two_way
    assert sum(map(text_of(AGENT).count, "▲▼◀▶")) == 4


def test_peers_that_all_reach_each_other_share_one_line():
    text = text_of(topology("a?b,c,d b?a,c,d c?a,b,d d?a,b,c"))
    assert sum(map(text.count, "▲▼◀▶")) == 4


def test_only_conditional_edges_are_dashed():
    assert "╌" not in text_of(topology("START>a a>b b>END"))
    assert "╌" in text_of(topology("START>a a?b b>END"))


def test_fifty_nodes_grow_downwards_and_not_sideways():
    assert diagram_of(Level.of(ladder(50)), 77, 17).width <= 77


def test_a_long_name_keeps_its_start_and_end():
    assert display_name("HumanInTheLoopMiddleware.after_model") == "HumanInTheLoop…e.after_model"
