from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.panes.folds.tree import Tree
from support.panes import thought

GROWN = [thought("r", None), thought("a", "r"), thought("b", "r"), thought("a1", "a")]


def fold(*events):
    tree = Tree()
    for event in events:
        tree.apply(event)
    return tree


def test_children_stand_under_their_parents():
    rows = fold(*GROWN, thought("a2", "a")).rows
    assert [row.guides + row.id for row in rows] == ["r", "├─a", "│ ├─a1", "│ ╰─a2", "╰─b"]


def test_an_only_child_continues_straight_down():
    assert [row.guides + row.id for row in fold(*GROWN).rows] == ["r", "├─a", "│ a1", "╰─b"]


def test_pruning_cuts_the_whole_branch():
    assert [row.id for row in fold(*GROWN, thought("a", "r", "pruned")).rows if row.cut] == ["a", "a1"]


def test_a_folded_thought_is_found_at_its_ancestor():
    tree = fold(*GROWN)
    tree.fold("a", True)
    assert tree.rows[tree.index("a1")].id == "a"


def test_a_new_root_opens_a_new_tree_and_an_updated_one_does_not():
    assert len(fold(*GROWN, thought("r", None, "expanded")).rows) == 4
    assert len(fold(*GROWN, thought("s", None)).rows) == 1


def test_depth_has_no_limit():
    chain = [thought(str(number), str(number - 1) if number else None) for number in range(2000)]
    assert len(fold(*chain).rows) == 2000


ids = st.sampled_from("abcdef")


@given(st.lists(st.builds(thought, ids, st.none() | ids, st.sampled_from(["open", "pruned", "current"]))))
def test_every_thought_has_one_row_whatever_a_graph_sends(events):
    tree = fold(*events)
    assert sorted(row.id for row in tree.rows) == sorted(tree.thoughts)
