import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.plan import steps
from support.acting import block, order, play, written
from support.engine import open_engine
from support.files import read_tree, write_files
from support.ollama import Hold, Raw
from support.replies import call

TASK = "Count the red and the blue boxes"


def plan(*actions):
    return {"steps": [{"action": action, "reason": "needed", "needs": needs} for action, *needs in actions]}


def planning(ollama):
    asked = (request.get("format") or {} for request in ollama.requests)
    return [ollama.prompt(n) for n, schema in enumerate(asked) if "steps" in schema.get("properties", {})]


def statuses(engine):
    return {event["step"]["action"]: event["step"]["status"] for event in engine.of("plan_step")}


async def carry_out(workspace, task=TASK, **flags):
    async with open_engine(workspace, graph="plan", approve="all", **flags) as engine:
        return await engine.ask(task), engine


async def test_each_step_sees_only_its_dependencies_results(ollama, workspace):
    play(ollama, plan(("red",), ("blue",), ("double", 1)), "Three red.", "Four blue.", "Six.")
    finished, engine = await carry_out(workspace)
    assert set(statuses(engine).values()) == {"done"}
    assert all(result in finished["summary"] for result in ("Three red.", "Four blue.", "Six."))
    assert ("Three red." in written(ollama)[2], "Four blue." in written(ollama)[2]) == (True, False)


async def test_ready_steps_run_at_once_where_the_server_allows(ollama, workspace):
    held = [Hold(rest="Counted.") for _ in range(2)]
    play(ollama, plan(("red",), ("blue",)), *held)
    running = asyncio.create_task(carry_out(workspace, parallel=2))
    assert all([await asyncio.to_thread(hold.reached.wait, 30) for hold in held])
    for hold in held:
        hold.release.set()
    assert (await running)[0]["status"] == "success"


@pytest.mark.parametrize(("bad", "advice"), [([("a", 2), ("b", 1)], "each other"), ([("a", 7)], "not exist")])
async def test_code_rejects_cycles_and_unknown_steps(ollama, workspace, bad, advice):
    play(ollama, plan(*bad), plan(("a",)), "A.")
    assert (await carry_out(workspace))[0]["status"] == "success"
    assert advice in ollama.prompt(1)


async def test_a_step_whose_edit_did_not_apply_has_failed(ollama, workspace):
    edit = call("edit_file", path="none.py", old="x", new="y")
    play(ollama, plan(("a",), ("b", 1)), order("open_ended_task"), edit, "Done!")
    _, engine = await carry_out(workspace, plan={"replans": 0})
    assert statuses(engine) == {"a": "failed", "b": "blocked"}


async def test_a_failure_blocks_its_dependants_and_replans_within_a_bound(ollama, workspace):
    broken = Raw([{"error": "it broke"}], 400)
    play(ollama, plan(("a",), ("b", 1)), broken, plan(("c",)), broken)
    finished, engine = await carry_out(workspace)
    assert statuses(engine) == {"a": "failed", "b": "blocked", "c": "failed"}
    assert "it broke" in planning(ollama)[1]
    assert (finished["status"], "it broke" in finished["summary"]) == ("failed", True)


async def test_the_user_can_reject_with_a_reason_and_edit(ollama, workspace):
    play(ollama, plan(("a",)), plan(("b",)), "Mine done.")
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
    play(ollama, plan(("look",)), "Three.", "Four.")
    await carry_out(workspace)
    finished, engine = await carry_out(workspace)
    assert (engine.of("plan")[0]["reused"], finished["summary"]) == (True, "Four.")
    play(ollama, plan(("peek",)), "Five.")
    _, engine = await carry_out(workspace, TASK + " again")
    assert not engine.of("plan")[0]["reused"]
    assert "1. look" in planning(ollama)[-1]


async def test_an_old_plan_is_not_reused(ollama, workspace):
    play(ollama, *[plan(("look",)), "Three."] * 2)
    for _ in range(2):
        _, engine = await carry_out(workspace, plan={"cache_hours": 1e-12})
    assert not engine.of("plan")[0]["reused"]


@pytest.mark.parametrize("task", ["Delete the TIMEOUT line in cfg.py", "Borra la línea TIMEOUT de cfg.py"])
async def test_a_step_may_edit_however_the_request_is_worded(ollama, workspace, task):
    write_files(workspace, {"cfg.py": "PORT = 80\nTIMEOUT = 30\n"})
    play(ollama, plan(("Delete the TIMEOUT line in cfg.py",)), order("remove_code"), block("PORT = 80"))
    finished, _ = await carry_out(workspace, task)
    assert (finished["status"], (workspace / "cfg.py").read_text()) == ("success", "PORT = 80\n")


async def test_a_failed_copy_blocks_the_removal_that_depends_on_it(ollama, workspace):
    write_files(workspace, {"notes.txt": "mine\n"})
    copy, remove = "Run `cp notes.txt backup/notes.txt`", "Run `rm notes.txt`"
    play(ollama, plan((copy,), (remove, 1)), order("run_command"), "It worked.")
    finished, engine = await carry_out(workspace, "Move my notes to the backup", plan={"replans": 0})
    assert (finished["status"], statuses(engine)) == ("failed", {copy: "failed", remove: "blocked"})
    assert read_tree(workspace) == {"notes.txt": b"mine\n"}


async def test_a_rejected_plan_is_a_failure(ollama, workspace):
    play(ollama, plan(("a",)))
    async with open_engine(workspace, graph="plan") as engine:
        engine.answer(await engine.ask(TASK, until="approval_requested"), "reject")
        assert (await engine.until("session_finished"))["status"] == "failed"


WORDS = st.lists(st.sampled_from(["run", "a.py", "(x)", "읽기", "3."]), min_size=1).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS | st.just(""), st.lists(st.integers(1, 9)))))
def test_a_plan_survives_the_editor(rows):
    made = [
        {"id": key, "action": action, "reason": reason, "needs": needs, "status": "pending"}
        for key, (action, reason, needs) in enumerate(rows, 1)
    ]
    assert steps.from_text(steps.to_text(made).replace("\n", "\r\n")) == made
