import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import data_dir
from agent_tui_graphs.runtime.history.export import export
from agent_tui_graphs.runtime.storage import sessions
from support.engine import Refusal, open_engine

ROOT = Path(__file__).parents[4]


async def talked(workspace, model, text="Capital of France?"):
    model.script("Paris.")
    async with open_engine(workspace, graph="agent") as engine:
        await engine.ask(text)
    return engine


async def test_a_session_without_a_message_leaves_nothing(workspace, model):
    async with open_engine(workspace, graph="agent") as engine:
        for name in ("state", "checkpoints", "diff", "undo", "log", "sessions", "context"):
            await engine.query(name)
    assert not (data_dir() / "sessions").exists()


async def test_reopening_replays_every_event_from_private_files(workspace, model):
    first = await talked(workspace, model)
    async with open_engine(workspace, {"resume": first.session[:5].upper()}) as second:
        assert second.of("opened")[0]["events"] == first.events
        assert second.of("ready")[0]["graph"] == "agent"
        folder = sessions.folder(first.session)
        assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in (folder, *folder.iterdir()))


async def test_two_engines_cannot_drive_one_session(workspace, model):
    session = (await talked(workspace, model)).session
    async with open_engine(workspace, {"resume": session}), open_engine(workspace, graph="agent") as other:
        with pytest.raises(Refusal, match="open in another"):
            async with open_engine(workspace, {"resume": session}):
                pass
        other.send("open", session=session)
        assert "open in another" in (await other.until("refused"))["message"]
        with pytest.raises(UsageError, match="open in another"):
            sessions.delete(session)


async def test_an_opened_session_works_in_its_own_folder(workspace, tmp_path, model):
    session = (await talked(workspace, model)).session
    async with open_engine(tmp_path) as engine:
        engine.send("open", session=session)
        await engine.until("opened", session=session)
        assert engine.of("ready")[-1]["workspace"] == str(workspace)
        engine.send("open")
        assert not (await engine.until("opened"))["events"]


async def test_sessions_are_searched_renamed_exported_and_deleted(workspace, model):
    old, new = (
        (await talked(workspace, model)).session,
        (await talked(workspace, model, "프랑스 수도?")).session,
    )
    assert [info["id"] for info in sessions.listed()] == [new, old]
    assert [info["id"] for info in sessions.listed("수도 PARIS")] == [new]
    sessions.rename(old, " Geography\n")
    assert export(old, "markdown").startswith("# Geography\n")
    assert "## You\n\nCapital of France?\n\n## agent\n\nParis.\n" in export(old, "markdown")
    assert [json.loads(line) for line in export(new, "jsonl").splitlines()] == sessions.events(new)
    sessions.delete(old)
    with pytest.raises(UsageError, match="No session"):
        sessions.find(old)


async def test_an_export_never_overwrites(workspace, model):
    session = (await talked(workspace, model)).session
    async with open_engine(workspace, {"resume": session}) as engine:
        await engine.query("export", format="markdown", path="talk.md")
        with pytest.raises(Refusal, match="exists"):
            await engine.query("export", format="jsonl", path="talk.md")
    assert "Paris." in (workspace / "talk.md").read_text()


def test_listing_and_exporting_import_no_langgraph():
    code = "import sys, agent_tui_graphs.runtime.history.export; sys.exit('langchain_core' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("fault", "points"), [("kill", "6"), ("full-disk", "2")])
def test_a_session_broken_at_seeded_points_finishes_with_no_effect_repeated(fault, points):
    command = [sys.executable, ROOT / "benchmarks/crashes.py", "--fault", fault, "--points", points]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert json.loads(result.stdout)["failed"] == {}, result.stderr
