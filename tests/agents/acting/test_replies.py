import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.acting.citations import cite
from agent_tui_agents.acting.native import written_calls

CALL = json.dumps({"name": "ls", "arguments": {"path": "."}})
SOURCES = {"cart.py:10": "def total(items):\n    TAX_RATE = 0.21\n    # Shipping is free for members"}


@pytest.mark.parametrize(
    "text",
    [CALL, f"```json\n{CALL}\n```", f"<tool_call>[{CALL}]</tool_call>", f"Let me look.\n<tool_call>{CALL}"],
)
def test_a_call_written_as_text_is_a_call(text):
    assert written_calls(text, ["ls"]) == [{"tool": "ls", "args": {"path": "."}}]


@pytest.mark.parametrize(
    "text",
    [
        f"For example:\n```json\n{CALL}\n```",
        f"{CALL} is how a call looks.",
        f"Write `<tool_call>{CALL}</tool_call>`",
        '{"name": "Ada", "arguments": {}}',
    ],
)
def test_a_quoted_example_is_not_a_call(text):
    assert written_calls(text, ["ls"]) == []


@given(st.lists(st.sampled_from([CALL, "```", "<tool_call>", "[", "]", "{", '"', "text", "\n", "1"])))
def test_any_reply_gives_only_known_tools(pieces):
    assert all(call["tool"] == "ls" for call in written_calls("".join(pieces), ["ls"]))


@pytest.mark.parametrize(
    ("claim", "checked"),
    [
        ("The tax rate is 0.21.", "The tax rate is 0.21 [cart.py:11]."),
        ("The tax rate is 0.19 [cart.py:11].", "The tax rate is 0.19 [unsupported]."),
        ("Members get free shipping [made_up.py:3].", "Members get free shipping [cart.py:12]."),
        ("It comes from load_rate() [cart.py:11].", "It comes from load_rate() [unsupported]."),
        ("Orders are kept in a database.", "Orders are kept in a database."),
        ("El impuesto es 0.21.", "El impuesto es 0.21 [cart.py:11]."),
        ("Orders never expire [unsupported].", "Orders never expire [unsupported]."),
        ("세율은 0.21입니다.", "세율은 0.21입니다 [cart.py:11]."),
    ],
)
def test_claims_are_checked_against_what_was_read(claim, checked):
    assert cite(claim, SOURCES) == checked


@given(st.text(st.sampled_from("tax rate 0.21.\n`#?")))
def test_checking_never_changes_the_answers_own_words(answer):
    assert cite(answer, SOURCES).replace(" [cart.py:11]", "").replace(" [unsupported]", "") == answer


def test_a_name_with_its_neighbours_figure_gets_no_citation():
    sources = {"cfg.py:1": "MAX_RETRIES = 5\nTIMEOUT = 30"}
    assert cite("MAX_RETRIES is 30.", sources) == "MAX_RETRIES is 30 [unsupported]."
    assert cite("MAX_RETRIES is 5.", sources) == "MAX_RETRIES is 5 [cfg.py:1]."


@pytest.mark.parametrize("code", ["parts[1:3]", "parts[start:3]", "split()[1:3]", "rows[0][a:2]"])
def test_a_slice_is_not_taken_for_a_citation(code):
    assert code in cite(f"It returns `{code}`.", {"a.py:1": f"return {code}"})
