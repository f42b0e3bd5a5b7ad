import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.context.mentions import MOST_NAMED, likely_files, mentions, named_files
from agent_tui_agents.context.outline import Outline
from agent_tui_agents.context.wording import closest_lines
from agent_tui_agents.errors import UsageError
from support.files import write_files

FILES = ["src/cart.py", "cart.pyi", "my notes.md", "docs/글.md", "a/util.py", "b/util.py"]


@given(
    st.lists(st.sampled_from(FILES), unique=True),
    st.sampled_from([" and ", "와 ", ", ", "と "]),
    st.sampled_from(["NFC", "NFD"]),
)
def test_files_are_found_in_the_order_named(named, joint, form):
    assert named_files(unicodedata.normalize(form, f"See {joint.join(named)}."), FILES) == named


@given(st.sampled_from(FILES), st.sampled_from(["old_{}", "{}x", "{}.bak"]))
def test_part_of_a_longer_name_names_no_file(path, longer):
    assert named_files(longer.format(path.rpartition("/")[2]), FILES) == []


@given(st.text(), st.integers(0, 8))
def test_any_text_gives_only_real_files_and_each_once(text, most):
    for found in (named_files(text, FILES), likely_files(text, FILES, most)):
        assert len(found) == len(set(found) & set(FILES))


@pytest.mark.parametrize(
    ("text", "existing", "missing"),
    [
        ("Copy build/out.md to new.md", ["build/out.md"], ["new.md"]),
        ('Save my notes.md as "my poem.md"', ["my notes.md"], ["my poem.md"]),
        ("@build/résumé v2.pdf를 요약해줘", ["build/re\u0301sume\u0301 v2.pdf"], []),
        ("Read build/re\u0301sume\u0301\\ v2.pdf", ["build/re\u0301sume\u0301 v2.pdf"], []),
        ("Compare gone.docx and gone.ipynb", [], ["gone.docx", "gone.ipynb"]),
        ("Why does shelf.put fail on https://example.com/a.html?", [], []),
    ],
)
def test_names_are_sorted_into_files_that_exist_and_files_that_do_not(workspace, text, existing, missing):
    write_files(workspace, {".gitignore": "build/\n", "build/out.md": "", "my notes.md": ""})
    write_files(workspace, {"build/re\u0301sume\u0301 v2.pdf": ""})
    assert mentions(text, Workspace(workspace)) == (existing, missing)


@pytest.mark.parametrize("filler", ["a" * 100_000, " " * 20_000, "한" * 30_000, "q." * 40_000], ids=len)
def test_a_file_is_found_beside_a_huge_word(workspace, filler):
    write_files(workspace, {"cart.py": "def total(): pass"})
    text, outline = f"total {filler} in cart.py", Outline(Workspace(workspace), {})
    assert mentions(text, outline.workspace) == (["cart.py"], [])
    assert outline.ranked(text, ["cart.py"], [])[0][0]["title"] == "total"
    assert closest_lines(text, ["other", f"total {filler}"]) == [1]


def test_a_message_that_names_too_many_files_is_refused_whether_or_not_they_exist(workspace):
    names = [f"part{number}.py" for number in range(MOST_NAMED + 1)]
    assert mentions(" ".join(names[1:]), Workspace(workspace)).missing == names[1:]
    with pytest.raises(UsageError, match="over 1,000 files"):
        mentions(" ".join(names), Workspace(workspace))
    with pytest.raises(UsageError, match="over 1,000 files"):
        named_files(" ".join(names), names)
