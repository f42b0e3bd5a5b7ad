import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.context import syntax

NAMES = st.from_regex(r"[a-z]{1,6}_[a-z]{1,6}", fullmatch=True)
PARTICLES = st.sampled_from(["", "를", "에서", "の", "的", ",", "?", ". Thanks"])


@given(st.text(st.sampled_from("ab_A1.,/`\"'“”「」( \n한")))
def test_whatever_is_found_stands_in_the_text(text):
    for find in (syntax.backticked, syntax.quoted, syntax.paths, syntax.words, syntax.code_names):
        assert all(found in text for found in find(text))


@given(NAMES, PARTICLES)
def test_a_name_or_path_is_found_whatever_is_attached_to_it(name, particle):
    assert syntax.code_names(f"see {name}{particle}") == [name]
    assert syntax.paths(f"see src/{name}.py{particle}") == [f"src/{name}.py"]


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "{:_}", "{}.0", "0{}"]), PARTICLES)
def test_every_spelling_of_a_number_is_the_same_number(number, spelling, particle):
    assert syntax.numbers(f"to {spelling.format(number)}{particle}") == {str(number)}


@given(st.text("ab 한.", min_size=1, max_size=20), st.sampled_from(['""', "“”", "「」", "«»", "''"]))
def test_quoted_text_comes_out_as_it_was_typed(text, marks):
    assert syntax.quoted(f"say {marks[0]}{text}{marks[1]} now") == [text]


def test_an_apostrophe_opens_no_quote():
    assert syntax.quoted("don't touch the users' files") == []


@pytest.mark.parametrize(
    ("text", "found"), [("¿Qué año, 1º?", set()), ("cart.py를", {"HANGUL"}), ("カートを", {"KANA"})]
)
def test_scripts_besides_latin_are_named(text, found):
    assert syntax.scripts(text) == found
