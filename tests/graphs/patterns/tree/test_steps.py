import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.tree.steps import acts, agrees, circles, split


@pytest.mark.parametrize(
    ("thought", "sums"),
    [
        ("She pays $1,200 + $30 = $1,230.", [("1200 + 30", "1230")]),
        ("(2 + 3) x 4 = 20 and 9 ÷ 3 = 3", [("(2 + 3)*4", "20"), ("9 / 3", "3")]),
        ("x + 2 * 3 = 10", []),
        ("3 + 4 = 2 + 5", []),
        ("7 / 2 = 3 remainder 1", []),
        ("1/4 = 25%", []),
        ("2 apples + 3 * 4 = 14", []),
    ],
)
def test_only_whole_sums_are_checked(thought, sums):
    assert [(act.call["args"]["expression"], act.claimed) for act in acts(thought)] == sums


def test_a_line_that_comes_a_third_time_is_a_loop():
    twice = "1. Add them up.\n2. Check it.\n3. Add them up.\n"
    assert (circles(twice), circles(twice + "4. Add them up.\n")) == (False, True)


def test_a_rounded_result_agrees():
    assert agrees("3.33", "3.3333333")
    assert not agrees("4", "5")


@given(st.lists(st.sampled_from(["a", "b:", "c. d", "\n", " ", "```"])), st.integers(1, 5))
def test_splitting_keeps_every_word_within_the_depth(pieces, depth):
    thoughts = split("".join(pieces), depth)
    assert len(thoughts) <= depth
    assert "".join("".join(thoughts).split()) == "".join("".join(pieces).split())
