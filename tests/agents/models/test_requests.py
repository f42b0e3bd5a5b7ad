from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from agent_tui_agents.models.chat import VERBATIM, BrokenToolCall, decide, write
from agent_tui_agents.models.continuation import continuing, render
from agent_tui_agents.models.schemas import read_value, record, words
from agent_tui_agents.settings.schema import Settings
from support.ollama import Raw, chunk
from support.predicting import believe

ASK = [{"role": "user", "content": "Hello"}]
SCHEMA = record(name=words(40))
TOOLS = [{"type": "function", "function": {"name": "look"}}]


async def test_no_kind_of_request_would_reload_the_model(node, ollama):
    ollama.capabilities = ["completion", "thinking"]
    believe(ollama, "Hello there")
    ollama.script("", "Hi.")  # the rendering takes the first
    models = node.harness.models

    async def every_kind():
        model = await models.get()
        await models.warm(ASK)
        async with continuing(model, "writer", await render(model, ASK)) as call:
            assert [token.text async for token in call.tokens("", 5)] == [" there"]
        await write("writer", ASK)

    await node(every_kind())
    requests = [*ollama.warmups, *ollama.requests, *ollama.raw_requests]
    fields = [
        (r["options"]["num_ctx"], r["truncate"], r["shift"], r["keep_alive"], r["think"]) for r in requests
    ]
    assert fields == [(8192, False, False, 1800, False)] * 4
    assert ollama.warmups[0]["messages"] == ASK
    assert VERBATIM.items() <= ollama.raw_requests[0]["options"].items()


@pytest.mark.parametrize(("minutes", "keep_alive"), [(5, 1800), (120, None), (150_000_000, None)])
async def test_a_server_that_keeps_models_longer_is_left_to(node, ollama, minutes, keep_alive):
    expiry = datetime.now(UTC) + timedelta(minutes=minutes)
    ollama.loaded = False
    ollama.models["tiny:latest"]["expires_at"] = expiry.strftime("%Y-%m-%dT%H:%M:%S.123456789Z")
    ollama.script("Hi.")
    await node.harness.models.warm(ASK)
    await node(write("writer", ASK))
    assert [r.get("keep_alive") for r in ollama.warmups + ollama.requests] == [None, keep_alive, keep_alive]


@pytest.mark.parametrize(
    ("setting", "modelfile", "window"), [(0, "12000", 12000), (4096, "12000", 4096), (0, "1e+06", 40000)]
)
async def test_the_modelfiles_window_applies_unless_one_is_set(node, ollama, setting, modelfile, window):
    ollama.window, node.settings.num_ctx = 40000, setting
    ollama.models["tiny:latest"]["parameters"] = f'stop      "<end>"\nnum_ctx      {modelfile}\ntop_k   20'
    assert (await node.harness.models.get()).window == window


@pytest.mark.parametrize(("setting", "given", "sent"), [(None, None, None), (0.9, None, 0.9), (0.9, 0, 0)])
async def test_a_temperature_is_the_callers_the_settings_or_the_models(node, ollama, setting, given, sent):
    node.settings.temperature = setting
    ollama.script("Hi.", {"name": "Ada"})
    await node(write("writer", ASK, temperature=given))
    await node(decide("judge", ASK, SCHEMA))
    assert [request["options"].get("temperature") for request in ollama.requests] == [sent, 0]


async def test_thinking_and_a_prefill_reach_the_server_as_they_are(node, ollama):
    earlier = {"role": "assistant", "content": "Hi.", "thinking": "A greeting."}
    messages = [*ASK, earlier, *ASK, {"role": "assistant", "content": "```python\ndef f():\n"}]
    ollama.script("    pass\n</think>\n")
    assert (await node(write("writer", messages))).text == "    pass\n</think>\n"
    assert ollama.requests[0]["messages"] == messages


@pytest.mark.parametrize(
    "fault",
    [
        Raw([{"error": "error parsing tool call: raw='{', err=unexpected end of JSON input"}], 500),
        Raw([chunk("I will look."), {"error": "XML syntax error on line 3: unexpected EOF"}]),
    ],
)
async def test_a_tool_call_that_the_server_cannot_read_is_not_asked_for_again(node, ollama, fault):
    ollama.script(fault)
    with pytest.raises(BrokenToolCall):
        await node(write("agent", ASK, tools=TOOLS))
    assert len(ollama.requests) == 1


async def test_a_decision_outlives_a_broken_tool_call(node, ollama):
    ollama.script(Raw([{"error": "error parsing tool call: raw='{'"}], 500), {"name": "Ada"})
    assert await node(decide("judge", ASK, SCHEMA)) == {"name": "Ada"}
    assert "cannot be used" in ollama.prompt()


@pytest.mark.parametrize(
    "reply",
    ['```json\n{"name": "Ada"}\n```', 'For "name" [1], {so}:\n{"name": "Ada"}\nAnything else?'],
)
async def test_a_decision_in_a_fence_or_among_words_is_accepted(node, ollama, reply):
    ollama.script(reply)
    assert await node(decide("judge", ASK, SCHEMA)) == {"name": "Ada"}


def test_two_different_decisions_are_refused():
    with pytest.raises(ValueError, match="more than one"):
        read_value('{"name": "Ada"} or {"name": "Bob"}', SCHEMA)


def test_a_string_is_never_longer_than_the_server_can_compile():
    assert words(2000, 1800) == {"type": "string", "minLength": 1500, "maxLength": 1500}


def test_think_is_a_switch_or_a_level():
    assert [Settings(think=given).think for given in (False, "true", " High")] == [False, True, "high"]
    with pytest.raises(ValidationError, match=r'(?s)1 validation error.*"low", "medium" or "high"'):
        Settings(think="hard")


async def test_a_tools_nested_schema_reaches_the_server_whole(node, ollama):
    place = record(city={"anyOf": [{"type": "string"}, {"enum": [None]}]})
    tools = [{"type": "function", "function": {"name": "look", "parameters": record(place=place)}}]
    ollama.script("Hi.")
    await node(write("agent", ASK, tools=tools))
    assert ollama.requests[0]["tools"] == tools


async def test_a_large_schema_is_padded_so_that_the_server_does_not_cut_its_grammar(node, ollama):
    schema = record(name=words(40)) | {"title": "long " * 1000}
    ollama.script({"name": "Ada"})
    await node(decide("judge", ASK, schema))
    sent = ollama.requests[0]["format"]
    assert len(sent.pop("$comment")) > 32_768 and sent == schema
