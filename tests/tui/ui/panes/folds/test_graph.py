from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.panes.folds.graph import END, START, GraphState
from support.panes import AGENT, TEAM, finished, ran, run_ended, started, topology

RESUMED = {"type": "session_started", "graph": "g", "model": "m"}
NEW_MESSAGE = {"type": "user_message", "steering": False}


def fold(shape, *events):
    state = GraphState()
    state.load(shape)
    for event in events:
        state.apply(event)
    return state


def test_the_edge_just_taken_is_lit_and_earlier_ones_are_remembered():
    level = fold(AGENT, *ran("model"), started("tools")).root
    assert level.lit == {("model", "tools")}
    assert level.taken == {(START, "model"), ("model", "tools")}
    assert [level.nodes[name].status for name in ("model", "tools")] == ["done", "running"]


def test_visits_and_time_add_up_and_success_lights_the_way_to_the_end():
    level = fold(AGENT, *ran("model", "tools", "model"), run_ended()).root
    assert (len(level.nodes["model"].visits), level.nodes["model"].seconds) == (2, 3)
    assert level.lit == {("model", END)}


def test_a_resumed_node_is_the_same_visit_and_adds_no_edge():
    waiting = [*ran("model"), started("tools"), finished("tools", outcome="waiting"), run_ended("waiting")]
    assert fold(AGENT, *waiting).root.nodes["tools"].status == "waiting"
    level = fold(AGENT, *waiting, RESUMED, *ran("tools")).root
    assert len(level.nodes["tools"].visits) == 1
    assert len(level.edges) == len(AGENT["edges"])


def test_an_undeclared_goto_adds_its_edge():
    level = fold(topology("START>a b>END"), *ran("a", "b")).root
    assert level.edges["a", "b"] is True


def test_parallel_branches_add_no_edges_between_each_other():
    shape = topology("START>a START>b a>c b>d c>END d>END")
    events = [started("a"), started("b"), finished("a"), finished("b"), started("c"), started("d")]
    level = fold(shape, *events).root
    assert level.lit == {("a", "c"), ("b", "d")}
    assert len(level.edges) == 6


def test_a_fan_out_is_counted():
    sends = [started("work", visit) for visit in "xyz"]
    node = fold(topology("START?work work>END"), *sends, finished("work", "y")).root.nodes["work"]
    assert (node.fan, len(node.unfinished), node.status) == (3, 2, "running")


def test_a_subgraph_that_only_shows_in_paths_is_built_from_its_run():
    state = fold(topology("START>outer outer>END"), started("outer"), *ran("outer/one", "outer/two"))
    assert list(state.level(("outer",)).edges) == [(START, "one"), ("one", "two")]


def test_a_subagent_hangs_from_the_node_that_started_it():
    loaded = {"type": "graph_loaded", "graph": "helper", "path": ["helper"], "topology": AGENT}
    state = fold(AGENT, *ran("model"), started("tools"), loaded, started("helper/model"))
    assert ("tools", "helper") in state.root.edges
    assert state.root.nodes["helper"].status == "running"
    assert state.active == ("tools",)


def test_a_failure_stays_on_the_innermost_node_and_stops_its_siblings():
    error = {"outcome": "error", "traceback": "Boom"}
    events = [started("coder"), started("writer"), started("coder/model")]
    state = fold(
        TEAM, *events, finished("coder/model", **error), finished("coder", **error), run_ended("failed")
    )
    assert state.active == ("coder", "model")
    assert state.level(("coder",)).nodes["model"].visits[0].error == "Boom"
    assert state.root.nodes["writer"].status == "cancelled"


def test_a_new_message_starts_from_the_start_again():
    level = fold(
        AGENT, *ran("model"), started("tools"), run_ended("cancelled"), NEW_MESSAGE, started("model")
    ).root
    assert level.lit == {(START, "model")}


def test_a_pause_lasts_until_a_node_starts():
    pause = {"type": "paused", "node": "model", "path": []}
    assert fold(AGENT, pause).root.nodes["model"].status == "paused"
    assert fold(AGENT, pause, started("model")).root.nodes["model"].status == "running"


places = st.sampled_from(["supervisor", "coder", "coder/model", "coder/new", "new/deep/er"])
visits = st.sampled_from("123")
events = st.one_of(
    st.builds(started, places, visits),
    st.builds(finished, places, visits, st.sampled_from(["done", "waiting", "error", "cancelled"])),
    st.sampled_from([RESUMED, NEW_MESSAGE, run_ended(), run_ended("failed")]),
)


@given(st.lists(events, max_size=40))
def test_any_order_of_events_leaves_a_graph_that_can_be_drawn(history):
    levels = [fold(TEAM, *history).root]
    for level in levels:
        running = [
            v for node in level.nodes.values() for v in node.unfinished.values() if v.outcome == "running"
        ]
        assert level.running == len(running)
        assert level.lit <= level.taken <= level.edges.keys()
        assert {name for edge in level.edges for name in edge} <= level.nodes.keys()
        levels += [node.inner for node in level.nodes.values() if node.inner]
