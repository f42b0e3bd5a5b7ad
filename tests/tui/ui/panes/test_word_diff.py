from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.panes.word_diff import word_diff


def edits(old, new):
    return [(gone.strip(), come.strip()) for _, gone, come in word_diff(old, new) if gone or come]


def test_only_the_changed_word_is_marked():
    assert edits("The tide comes in twice a day.", "The tide rolls in twice a day.") == [("comes", "rolls")]


def test_a_rewritten_phrase_is_one_change_even_if_it_shares_a_word():
    assert edits("So one of two remains", "So plenty of three remains") == [("one of two", "plenty of three")]


def test_korean_is_compared_by_word_and_chinese_by_character():
    assert edits("오늘 날씨가 좋다", "오늘 기분이 좋다") == [("날씨가", "기분이")]
    assert edits("今天天气很好", "今天天气不好") == [("很", "不")]


texts = st.text("ab 가天\n.", max_size=60)


@given(texts, texts)
def test_both_drafts_can_be_read_back(old, new):
    changes = word_diff(old, new)
    assert "".join(kept + added for kept, _, added in changes) == new
    assert "".join(kept + gone for kept, gone, _ in changes).replace(" ", "") == old.replace(" ", "")
