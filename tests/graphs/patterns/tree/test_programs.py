import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.tree.programs import worked

NUMBERS = st.integers(-99, 99)


@given(NUMBERS, NUMBERS, NUMBERS)
def test_the_last_step_holds_what_python_would_compute(a, b, c):
    steps = worked(f"left = {a} - {b}\nleft *= {c}\nanswer = 1 - left ** 2\nprint(answer)")
    assert steps[-1].rpartition(" = ")[2] == str(1 - ((a - b) * c) ** 2)


@pytest.mark.parametrize(
    "code",
    [
        "answer = 5",
        "answer = x + 1",
        "answer = 1 / 0",
        "for n in range(3): a = n + 1",
        "answer = 1 + 1\nb = 2 + 2",
    ],
)
def test_what_is_not_plain_arithmetic_that_ends_in_the_answer_gives_no_steps(code):
    assert worked(code) == []


@given(st.lists(st.sampled_from(["a", "answer", " = ", " += ", "2", " + ", " / ", "0", "(", ")", "\n", "'"])))
def test_any_reply_gives_steps_or_nothing(pieces):
    assert all(step.count(" = ") == 2 for step in worked("".join(pieces)))
