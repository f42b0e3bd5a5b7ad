import math

import pytest
from pytest import approx

from agent_tui_agents.models.chat import weigh
from support.ollama import Raw, chunk, done

ASK = [{"role": "user", "content": "Which?"}]


def token(text, chances, field="content"):
    others = [{"token": other, "logprob": math.log(chance)} for other, chance in chances.items()]
    logprob = {"token": text, "logprob": math.log(chances.get(text, 1e-6)), "top_logprobs": others}
    return chunk(**{field: text}) | {"logprobs": [logprob]}


async def weighed(node, ollama, choices, *tokens):
    ollama.script(Raw([*tokens, done()]))
    return await node(weigh("judge", ASK, choices))


async def test_one_choice_needs_no_call(node, ollama):
    assert await node(weigh("judge", ASK, ["only"])) == {"only": 1.0}
    assert ollama.requests == []


@pytest.mark.parametrize("reply", ['"no"', "no", " No.", '```json\n"no"\n```'])
async def test_without_probabilities_the_reply_gets_everything(node, ollama, reply):
    ollama.script(reply)
    assert list((await node(weigh("judge", ASK, ["yes", "no"]))).items()) == [("no", 1.0), ("yes", 0.0)]
    (sent,) = ollama.requests
    assert (sent["format"], sent["top_logprobs"]) == ({"enum": ["yes", "no"]}, 20)
    assert sent["options"]["temperature"] == 0


async def test_spellings_of_a_choice_add_up_and_other_words_are_ignored(node, ollama):
    word = token("yes", {"yes": 0.3, "maybe": 0.2, "no": 0.25, " No": 0.1, "NO": 0.05, "Yes": 0.05})
    odds = await weighed(node, ollama, ["yes", "no"], token('"', {'"': 1}), word, token('"', {'"': 1}))
    assert list(odds) == ["no", "yes"]
    assert odds == approx({"no": 0.4 / 0.75, "yes": 0.35 / 0.75})


async def test_the_opening_quote_may_be_missing_or_merged(node, ollama):
    quote = token('"', {'"': 0.5, "No": 0.2, '"yes': 0.1, "The": 0.2})
    odds = await weighed(node, ollama, ["yes", "no"], quote, token('yes"', {'yes"': 0.8, "no": 0.2}))
    assert odds == approx({"yes": 0.5 / 0.8, "no": 0.3 / 0.8})


async def test_the_start_of_a_sentence_is_not_taken_for_a_choice(node, ollama):
    tokens = token('"', {"I": 0.9}), token('edit"', {'edit"': 0.9, "ins": 0.1})
    assert await weighed(node, ollama, ["edit", "inspect"], *tokens) == approx({"edit": 0.9, "inspect": 0.1})


async def test_choices_that_start_alike_are_told_apart_later(node, ollama):
    tokens = token('"edit', {'"edit': 0.8, '"re': 0.2}), token('"', {'"': 0.75, "_all": 0.25})
    odds = await weighed(node, ollama, ["edit", "edit_all", "read", "rename"], *tokens)
    assert odds == approx({"edit": 0.6, "edit_all": 0.2, "read": 0.1, "rename": 0.1})


async def test_the_tokens_of_reasoning_do_not_count(node, ollama):
    thought = token('"yes"', {'"yes"': 0.1, '"no"': 0.9}, "thinking")
    odds = await weighed(node, ollama, ["yes", "no"], thought, token('"yes"', {'"yes"': 0.7, '"no': 0.3}))
    assert odds == approx({"yes": 0.7, "no": 0.3})
