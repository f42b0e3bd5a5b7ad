from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.reflection.reading import UNITS
from agent_tui_graphs.patterns.reflection.requirements import Count, Language, Shorter, Wording, count, misses


def test_headings_and_abbreviations_do_not_count():
    text = "# Tea\n\nDr. Lee pays 3.50 for it.\n\nWhy? Nobody knows."
    assert (count(text, "paragraph"), count(text, "sentence")) == (2, 3)


NEEDS = st.one_of(
    st.builds(Count, st.sampled_from(UNITS), st.integers(0, 3), st.none() | st.integers(3, 9)),
    st.builds(Wording, st.sampled_from(["use", "avoid", "start", "end"]), st.text(max_size=5)),
    st.builds(Shorter, st.integers(0, 40)),
    st.just(Language("Korean", "HANGUL")),
)


@given(st.lists(NEEDS), st.text(max_size=40))
def test_every_miss_is_a_sentence_that_says_what_is_wanted(needs, draft):
    assert all(miss.startswith("It must ") for miss in misses(draft, needs))
