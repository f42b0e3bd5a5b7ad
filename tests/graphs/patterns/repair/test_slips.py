from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.repair.slips import slips


def undone(code):
    return [slip.undone(code) for slip in slips(code)]


def test_each_tokens_likeliest_slip_comes_before_any_second():
    assert undone("max(a, b) < 1")[:3] == ["min(a, b) < 1", "max(a, b) <= 1", "max(a, b) < 2"]


def test_a_difference_may_be_the_wrong_way_round():
    assert "key(b.size - a.size)" in undone("key(a.size - b.size)")


def test_text_comments_and_chosen_amounts_are_left_alone():
    assert undone('rate = f("a + b", 250, 0.5, x1)  # min or max') == []


@given(st.text("ab1 <=+-'\"#\n"))
def test_a_slip_changes_exactly_its_own_token(code):
    for slip in slips(code):
        assert code.startswith(slip.found, slip.at)
