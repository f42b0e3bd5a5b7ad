import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.acting.citations import cite
from agent_tui_agents.acting.native import written_calls
from agent_tui_agents.acting.passages import fitted, is_script, unfenced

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


@given(st.text("ab #\n").filter(lambda text: text.endswith("\n")))
def test_a_fenced_file_comes_out_whole(content):
    assert unfenced(f"Here:\n```python\n{content}```\nRun it:\n```sh\nrun\n```") == content


def test_adding_a_line_takes_nothing_from_the_others():
    assert (
        fitted("Mugs: $4\nJugs: $6", "Mugs: 4\nJugs: 6\nPans: $9", "Add pans")
        == "Mugs: $4\nJugs: $6\nPans: $9"
    )
    assert fitted('"mugs": 4', '"mugs": 4,\n"x": 9', "Add x") == '"mugs": 4,\n"x": 9'


def test_blank_lines_stay_unless_they_were_the_request():
    assert fitted("rate = 1\n\n\nrun()", "rate = 2\n\nrun()", "Set rate to 2") == "rate = 2\n\n\nrun()"
    assert fitted("rate = 1\n\n\nrun()", "rate = 1\n\nrun()", "Keep one blank line") == "rate = 1\n\nrun()"


def test_a_program_that_would_make_the_change_is_not_the_changed_text():
    script = 'with open("notes.txt") as file:\n    text = file.read().replace("9", "10")'
    assert is_script("shop/notes.txt", "We open at 9.", script)
    assert not is_script("shop/notes.txt", "We open at 9.", "We open at 10. See notes.txt.")
    assert not is_script("shop/notes.txt", script, script.replace("10", "11"))


@pytest.mark.parametrize(
    ("claim", "checked"),
    [
        ("The tax rate is 0.21.", "The tax rate is 0.21 [cart.py:11]."),
        ("The tax rate is 0.19 [cart.py:11].", "The tax rate is 0.19 [unsupported]."),
        ("Members get free shipping [made_up.py:3].", "Members get free shipping [cart.py:12]."),
        ("The rate comes from load_rate().", "The rate comes from load_rate() [unsupported]."),
        ("Orders are kept in a database.", "Orders are kept in a database [unsupported]."),
        ("Orders never expire [unsupported].", "Orders never expire [unsupported]."),
        ("세율은 0.21입니다.", "세율은 0.21입니다 [cart.py:11]."),
    ],
)
def test_claims_are_checked_against_what_was_read(claim, checked):
    assert cite(claim, SOURCES, mark=True) == checked


@given(st.text(st.sampled_from("tax rate 0.21.\n`#?")))
def test_checking_never_changes_the_answers_own_words(answer):
    assert (
        cite(answer, SOURCES, mark=True).replace(" [cart.py:11]", "").replace(" [unsupported]", "") == answer
    )


@pytest.mark.parametrize(
    ("rewrite", "result"),
    [
        ("a = 1\nb = 3\nc = 4\nd = 5", "  a = 1\n  b = 3\n  c = 4\n  d = 5"),
        ("b = 3", "  a = 1\n  b = 3\n  c = 4\n  d = 5"),
        ("# Here:\nimport os\n\nb = 3\nc  = 4", "  a = 1\n  b = 3\n  c = 4\n  d = 5"),
        ("print(total)", "  a = 1\n  b = 2\n  c = 4\n  d = 5\n  print(total)"),
    ],
)
def test_a_rewrite_keeps_the_indent_and_the_lines_that_it_left_out(rewrite, result):
    assert fitted("  a = 1\n  b = 2\n  c = 4\n  d = 5", rewrite, "Add it") == result
