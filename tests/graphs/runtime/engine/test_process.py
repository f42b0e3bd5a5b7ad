import os
import subprocess
import sys
import sysconfig
import venv

import psutil
import pytest

from agent_tui_graphs.runtime.storage import sessions
from support.engine import Refusal, open_engine


async def test_a_project_runs_in_its_own_environment_prints_to_the_log_and_reloads(workspace, own, model):
    venv.create(workspace / ".venv", symlinks=True)
    (packages,) = (workspace / ".venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "only_here.py").write_text("WORD = 'theirs'")
    code = """
        import only_here
        def speak(state):
            print("\\x1b[2J noise")
            os.system("echo from a child")
            return {"trail": [only_here.WORD + "%s"]}
        graph = chain(Trail, speak=speak)
    """
    async with open_engine(workspace, child=True, graph=own(code % "")) as engine:
        assert (await engine.ask("go"))["output"]["trail"] == ["theirs"]
        assert await engine.query("log") == "\x1b[2J noise\nfrom a child\n"
        own(code % " too")
        engine.send("reload")
        assert (await engine.ask("go"))["output"]["trail"] == ["theirs", "theirs too"]
        model.script("Ours.")
        engine.send("configure", flags={"graph": "agent"})
        assert (await engine.ask("Hi"))["summary"] == "Ours."
    assert len({opened["session"] for opened in engine.of("opened")}) == 1
    assert {path.name for path in packages.iterdir()} <= {"borrowed.pth", "only_here.py", "__pycache__"}


async def test_the_header_that_is_read_while_the_user_types_is_the_one_a_run_uses(workspace, model):
    (workspace / "AGENTS.md").write_text("Use tabs.")
    async with open_engine(workspace, child=True) as engine:
        await engine.ask("Hi")
    assert "Use tabs." in model.requests[0]["messages"][0]["content"]
    assert all(warmup["messages"][0] == model.requests[0]["messages"][0] for warmup in model.warmups)


async def test_an_environment_without_langgraph_is_named(workspace, nested):
    venv.create(workspace / ".venv", symlinks=True)
    with pytest.raises(Refusal, match=r"\.venv/bin/python lacks langgraph"):
        async with open_engine(workspace, child=True, graph=nested):
            pass


async def test_a_crash_is_reported_and_the_session_goes_on(workspace, own):
    graph = own("""
        def crash(state):
            if not (HERE / "crashed").exists():
                (HERE / "crashed").touch()
                print("last words")
                os.kill(os.getpid(), 9)
        graph = chain(Trail, first=leaves("first"), crash=crash)
    """)
    async with open_engine(workspace, child=True, graph=graph) as engine:
        refused = await engine.ask("go", until="refused")
    assert refused["fatal"] and "signal 9" in refused["message"] and "last words" in refused["message"]
    assert sessions.listed()[0]["status"] == "interrupted"
    async with open_engine(workspace, {"resume": ""}) as engine:
        engine.send("continue")
        assert (await engine.until("session_finished"))["output"]["trail"] == ["first"]


def test_the_engine_ends_with_its_parent_even_when_a_graph_blocks_it(workspace, own):
    os.mkfifo(workspace / "blocked")
    graph = own("""
        import time
        async def block(state):
            (HERE / "blocked").write_text(str(os.getpid()))
            time.sleep(600)
        graph = chain(Trail, block=block)
    """)
    launch = {"workspace": str(workspace), "flags": {"graph": graph}}
    code = f"""
import signal, sys
from agent_tui_graphs.protocol.child import ChildLink
link = ChildLink({launch!r})
assert "asyncio" not in sys.modules and "pydantic" not in sys.modules
link.send({{"type": "send", "text": "go"}})
signal.pause()
"""
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        engine = psutil.Process(int((workspace / "blocked").read_text()))
        parent.kill()
    try:
        engine.wait(20)
    except psutil.TimeoutExpired:
        assert engine.status() == psutil.STATUS_ZOMBIE
