import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.reflection.requirements import Count, Wording, count, misses, requirements


@pytest.mark.parametrize(
    ("request_", "found"),
    [
        ("Write three short paragraphs", [Count("paragraph", 3, 3)]),
        ("A 100-word story in 2-3 sentences", [Count("word", 80, 120), Count("sentence", 2, 3)]),
        ("Use under 50 words", [Count("word", 0, 49)]),
        ("At least four bullet points, 10 words each", [Count("bullet", 4, None)]),
        ("세 문단으로, 200자 이내", [Count("paragraph", 3, 3), Count("character", 0, 200)]),
        ("写三段", [Count("paragraph", 3, 3)]),
        ("Include \"tea\" and 'milk'", [Wording("use", "tea"), Wording("use", "milk")]),
        ('Do not use the word "very"', [Wording("avoid", "very")]),
        ('End with "Thank you."', [Wording("end", "Thank you.")]),
        ("Shorten paragraph two. 두 번째 문단. 第二段", []),
        ("Reword the first two sentences; someone lines up", []),
    ],
)
def test_requirements_are_read_from_the_request(request_, found):
    assert requirements(request_) == found


def test_headings_and_abbreviations_do_not_count():
    text = "# Tea\n\nDr. Lee pays 3.50 for it.\n\nWhy? Nobody knows."
    assert (count(text, "paragraph"), count(text, "sentence")) == (2, 3)


WORDS = st.sampled_from(["at least", "0", "3", "two", "to", "words", "문단", "use", '"', "'x'", "each", "-"])


@given(st.lists(WORDS), st.text(max_size=40))
def test_every_miss_is_a_sentence_that_says_what_is_wanted(words, draft):
    assert all(miss.startswith("It must ") for miss in misses(draft, requirements(" ".join(words))))
