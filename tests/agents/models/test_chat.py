import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.errors import Overflow, Stop
from agent_tui_agents.models.chat import write
from agent_tui_agents.models.schemas import conform, one_of, record, several
from agent_tui_agents.models.thinking import ThinkSplitter
from agent_tui_agents.settings.schema import RoleModel
from support.ollama import Hold, Raw, ScriptedOllama, chunk, done


def answer(role="agent"):
    return write(role, [{"role": "user", "content": "Hello"}], shown=True)


@pytest.fixture
def other():
    server = ScriptedOllama()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    "fault",
    [Raw([{"error": "boom"}], 500), Raw([chunk("Half "), {"error": "boom"}]), Raw([chunk("Half ")])],
    ids=["500", "error line", "no done chunk"],
)
async def test_a_server_fault_is_retried_without_doubled_text(node, ollama, fault):
    ollama.script(fault, "Whole answer.")
    assert (await node(answer())).text == "Whole answer."
    assert node.outcomes() == ["retry", "done"]


async def test_retries_are_bounded(node, ollama):
    ollama.fallback = lambda request: Raw([{"error": "out of memory"}], 500)
    with pytest.raises(Stop, match="out of memory"):
        await node(answer())
    assert len(ollama.requests) == 3


async def test_endless_generation_is_cut_and_labelled(node, ollama):
    ollama.script(Raw([chunk("On and on"), done("length")]))
    assert (await node(answer())).cut
    assert node.outcomes() == ["cut"]
    assert ollama.requests[0]["options"]["num_predict"] > 0


async def test_overflow_is_an_error(node, ollama):
    ollama.script(Raw([{"error": "the input length exceeds the context length"}], 400))
    with pytest.raises(Overflow, match="does not fit"):
        await node(answer())


async def test_thinking_stays_out_of_the_answer(node, ollama):
    ollama.script(Raw([*map(chunk, ["<th", "ink>hmm</thi", "nk>Hi."]), done()]))
    assert (await node(answer())).text == node.streamed("text") == "Hi."
    assert node.streamed("thinking") == "hmm"


@pytest.mark.parametrize("start", ["", "First "])
async def test_cancel_reaches_the_server(node, ollama, start):
    ollama.script(held := Hold(start))
    running = asyncio.create_task(node(answer()))
    assert await asyncio.to_thread(held.reached.wait, 30)
    running.cancel()
    await asyncio.wait([running])
    assert await asyncio.to_thread(held.dropped.wait, 30)


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-cloud", "disguised:latest"])
async def test_cloud_models_are_refused(node, ollama, name):
    ollama.models |= {"big:cloud": {}, "disguised:latest": {"remote_host": "https://cloud.example"}}
    node.settings.model = name
    await node.harness.models.warm([])
    with pytest.raises(Stop, match="allow_cloud"):
        await node(answer())
    assert ollama.requests == ollama.warmups == []


async def test_a_proxy_in_the_environment_is_ignored(node, ollama, other, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other.url)
    ollama.script("Hi.")
    assert (await node(answer())).text == "Hi."
    assert other.requests == []


async def test_a_role_can_have_its_own_model_and_host(node, ollama, other):
    node.settings.roles = {"critic": RoleModel(model="big", host=other.url)}
    other.models = {"big:latest": {}}
    other.script("From there.")
    ollama.script("From here.")
    assert [(await node(answer(role))).text for role in ("critic", "writer")] == ["From there.", "From here."]
    assert [request["model"] for request in other.requests + ollama.requests] == ["big", "tiny"]


@given(st.text("ab <>/\n"), st.text("ab <>/\n"), st.booleans(), st.lists(st.integers(0, 40)))
def test_thinking_splits_the_same_however_it_is_chunked(thought, text, thinks, cuts):
    whole = f"<think>{thought}</think>{text}" if thinks else text
    edges, splitter = [0, *sorted(cuts), len(whole) + 40], ThinkSplitter()
    parts = [splitter.feed(whole[edges[i] : edges[i + 1]]) for i in range(len(edges) - 1)]
    thinking, said = map("".join, zip(*parts, splitter.finish(), strict=True))
    assert (thinking, said) == (thought if thinks else "", text)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["a", "A ", "z"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["pick", "items"]), inner),
)


@given(JSON)
def test_any_reply_either_fits_its_schema_or_is_refused(value):
    try:
        fitted = conform(value, record(pick=one_of(["a"]), items=several({"type": "integer"}, 0, 2)))
    except ValueError:
        return
    assert fitted["pick"] == "a"
    assert len(fitted["items"]) <= 2
