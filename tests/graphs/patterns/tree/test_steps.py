import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.tree.steps import acts, agrees, circles, split, stated_answer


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


@pytest.mark.parametrize(
    ("reasoning", "answer"),
    [
        ("Add.\nThe answer is: 9", "9"),
        ("**Answer:** go by train.", "go by train"),
        ("So the answer is $\\boxed{12}$ pens.", "12"),
        ("The answer is 3.\nOr is it?", ""),
        ("The answer is:", ""),
    ],
)
def test_only_the_last_line_states_the_answer(reasoning, answer):
    assert stated_answer(reasoning, "What is it?") == answer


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


@pytest.mark.parametrize(
    ("question", "reasoning", "answer"),
    [
        ("How much for 10?", "One takes 75 g. So 750 g is needed for 10.", "750"),
        ("How much is left?", "We keep $1,200.50.", "$1,200.50"),
        ("How much for 10?", "So 75 * 10 = 750.", ""),
        ("Who is older?", "Ann is, at 12.", ""),
    ],
)
def test_a_lone_new_figure_answers_a_question_of_quantity(question, reasoning, answer):
    assert stated_answer(reasoning, question) == answer
