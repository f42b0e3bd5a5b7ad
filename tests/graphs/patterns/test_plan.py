import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.plan import outline, steps
from support.engine import open_engine
from support.ollama import Hold, Raw
from support.replies import ANSWER, call

TASK = "Count the red and the blue boxes"


@pytest.fixture(autouse=True)
def a_model_that_words_its_own_steps(ollama):
    ollama.parameters = "8B"


def plan(*actions):
    return {"steps": [{"action": action, "reason": "needed", "needs": needs} for action, *needs in actions]}


def statuses(engine):
    return {event["step"]["action"]: event["step"]["status"] for event in engine.of("plan_step")}


async def carry_out(workspace, task=TASK, **flags):
    async with open_engine(workspace, graph="plan", approve="all", **flags) as engine:
        return await engine.ask(task), engine


async def test_each_step_sees_only_its_dependencies_results(ollama, workspace):
    ollama.script(plan(("red",), ("blue",), ("double", 1)))
    ollama.script(ANSWER, "Three red.", ANSWER, "Four blue.", ANSWER, "Six.", "All counted.")
    finished, engine = await carry_out(workspace)
    assert (finished["summary"], set(statuses(engine).values())) == ("All counted.", {"done"})
    assert ("Three red." in ollama.prompt(5), "Four blue." in ollama.prompt(5)) == (True, False)


async def test_ready_steps_run_at_once_where_the_server_allows(ollama, workspace):
    held = [Hold(rest='{"tool": "answer"}') for _ in range(2)]
    ollama.script(plan(("red",), ("blue",)), *held)
    ollama.fallback = lambda request: "Counted." if not request.get("format") else ANSWER
    running = asyncio.create_task(carry_out(workspace, parallel=2))
    assert all([await asyncio.to_thread(hold.reached.wait, 30) for hold in held])
    for hold in held:
        hold.release.set()
    assert (await running)[0]["status"] == "success"


@pytest.mark.parametrize(("bad", "advice"), [([("a", 2), ("b", 1)], "each other"), ([("a", 7)], "not exist")])
async def test_code_rejects_cycles_and_unknown_steps(ollama, workspace, bad, advice):
    ollama.script(plan(*bad), plan(("a",)), ANSWER, "A.")
    assert (await carry_out(workspace))[0]["status"] == "success"
    assert advice in ollama.prompt(1)


async def test_a_small_model_picks_the_steps_and_code_words_and_orders_them(ollama, workspace):
    ollama.parameters = "1.7B"
    (workspace / "cart.py").write_text("RATE = 1\n")
    edit = {"do": "edit", "file": "cart.py", "change": "Set RATE to 2", "reason": "asked"}
    ollama.script({"steps": [edit, edit, {"do": "run", "command": "cat cart.py", "reason": "to see"}]})
    ollama.script("```\nRATE = 2\n```", "Set.", "It is 2.", "Done.")
    _, engine = await carry_out(workspace, "Set RATE to 2 in cart.py, then run cat on it")
    made = [(step["action"], step["needs"]) for step in engine.of("plan")[0]["steps"]]
    assert made == [("Edit cart.py: Set RATE to 2", []), ("Run `cat cart.py`", [1])]
    assert "RATE = 2" in engine.of("tool_finished")[-1]["output"]


def test_a_question_offers_a_small_model_no_step_that_changes_anything():
    assert list(outline.kinds("Read a.py and b.py, then say which is longer", ["a.py"], ["a.py"])) == ["read"]


async def test_a_step_whose_edit_did_not_apply_has_failed(ollama, workspace):
    ollama.script(
        plan(("a",), ("b", 1)), call("edit_file", path="none.py", old="x", new="y"), ANSWER, "Done!"
    )
    ollama.script("It could not be done.")
    _, engine = await carry_out(workspace, plan={"replans": 0})
    assert statuses(engine) == {"a": "failed", "b": "blocked"}


async def test_a_failure_blocks_its_dependants_and_replans_within_a_bound(ollama, workspace):
    broken = Raw([{"error": "it broke"}], 400)
    ollama.script(plan(("a",), ("b", 1)), broken, plan(("c",)), broken, "It could not be done.")
    finished, engine = await carry_out(workspace)
    assert statuses(engine) == {"a": "failed", "b": "blocked", "c": "failed"}
    assert "it broke" in ollama.prompt(2)
    assert (finished["status"], finished["summary"]) == ("failed", "It could not be done.")


async def test_the_user_can_reject_with_a_reason_and_edit(ollama, workspace):
    ollama.script(plan(("a",)), plan(("b",)), ANSWER, "Mine done.")
    async with open_engine(workspace, graph="plan") as engine:
        engine.answer(await engine.ask(TASK, until="approval_requested"), "reject", "too slow")
        engine.answer(await engine.until("approval_requested"), "edit", "1. mine (after 1)")
        again = await engine.until("approval_requested")
        assert "cannot run" in again["warning"]
        engine.answer(again, "edit", "1. mine")
        await engine.until("session_finished")
    assert "too slow" in ollama.prompt(1)
    assert statuses(engine) == {"mine": "done"}


async def test_the_same_task_reuses_the_plan_but_never_the_work(ollama, workspace):
    ollama.script(plan(("look",)), ANSWER, "Three.", ANSWER, "Four.")
    await carry_out(workspace)
    finished, engine = await carry_out(workspace)
    assert (engine.of("plan")[0]["reused"], finished["summary"]) == (True, "Four.")
    ollama.script(plan(("peek",)), ANSWER, "Five.")
    _, engine = await carry_out(workspace, TASK + " again")
    assert not engine.of("plan")[0]["reused"]
    assert "1. look" in ollama.prompt(5)


async def test_an_old_plan_is_not_reused(ollama, workspace):
    ollama.script(*[plan(("look",)), ANSWER, "Three."] * 2)
    for _ in range(2):
        _, engine = await carry_out(workspace, plan={"cache_hours": 1e-12})
    assert not engine.of("plan")[0]["reused"]


WORDS = st.lists(st.sampled_from(["run", "a.py", "(x)", "읽기", "3."]), min_size=1).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS | st.just(""), st.lists(st.integers(1, 9)))))
def test_a_plan_survives_the_editor(rows):
    made = [
        {"id": key, "action": action, "reason": reason, "needs": needs, "status": "pending"}
        for key, (action, reason, needs) in enumerate(rows, 1)
    ]
    assert steps.from_text(steps.to_text(made).replace("\n", "\r\n")) == made
