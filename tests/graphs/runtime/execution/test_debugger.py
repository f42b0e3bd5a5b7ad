import asyncio

from agent_tui_graphs.runtime.execution.time_limit import TimeLimit
from support.engine import open_engine

EVERY_NODE = ["first", "sub", "sub/one", "sub/two", "last"]


async def test_a_breakpoint_holds_a_node_in_a_subgraph_and_step_runs_one(workspace, nested):
    async with open_engine(workspace, graph=nested) as engine:
        engine.send("breakpoints", nodes=[["sub", "one"]])
        paused = await engine.ask("go", until="paused")
        assert (paused["path"], paused["node"], engine.visited()) == (["sub"], "one", EVERY_NODE[:2])
        engine.send("step")
        await engine.until("paused", node="two")
        assert engine.visited() == EVERY_NODE[:3]
        engine.send("continue")
        await engine.until("session_finished", status="success")
    assert engine.visited() == EVERY_NODE
    assert [event["step"] for event in engine.of("node_started")] == [1, 2, 3, 4, 5]


async def test_a_paused_run_can_be_cancelled_and_picked_up(workspace, nested):
    async with open_engine(workspace, graph=nested) as engine:
        engine.send("breakpoints", nodes=[["sub", "two"]])
        await engine.ask("go", until="paused")
        engine.send("cancel")
        await engine.until("session_finished", status="cancelled")
        engine.send("breakpoints", nodes=[])
        engine.send("continue")
        finished = await engine.until("session_finished")
    assert finished["output"]["trail"] == ["first", "one", "two", "last"]
    assert engine.visited().count("sub/one") == 1


async def test_a_pause_before_the_run_holds_its_first_node(workspace, nested):
    async with open_engine(workspace, graph=nested) as engine:
        engine.send("pause")
        assert (await engine.ask("go", until="paused"))["node"] == "first"


async def test_steps_are_counted_across_subgraphs_and_continue_allows_more(workspace, nested):
    async with open_engine(workspace, graph=nested, max_steps=3) as engine:
        finished = await engine.ask("go")
        assert finished["status"] == "failed" and "--max-steps" in finished["summary"]
        assert engine.visited() == EVERY_NODE[:3]
    async with open_engine(workspace, {"resume": ""}, max_steps=3) as engine:
        engine.send("continue")
        assert (await engine.until("session_finished"))["output"]["trail"] == ["first", "one", "two", "last"]


async def test_steps_are_counted_across_resumes(workspace, own):
    graph = own("""
        graph = chain(Trail, ask=lambda state: {"trail": [interrupt("More?")]}).add_edge("ask", "ask")
    """)
    async with open_engine(workspace, graph=graph, max_steps=2) as engine:
        engine.send("send", text="go")
        for _ in range(2):
            engine.answer(await engine.until("approval_requested"), "respond", "yes")
        assert "--max-steps" in (await engine.until("session_finished"))["summary"]


async def test_the_time_limit_stops_a_run(workspace, own):
    graph = own("""
        async def stall(state):
            await asyncio.Future()
        graph = chain(Trail, stall=stall)
    """)
    async with open_engine(workspace, graph=graph, timeout=0.05) as engine:
        finished = await engine.ask("go")
    assert finished["status"] == "failed" and "--timeout" in finished["summary"]


async def test_the_clock_stands_still_while_the_user_is_waited_for():
    expired = asyncio.Event()
    clock = TimeLimit(0.001, expired.set)
    with clock.waiting():
        await asyncio.sleep(0.02)
        assert not expired.is_set()
    await expired.wait()
    assert clock.waited >= 0.02


async def test_a_graphs_own_interrupt_before_is_a_pause(workspace, own):
    graph = own("""graph = chain(Trail, a=leaves("a"), b=leaves("b")).compile(interrupt_before=["b"])""")
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go", until="paused"))["node"] == "b"
        engine.send("continue")
        assert (await engine.until("session_finished"))["output"]["trail"] == ["a", "b"]
