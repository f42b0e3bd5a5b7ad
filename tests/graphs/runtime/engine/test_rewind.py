import pytest

from support.engine import open_engine
from support.replies import call, native


async def checkpoint(engine, label, nth=0):
    return [info["id"] for info in await engine.query("checkpoints") if info["label"].startswith(label)][nth]


async def rewind(engine, label, nth=0, **changes):
    engine.send("rewind", checkpoint=await checkpoint(engine, label, nth), **changes)
    return await engine.until("opened")


async def test_state_and_files_go_back_together_and_the_old_branch_stays(workspace, model):
    model.script(native(call("write_file", path="a.txt", content="one")), "Wrote a.")
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        await engine.ask("Write a")
        preview = await engine.query("rewind_preview", checkpoint=await checkpoint(engine, "You: Write a"))
        assert preview["paths"] == ["a.txt"] and (workspace / "a.txt").exists()

        model.script("Hello.")
        opened = await rewind(engine, "You: Write a", text="Just greet")
        await engine.until("session_finished", summary="Hello.")
        assert [event["type"] for event in opened["events"]] == ["rewound"]
        assert not (workspace / "a.txt").exists() and "Write a" not in model.prompt()
        assert {info["branch"] for info in await engine.query("checkpoints")} == {0, 1}

        await rewind(engine, "Finished: Wrote a")
        assert (workspace / "a.txt").read_text() == "one"
    async with open_engine(workspace, {"resume": ""}) as engine:
        assert (await engine.query("state"))["task"] == "Write a"
        assert "Just greet" not in str(engine.of("opened")[0]["events"])


async def test_an_old_approval_is_never_reused(workspace, model):
    model.script(native(call("write_file", path="a.txt", content="one")), "Done.", "Left alone.")
    async with open_engine(workspace, graph="agent") as engine:
        first = await engine.ask("Write a", until="approval_requested")
        engine.answer(first, "approve")
        await engine.until("session_finished")
        assert (await rewind(engine, "tools"))["unfinished"]
        engine.send("continue")
        second = await engine.until("approval_requested")
        assert second["id"] != first["id"]
        engine.answer(second, "reject")
        await engine.until("session_finished")
    assert not (workspace / "a.txt").exists()


async def test_a_fork_can_take_another_model_and_a_message_mid_run(workspace, model):
    model.models["other:latest"] = {}
    model.script("One.", "Two.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask("Count")
        await rewind(engine, "model", model="other", text="In words")
        await engine.until("session_finished", summary="Two.")
    assert model.requests[-1]["model"].startswith("other")
    assert "In words" in model.prompt() and "One." not in model.prompt()


async def test_a_fork_inside_a_subgraph_runs_on_from_there_with_edited_state(workspace, nested):
    async with open_engine(workspace, graph=nested) as engine:
        await engine.ask("go")
        assert await engine.query("state", checkpoint=await checkpoint(engine, "sub › two")) == {
            "trail": ["one"]
        }
        await rewind(engine, "sub › two", state={"trail": ["edited"]})
        finished = await engine.until("session_finished")
    assert finished["output"]["trail"] == ["first", "edited", "two", "last"]
    assert engine.visited()[5:] == ["sub", "sub/two", "last"]


@pytest.mark.parametrize("state", [{"nope": 1}, {"topic": 5}])
async def test_a_bad_edit_changes_nothing(workspace, nested, state):
    async with open_engine(workspace, graph=nested) as engine:
        await engine.ask("go")
        engine.send("rewind", checkpoint=await checkpoint(engine, "last"), state=state)
        assert next(iter(state)) in (await engine.until("refused"))["message"]
        assert all(info["current"] for info in await engine.query("checkpoints"))


async def test_an_interrupt_gets_another_answer_and_user_types_survive(workspace, own):
    graph = own("""
        class Order(BaseModel):
            count: int
        @dataclass
        class Note:
            text: str
        class State(TypedDict, total=False):
            topic: str
            order: Order
            note: Note
        def ask(state):
            return {"topic": f"{state['order'].count} {state['note'].text} {interrupt('Colour?')}"}
        graph = chain(State, make=lambda state: {"order": Order(count=1), "note": Note("hat")}, ask=ask)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        asked = await engine.ask("go", until="approval_requested")
    async with open_engine(workspace, {"resume": ""}) as engine:
        engine.answer(asked, "respond", "red")
        assert (await engine.until("session_finished"))["output"]["topic"] == "1 hat red"
        await rewind(engine, "ask", state={"order": {"count": 2}, "note": {"text": "cap"}})
        engine.answer(await engine.until("approval_requested"), "respond", "blue")
        assert (await engine.until("session_finished"))["output"]["topic"] == "2 cap blue"
