import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.agent.pointing import shares

CHOICES = [
    ("Door.open", "if days_unpaid > 17:"),
    ("Door.__init__", "max_age: int = 600,"),
    ("greeting", "return Door.open"),
]


@pytest.mark.parametrize(
    ("reply", "meant"), [("Door.open", 0), ("17 days", 0), ("door.max_age", 1), ("shop.py: greeting", 2)]
)
def test_a_choice_is_known_by_its_name_or_by_what_it_holds(reply, meant):
    votes = shares(reply, CHOICES)
    assert votes.index(max(votes)) == meant


@given(st.text())
def test_any_reply_is_one_whole_vote(reply):
    assert sum(shares(reply, CHOICES)) == pytest.approx(1)
