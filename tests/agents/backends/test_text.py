import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends.definitions import syntax_problem
from agent_tui_agents.backends.diffs import MAX_COMPARED_LINES, hunks, take_back, unified_diff
from agent_tui_agents.backends.replace import replace_once as replace
from agent_tui_agents.backends.text import Document
from agent_tui_agents.errors import ToolError

texts = st.text("ab\n", max_size=40)
CODE = "class A:\n    def f(self):\n        x = 1\n        return x\n"


def replace_once(text, old, new):
    return replace(text, old, new, lambda text: not syntax_problem("a.py", text))


@given(st.lists(st.sampled_from([b"a", b"\r", b"\n", b"\xe9", b"\xef\xbb\xbf", "한".encode(), b"\f"])))
def test_unchanged_text_gives_back_the_same_bytes(pieces):
    document = Document.of("a", b"".join(pieces))
    assert document.rewritten(document.text) == document.data


@given(
    texts, texts, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"])
)
def test_a_rewrite_reads_back_as_written_with_the_files_line_ends(old, new, ending, encoding):
    data = Document.of("a", f"\ufeffx\n{old}".replace("\n", ending).encode(encoding)).rewritten(f"x\n{new}")
    assert data == f"\ufeffx\n{new}".replace("\n", ending).encode(encoding)


def test_a_line_that_is_not_edited_keeps_its_own_spelling_in_shift_jis():
    name = b"\xfb\xfc" + "橋さんの会議は三時に始まります。\n".encode("cp932")  # Python writes 髙 as EE E0
    document = Document.of("a", name + b"1\n")
    assert document.rewritten(document.text.replace("1", "2")) == name + b"2\n"


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf1 \xed\x95", "1 a".encode("utf-16") + b"b"])
def test_damaged_bytes_are_never_written_back_as_question_marks(data):
    document = Document.of("a", data)
    with pytest.raises(ToolError, match="damaged"):
        document.rewritten(document.text.replace("1", "2"))


def test_an_edit_finds_text_whose_accents_are_stored_apart():
    assert replace_once("a cafe\u0301 here", "caf\u00e9", "bar") == "a bar here"


@pytest.mark.skipif(not shutil.which("git"), reason="applies the diff with git")
def test_a_diff_applies(tmp_path):
    old = "".join(f"{n}\n" for n in range(30))
    new = "first\n" + old.replace("\n9\n", "\n").replace("20\n", "a\nb\n") + "last"
    (tmp_path / "a").write_text(old)
    subprocess.run(["git", "apply"], input=unified_diff("a", old, new), text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "a").read_text() == new


@given(st.lists(st.text("abc", max_size=2)), st.lists(st.text("abc", max_size=2)))
def test_the_hunks_of_a_long_file_rebuild_it_and_skip_what_stayed(first, second):
    middle = [str(n) for n in range(MAX_COMPARED_LINES + 1)]
    lines, wanted = first + middle + second, second + middle + first
    for start, end, new in reversed(hunks(lines, wanted)):
        assert "7" not in new
        lines[start:end] = new
    assert lines == wanted


@given(texts, texts)
def test_taking_back_an_untouched_change_gives_the_original(before, after):
    assert take_back(before.encode(), after.encode(), after.encode()) == before.encode()


@pytest.mark.parametrize(
    ("old", "new", "body"),
    [
        ("x = 1\nreturn x", "x = 2\nreturn x", "x = 2\n        return x"),
        ("x = 1\r\n        return x\r\n", "x = 2\r\n        return x\r\n", "x = 2\n        return x"),
        ("x = 1\nreturn x", "if y:\n    x = 2\nreturn x", "if y:\n            x = 2\n        return x"),
        ("x = 1\nreturn x", "        return 1", "return 1"),
        ("\tx = 1  \n\treturn x", "\treturn 1", "return 1"),
        ("x = 1", "x = 1\ny = 2", "x = 1\n        y = 2\n        return x"),
        ("x = 1", "x = 1\n        y = 2", "x = 1\n        y = 2\n        return x"),
        ("x = 1", "        x = 2", "x = 2\n        return x"),
        ("x = 1", "if y:\n    x = 2", "if y:\n            x = 2\n        return x"),
    ],
)
def test_an_edit_takes_the_files_indentation(old, new, body):
    assert replace_once(CODE, old, new) == f"class A:\n    def f(self):\n        {body}\n"


def test_an_exact_edit_that_parses_is_taken_literally():
    assert replace_once(CODE, "return x", "return x\n\ndef g(): pass") == f"{CODE}\ndef g(): pass\n"


def test_a_repeated_line_keeps_its_trailing_space():
    assert replace_once("a  \nb\n", "a\nb", "a\nc") == "a  \nc\n"


def test_spaces_become_the_files_tabs():
    assert (
        replace_once("if a:\n\tb\n", "if a:\n    b", "if a:\n    if c:\n        b")
        == "if a:\n\tif c:\n\t\tb\n"
    )


@pytest.mark.parametrize("old", ["x", "  x  "])
def test_an_ambiguous_edit_names_its_places(old):
    with pytest.raises(ToolError, match="2 places, first at lines 1 and 3"):
        replace_once("x\ny\nx\n", old, "z")


def test_a_miss_shows_the_nearest_match():
    with pytest.raises(ToolError, match=r"line 3. Copy it exactly:\n        x = 1\n        return x$"):
        replace_once(CODE, "x = 10\nreturn x", "")
