from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.acting.fences import code_in, prose_in, talks_on


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1).map(lambda chosen: "\n".join(chosen) + "\n")


CODE = texts("a = 1", "    b()", "# c\n\nd = 2", 'e = """\n```\nmake\n```\n"""')
PROSE = texts("Words.", "\nMore words.", "```sh\nmake\n```", "```\nplain\n```").map("# Title\n\n{}".format)


@given(CODE, st.sampled_from(["", "Here:\n"]), st.sampled_from(["", "\nRun it:\n```sh\nrun\n```"]))
def test_code_comes_out_whole_with_or_without_a_fence(code, before, after):
    assert code_in(f"{before}```python\n{code}```{after}") == code_in(code) == code


@given(PROSE, st.sampled_from(["{}", "```markdown\n{}```", "Here it is:\n````md\n{}````"]))
def test_a_document_keeps_its_own_code_blocks(document, wrapping):
    assert prose_in(wrapping.format(document)) == document


@given(CODE, st.integers(0))
def test_a_reply_is_stopped_only_after_its_block_has_closed(code, cut):
    reply = f"```python\n{code}```\n"
    assert not talks_on(reply[: cut % (len(reply) + 1)])


def test_words_after_the_block_stop_the_reply():
    assert talks_on("```python\na = 1\n```\n\nThis sets")


@given(st.text("a` \n\"'"))
def test_a_text_is_empty_or_ends_in_one_line_break(reply):
    for text in (code_in(reply), prose_in(reply)):
        assert text == "" or (text.strip() and text == text.rstrip() + "\n")
