import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.models import chat
from agent_tui_agents.models.schemas import conform, one_of, record, several
from agent_tui_agents.models.thinking import ThinkSplitter
from support.engine import Refusal, open_engine
from support.ollama import Hold, Raw, chunk, done
from support.replies import ANSWER, large, route


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(chat, "BACKOFF_SECONDS", 0)


async def answer(workspace, text="Hello", **flags):
    async with open_engine(workspace, **{"graph": "agent"} | flags) as engine:
        return await engine.ask(text), engine


@pytest.mark.parametrize(
    "fault",
    [Raw([{"error": "boom"}], 500), Raw([chunk("Half "), {"error": "boom"}]), Raw([chunk("Half ")])],
    ids=["500", "error line", "no done chunk"],
)
async def test_a_server_fault_is_retried_without_doubled_text(ollama, workspace, fault):
    large(ollama).script(fault, "Whole answer.")
    finished, engine = await answer(workspace)
    assert finished["summary"] == "Whole answer."
    assert [event["outcome"] for event in engine.of("model_finished")] == ["retry", "done"]


async def test_retries_are_bounded(ollama, workspace):
    large(ollama).fallback = lambda request: Raw([{"error": "out of memory"}], 500)
    finished, _ = await answer(workspace)
    assert (finished["status"], len(ollama.requests)) == ("failed", 3)
    assert "out of memory" in finished["summary"]


async def test_endless_generation_is_cut_and_labelled(ollama, workspace):
    large(ollama).script(Raw([chunk("On and on"), done("length")]))
    finished, _ = await answer(workspace)
    assert finished["status"] == "failed"
    assert "Cut off" in finished["summary"]
    assert ollama.requests[0]["options"]["num_predict"] > 0


async def test_overflow_is_an_error_that_keeps_the_task(ollama, workspace):
    large(ollama).fallback = lambda r: Raw([{"error": "the input length exceeds the context length"}], 400)
    finished, _ = await answer(workspace)
    assert finished["status"] == "failed"
    assert "does not fit" in finished["summary"]
    assert ollama.requests[0]["truncate"] is ollama.requests[0]["shift"] is False


async def test_thinking_stays_out_of_the_answer(ollama, workspace):
    large(ollama).script(Raw([*map(chunk, ["<th", "ink>hmm</thi", "nk>Hi."]), done()]))
    finished, engine = await answer(workspace)
    assert finished["summary"] == "Hi."
    assert "".join(e["text"] for e in engine.of("model_text") if e["kind"] == "thinking") == "hmm"


async def test_an_older_server_keeps_thinking_on_for_decisions(ollama, workspace):
    ollama.capabilities = ["completion", "thinking"]
    ollama.script(ANSWER, "Hi.")
    await answer(workspace, think=False)
    assert [request["think"] for request in ollama.requests] == [True, False]


@pytest.mark.parametrize("start", ["", "First "])
async def test_cancel_reaches_the_server(ollama, workspace, start):
    large(ollama).script(held := Hold(start))
    async with open_engine(workspace, graph="agent") as engine:
        engine.send("send", text="Hello")
        assert await asyncio.to_thread(held.reached.wait, 30)
        engine.send("cancel")
        assert (await engine.until("session_finished"))["status"] == "cancelled"
        assert await asyncio.to_thread(held.dropped.wait, 30)


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-cloud", "disguised:latest"])
async def test_cloud_models_are_refused(ollama, workspace, name):
    ollama.models |= {"big:cloud": {}, "disguised:latest": {"remote_host": "https://cloud.example"}}
    with pytest.raises(Refusal, match="allow_cloud"):
        await answer(workspace, model=name)
    assert ollama.requests == ollama.warmups == []


async def test_a_proxy_in_the_environment_is_ignored(ollama, workspace, monkeypatch):
    proxy = type(ollama)()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    large(ollama).script("Hi.")
    assert (await answer(workspace))[0]["summary"] == "Hi."
    proxy.shutdown()
    assert proxy.requests == []


async def test_a_role_can_have_its_own_model_and_host(ollama, workspace):
    other = type(ollama)()
    large(other).models = {"big:latest": {}}
    other.script(route("researcher"), route("FINISH"))
    ollama.script(ANSWER, "Nothing.")
    await answer(workspace, graph="supervisor", roles={"supervisor": {"model": "big", "host": other.url}})
    other.shutdown()
    assert [request["model"] for request in other.requests + ollama.requests] == ["big"] * 2 + ["tiny"] * 2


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
