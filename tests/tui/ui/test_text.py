import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from agent_tui.ui.text import masked, one_line, safe, thousands


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_safe_text_holds_nothing_that_a_terminal_obeys(text):
    shown = safe(text)
    assert not [c for c in shown if unicodedata.category(c) == "Cc" and c != "\n"]
    assert not set(shown) & set("\u202a\u202e\u2066\u2069")
    assert safe(shown) == shown
    assert len(masked(text)) == len(text)


def test_controls_are_shown_and_not_dropped():
    assert safe("a\x1b[2J\u202e\x9b\r\nb") == "a␛[2J<U+202E><U+009B>\nb"


def test_other_scripts_and_emoji_are_untouched():
    assert safe("한국어 中文 👩‍💻 می‌خواهم") == "한국어 中文 👩‍💻 می‌خواهم"


def test_short_forms():
    assert one_line("one\n  two three", 9) == "one two…"
    assert [thousands(n) for n in (950, 3174, 8192)] == ["950", "3.1k", "8k"]
