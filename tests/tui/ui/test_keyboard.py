from hypothesis import given
from hypothesis import strategies as st
from textual import _xterm_parser, events
from textual.drivers.linux_driver import LinuxDriver

from agent_tui.ui.keyboard import LONGEST_SEQUENCE, InputParser


def committed(text):
    return f"\x1b[0;;{':'.join(str(ord(character)) for character in text)}u"


def parse(data, chunk=4096):
    parser = InputParser()
    return [
        event for start in range(0, len(data), chunk) for event in parser.feed(data[start : start + chunk])
    ]


@given(st.text("请帮我修改안녕😀a1:;", min_size=1, max_size=200), st.integers(1, 50))
def test_a_phrase_from_an_input_method_is_typed_whole_however_it_arrives(phrase, chunk):
    assert "".join(event.character for event in parse(committed(phrase) + "x", chunk)) == phrase + "x"


@given(
    st.lists(st.sampled_from(["\x1b", "[31m", "[201", "y", "\r", "0;;1:2"]), min_size=1), st.integers(1, 9)
)
def test_a_paste_with_escape_codes_presses_no_key(pieces, chunk):
    text = "".join(pieces)
    pasted, key = parse(f"\x1b[200~{text}\x1b[201~x", chunk)
    assert (pasted.text, key.key) == (text.replace("\x1b", "␛"), "x")


def test_other_sequences_are_left_alone():
    key, resize = parse("\x1b[13;2u\x1b[48;24;80:1;480;800t")
    assert key.key == "shift+enter" and isinstance(resize, events.Resize)


def test_textual_still_has_the_private_parts_that_keyboard_py_replaces():
    assert "XTermParser" in LinuxDriver.run_input_thread.__code__.co_names
    assert _xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD == LONGEST_SEQUENCE
