from hypothesis import example, given
from hypothesis import strategies as st

from agent_tui.ui.render import markdown
from agent_tui.ui.render.markdown import Markdown

PIECES = [
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "py",
    "\n",
    "\n\n",
    "  ",
    "**",
    "`",
    "word ",
    "한글",
    "|",
    "---",
    "\r\n",
]
SOURCES = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def texts(rows):
    return [row.text.rstrip() for row in rows]


@given(SOURCES, st.integers(1, 7))
@example("1. one\n\n2. two\n\nend\n\n| a | b |\n|--|--|\n| 1 | 2 |\n", 1)
def test_streaming_ends_where_rendering_at_once_does(source, step):
    streamed = Markdown(30)
    for end in range(0, len(source), step):
        streamed.render(source[:end], growing=True)
    assert texts(streamed.render(source)) == texts(Markdown(30).render(source))


def test_only_the_last_blocks_are_drawn_again(monkeypatch):
    text = "".join(f"Paragraph {n}.\n\n" for n in range(200))
    streamed = Markdown(40)
    streamed.render(text, growing=True)
    drawn = []
    monkeypatch.setattr(markdown, "_block", lambda *args: drawn.append(args) or [])
    streamed.render(text + "More", growing=True)
    assert len(drawn) == 2


def test_long_words_and_wide_characters_are_wrapped_whole():
    source = "가나다라마바사" * 9
    rows = Markdown(21).render(f"- {source}\n\n```\n{source}\n```")
    assert all(row.cell_length <= 21 for row in rows)
    assert "".join(texts(rows)).replace(" ", "") == f"•{source}{source}"


def test_links_html_and_entities_stay_text():
    rows = Markdown(80).render("[docs](http://x.test) <b>hi</b> &#x202e; [/x]\n\n[1]: notes.md")
    assert texts(rows) == ["docs (http://x.test) <b>hi</b> <U+202E> [/x]", "", "[1]: notes.md"]


def test_a_table_is_narrowed_to_fit():
    rows = texts(Markdown(16).render("| name | use |\n|--|--|\n| grep | finds lines in files |"))
    assert rows == ["name  use", "────  ──────────", "grep  finds", "      lines in", "      files"]
