import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.context.memory import header, holds_credential
from agent_tui_agents.context.mentions import named_files
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.state import append_new, entry, merge
from support.acting import is_order, order
from support.engine import open_engine
from support.replies import ANSWER, call, large, native


def summarising(request):
    return "write a short note" in request["messages"][-1]["content"]


async def test_a_long_conversation_is_compacted_and_can_be_read_again(ollama, workspace):
    large(ollama).fallback = lambda request: "They counted." if summarising(request) else "word " * 500
    async with open_engine(workspace, graph="agent", num_ctx=4096) as engine:
        for number in range(9):
            await engine.ask(f"Question {number}.")
        state = await engine.query("state")
    assert max(len(json.dumps(request["messages"])) // 4 for request in ollama.requests) < 4096
    assert "Question 8." in ollama.prompt()
    assert "Question 0." not in ollama.prompt()
    assert "They counted." in ollama.prompt()
    assert any("Question 0." in text for text in state["scratch"].values())
    assert list(workspace.iterdir()) == []


@pytest.mark.parametrize(("steps", "most_compactions"), [(5, 2), (12, 5)])
async def test_a_task_finishes_in_a_4k_window(ollama, workspace, steps, most_compactions):
    for number in range(steps):
        (workspace / f"f{number}.txt").write_text(f"line of file {number}\n" * 300)
    reads = [call("read_file", path=f"f{number}.txt") for number in range(steps)]
    replies = iter([call("write_todos", todos=["read them all"]), *reads, ANSWER, "All read."])

    def reply(request):
        if is_order(request):
            return order("use_plugin", "Read the lot")
        return "So far so good." if summarising(request) else next(replies)

    ollama.fallback = reply
    async with open_engine(workspace, graph="agent", num_ctx=4096) as engine:
        assert (await engine.ask("Read the lot, please"))["summary"] == "All read."
    assert sum(map(summarising, ollama.requests)) <= most_compactions
    assert all("Read the lot, please" in ollama.prompt(index) for index in range(len(ollama.requests)))
    assert "read them all" in ollama.prompt()


async def test_compact_on_request(ollama, workspace):
    large(ollama).fallback = lambda request: "Short." if summarising(request) else "word " * 900
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("First")
        await engine.ask("Second")
        before = sum(part["tokens"] for part in await engine.query("context"))
        engine.send("compact")
        await engine.until("session_finished")
        assert sum(part["tokens"] for part in await engine.query("context")) < before * 0.6


async def test_long_output_goes_to_a_scratch_file(ollama, workspace):
    large(ollama).script(native(call("execute", command="seq 5000")), "Counted.")
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        await engine.ask("Count")
        ((path, text),) = (await engine.query("state"))["scratch"].items()
    assert "\n2500\n" in text
    assert "\n2500\n" not in ollama.prompt()
    assert all(part in ollama.prompt() for part in (path, "1\n2\n", "4999\n5000"))


async def test_the_user_is_told_once_of_memory_that_is_too_long_to_read(ollama, workspace):
    (workspace / "AGENTS.md").write_text("- Be brief.\n" * 400)
    large(ollama).script("Hello.", "Hello again.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Hi")
        await engine.ask("Hi again")
    assert ["first 4,000 characters" in notice["message"] for notice in engine.of("notice")] == [True]


async def test_remembering_asks_and_refuses_credentials(ollama, workspace):
    (workspace / "AGENTS.md").write_bytes(b"# Rules\r\nBe brief.")
    facts = call("remember", fact="my password is hunter22"), call("remember", fact="Indent with tabs")
    large(ollama).script(native(*facts), "Noted.")
    async with open_engine(workspace, graph="agent") as engine:
        engine.answer(await engine.ask("Remember", until="approval_requested"), "approve")
        await engine.until("session_finished")
    assert (workspace / "AGENTS.md").read_bytes() == b"# Rules\r\nBe brief.\r\n- Indent with tabs\r\n"


async def test_a_skill_loads_on_demand(ollama, workspace):
    (folder := workspace / ".agents/skills/release").mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(
        b"\xef\xbb\xbf---\r\ndescription: >\r\n  Cut a release\r\n---\r\nTag it."
    )
    large(ollama).script(native(call("skill", name="Release")), "OK.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Ship")
    assert "- release: Cut a release" in ollama.prompt(0)
    assert ("Tag it." in ollama.prompt(0), "Tag it." in ollama.prompt(1)) == (False, True)


def test_the_header_holds_both_memories(workspace):
    config_dir().mkdir(parents=True)
    (config_dir() / "AGENTS.md").write_text("Be brief.")
    (workspace / "agents.md").write_bytes("\ufeff탭을 쓰세요.\r\n".encode())
    assert "Be brief." in header(workspace, with_guide=False)
    assert header(workspace, with_guide=False).endswith(":\n탭을 쓰세요.")


@pytest.mark.parametrize("target", ["../private.txt", ".env"])
def test_a_projects_memory_cannot_link_to_private_files(workspace, target):
    (workspace / target).write_text("hunter2")
    (workspace / "AGENTS.md").symlink_to(target)
    assert "hunter2" not in header(workspace, with_guide=False)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("API key: abcd1234", True),
        ("use postgres://me:pw@db/x", True),
        ("ghp_" + "a1" * 12, True),
        ("Never log tokens or passwords", False),
    ],
)
def test_credentials_are_recognised(text, secret):
    assert holds_credential(text) is secret


def test_files_are_found_by_path_or_unique_name():
    files = ["src/cart.py", "a/util.py", "b/util.py", "my notes.md", "Makefile", "글.md"]
    text = 'See Cart.py, util.py, "my notes.md", the Makefile and 글.md를.'
    assert set(named_files(text, files)) == {"src/cart.py", "my notes.md", "Makefile", "글.md"}


@given(st.lists(st.dictionaries(st.sampled_from("abcdef"), st.none() | st.text(max_size=2))))
def test_scratch_keeps_the_last_write_to_each_path(writes):
    *_, merged = itertools.accumulate(writes, merge, initial={})
    last = {path: text for write in writes for path, text in write.items()}
    assert merged == {path: text for path, text in last.items() if text is not None}


@given(st.lists(st.text(max_size=2)), st.lists(st.text(max_size=2)))
def test_handing_back_a_transcript_does_not_double_it(old, new):
    given_to, added = [entry("user", text) for text in old], [entry("coder", text) for text in new]
    assert append_new(given_to, given_to + added) == given_to + added
