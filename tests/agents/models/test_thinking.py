import json

import pytest

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.chat import VERBATIM, decide, weigh, write
from agent_tui_agents.models.effort import THINKING_TOKENS
from agent_tui_agents.models.schemas import record, words
from support.ollama import Raw, chunk, done

ASK = [{"role": "user", "content": "Hello"}]
SCHEMA, VALUE = record(name=words(40)), {"name": "Ada"}
ROOM = THINKING_TOKENS["medium"]


@pytest.fixture(autouse=True)
def thinking_model(ollama):
    ollama.capabilities = ["completion", "thinking"]


def thought(text="", ending="stop"):
    return Raw([chunk(thinking="Hmm."), chunk(text), done(ending)])


def cut(text):
    return Raw([chunk(text), done("length")])


def sent(ollama, field):
    return [(request | request["options"]).get(field) for request in ollama.requests]


async def test_nothing_thinks_unless_the_caller_asks(node, ollama):
    ollama.script("Hi.", VALUE, "a")
    await node(write("writer", ASK, shown=True, limit=40))
    await node(decide("judge", ASK, SCHEMA))
    await node(weigh("judge", ASK, ["a", "b"]))
    assert sent(ollama, "think") == [False] * 3
    assert sent(ollama, "num_predict")[0] == 40


@pytest.mark.parametrize(("setting", "room"), [(True, ROOM), ("low", 512), ("high", 8192)])
async def test_thinking_has_room_and_the_models_own_sampling(node, ollama, setting, room):
    node.settings.think = setting
    ollama.script(thought("Hi."))
    reply = await node(write("writer", ASK, think=True, limit=40, temperature=0))
    assert (reply.thinking, reply.text) == ("Hmm.", "Hi.")
    assert (sent(ollama, "think"), sent(ollama, "num_predict")) == ([setting], [40 + room])
    assert sent(ollama, "temperature") == [None]


async def test_the_setting_can_forbid_thinking(node, ollama):
    node.settings.think = False
    ollama.script("Hi.")
    await node(write("writer", ASK, think=True))
    assert sent(ollama, "think") == [False]


async def test_a_model_that_cannot_think_is_never_asked_to(node, ollama):
    ollama.capabilities, node.settings.think = ["completion"], "high"
    ollama.script("Hi.")
    await node(write("writer", ASK, think=True, limit=40))
    assert (sent(ollama, "think"), sent(ollama, "num_predict")) == ([None], [40])


async def test_a_refused_level_is_not_an_error_and_is_not_sent_again(node, ollama):
    node.settings.think = "high"
    refusal = Raw([{"error": 'think value "high" is not supported for this model'}], 400)
    ollama.script(refusal, thought("One."), thought("Two."))
    assert [(await node(write("writer", ASK, think=True))).text for _ in range(2)] == ["One.", "Two."]
    assert sent(ollama, "think") == ["high", True, True]


@pytest.mark.parametrize(
    "first",
    [Raw([*[chunk(thinking="and ")] * 600, chunk("Too late."), done()]), thought(), thought("", "length")],
    ids=["past the bound", "only thinking", "out of room"],
)
async def test_thinking_without_an_answer_is_asked_again_without(node, ollama, first):
    node.settings.think = "low"
    ollama.script(first, "Hi.")
    assert (await node(write("writer", ASK, think=True))).text == "Hi."
    assert (sent(ollama, "think"), node.outcomes()) == (["low", False], ["retry", "done"])


@pytest.mark.parametrize(
    "first",
    ["", "Her name is Ada.", {"person": "Ada"}, cut("Okay, the user wants"), thought("", "length")],
    ids=["empty", "prose", "other JSON", "reasoning as content", "starved"],
)
async def test_a_model_that_decides_only_after_thinking_is_remembered(node, ollama, first):
    ollama.script(first, thought(json.dumps(VALUE)), thought(json.dumps(VALUE)))
    assert [await node(decide("judge", ASK, SCHEMA, limit=50)) for _ in range(2)] == [VALUE, VALUE]
    assert sent(ollama, "think") == [False, "low", "low"]
    assert sent(ollama, "num_predict") == [50, 50 + ROOM, 50 + ROOM]
    assert sent(ollama, "temperature") == [0, None, None]
    assert all(request["messages"] == ASK for request in ollama.requests)
    assert VERBATIM.items() <= ollama.requests[2]["options"].items()


@pytest.mark.parametrize(
    "first", [cut('{"name": "Aaaa'), {"name": "Bob"}], ids=["too long", "fails the check"]
)
async def test_a_poor_decision_within_the_schema_does_not_turn_thinking_on(node, ollama, first):
    def check(value):
        if value != VALUE:
            raise ValueError("that is someone else")

    ollama.script(first, VALUE)
    assert await node(decide("judge", ASK, SCHEMA, check=check)) == VALUE
    assert sent(ollama, "think") == [False, False]


async def test_thinking_that_did_not_help_is_not_remembered(node, ollama):
    ollama.script("No.", thought("No."), thought("No."), VALUE)
    with pytest.raises(Stop, match="no usable decision"):
        await node(decide("judge", ASK, SCHEMA))
    await node(decide("judge", ASK, SCHEMA))
    assert sent(ollama, "think")[-1] is False


async def test_a_short_limit_does_not_starve_a_model_that_cannot_stop_thinking(node, ollama):
    ollama.script(thought("", "length"), *[thought("Hi.")] * 3)
    assert [(await node(write("writer", ASK, limit=40))).text for _ in range(3)] == ["Hi."] * 3
    assert sent(ollama, "num_predict") == [40, *[40 + ROOM] * 3]
    assert sent(ollama, "think") == [False, False, False, "low"]


async def test_reasoning_that_is_cut_before_its_tag_is_found_out(node, ollama):
    ollama.script(cut("Okay, the user"), "One word.\n</think>\n\nready", "Okay.\n</think>\n\nHi.")
    reply = await node(write("writer", ASK, limit=40))
    assert (reply.text, reply.cut, sent(ollama, "num_predict")[-1]) == ("Hi.", False, 40 + ROOM)


async def test_a_reply_that_is_merely_long_stays_cut(node, ollama):
    ollama.script(cut("On and on"), "ready", cut("On and on"))
    assert [(await node(write("writer", ASK, limit=40))).cut for _ in range(2)] == [True, True]
    assert len(ollama.requests) == 3


async def test_one_slip_into_thinking_is_forgotten(node, ollama):
    ollama.script(thought("Hi."), "Hi.", "Hi.")
    for _ in range(3):
        await node(write("writer", ASK, limit=40))
    assert (sent(ollama, "think"), sent(ollama, "num_predict")[-1]) == ([False] * 3, 40)


async def test_reasoning_does_not_end_a_reply_early(node, ollama):
    ollama.script("Hmm.</think>Hi.", "Maybe END will do.\n</think>\nYes END and more")
    await node(write("writer", ASK))
    assert (await node(write("writer", ASK, enough=lambda text: "END" in text))).text == "Yes END"


@pytest.mark.parametrize("size", [1, 5, 100])
@pytest.mark.parametrize("reasoning", ["A draft.\n", "A draft.", "```\ndraft\n```\nNo. "])
async def test_reasoning_that_ends_in_a_lone_tag_is_kept_apart(node, ollama, reasoning, size):
    whole = f"{reasoning}</think>\n\nThe answer."
    ollama.script(Raw([*(chunk(whole[at : at + size]) for at in range(0, len(whole), size)), done()]))
    reply = await node(write("writer", ASK, shown=True))
    assert (reply.thinking, reply.text) == (reasoning, "The answer.")
    on_screen = ""
    for event in node.events:
        if event["type"] == "said":
            on_screen = event["message"]
        elif event.get("kind") == "text":
            on_screen += event["text"]
    assert (node.streamed("thinking"), on_screen) == (reasoning, "The answer.")


@pytest.mark.parametrize(
    "text",
    [
        'CLOSE = "</think>"\n',
        "The `</think>` tag, or </think> bare.",
        "```\n</think>\n```",
        "Use <think>a</think>.",
    ],
)
async def test_a_tag_that_is_talked_about_stays_in_the_text(node, ollama, text):
    ollama.script(text)
    assert (await node(write("writer", ASK))).text == text


async def test_a_tag_inside_a_decision_stays(node, ollama):
    ollama.script({"name": "a</think>b"})
    assert await node(decide("judge", ASK, SCHEMA)) == {"name": "a</think>b"}
