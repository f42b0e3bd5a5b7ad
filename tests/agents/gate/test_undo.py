"""Real commands through the gate, and then undo."""

import asyncio
import os
import shutil
import subprocess
from contextlib import asynccontextmanager

import pytest

from agent_tui_agents.backends import inventory, protection, shell
from agent_tui_agents.backends.sandbox import bubblewrap
from support.engine import open_engine
from support.files import read_tree, write_files
from support.replies import call, large, native

pytestmark = pytest.mark.skipif(not (bubblewrap() and shutil.which("git")), reason="needs bubblewrap and git")
PROJECT = {".gitignore": ".env\n*.db\ndata/\nvendor/\nbuild/\n", "app.db": b"\0rows", "data/a.csv": "1,2\n"}


@pytest.fixture
def run(ollama, workspace):
    write_files(workspace, PROJECT)

    @asynccontextmanager
    async def running(*commands, until="session_finished"):
        large(ollama).fallback = lambda request: "Done."
        ollama.script(*(native(call("execute", command=command)) for command in commands))
        async with open_engine(workspace, graph="agent", approve="all") as engine:
            yield engine, await engine.ask("Go", until=until)

    return running


async def test_git_clean_spares_the_secret_and_every_loss_is_named_and_restored(run, workspace):
    write_files(workspace, {".env": "KEY=hunter2", "junk.txt": "junk"})
    subprocess.run("git init -q && git add .gitignore", shell=True, cwd=workspace, check=True)
    before = read_tree(workspace)
    async with run("git clean -fdx") as (engine, finished):
        assert sorted(os.listdir(workspace)) == [".env", ".git", ".gitignore"]
        assert all(name in finished["summary"] for name in ("app.db", "data/a.csv", "junk.txt"))
        assert "set unsandboxed" in engine.of("tool_finished")[0]["output"]
        await engine.query("undo")
    assert read_tree(workspace) == before


@pytest.mark.parametrize("command", ["git clean -fdx", "echo >.env", "mv .env moved"])
async def test_with_no_sandbox_a_secret_that_a_command_destroys_comes_back(
    run, workspace, monkeypatch, command
):
    monkeypatch.setattr(shell, "bubblewrap", lambda: None)
    write_files(workspace, {".env": "KEY=hunter2"})
    subprocess.run("git init -q && git add .gitignore", shell=True, cwd=workspace, check=True)
    before = read_tree(workspace)
    async with run(command) as (engine, finished):
        assert ".env" in finished["summary"]
        assert "hunter2" not in (await engine.query("undo"))["diff"]
    assert read_tree(workspace) == before


async def test_archived_data_comes_back_and_so_does_the_archive(run, workspace):
    before = read_tree(workspace)
    async with run("tar czf data.tgz data && rm -r data") as (engine, _):
        after = read_tree(workspace)
        assert (await engine.query("undo"))["paths"] == ["data.tgz", "data/a.csv"]
        assert read_tree(workspace) == before
        await engine.query("redo")
    assert read_tree(workspace) == after


@pytest.mark.parametrize("command", ["rm -rf vendor", "mv vendor other"])
async def test_an_ignored_repository_survives(run, workspace, command):
    write_files(workspace, {"vendor/lib/.git/HEAD": "ref", "vendor/lib/a.c": "c", "vendor/tls.key": "key"})
    before = read_tree(workspace)
    async with run(command) as (engine, finished):
        assert "vendor/lib/a.c" in finished["summary"]
        assert (await engine.query("undo"))["kept"] == []
    assert read_tree(workspace) == before


async def test_a_file_saved_during_a_command_is_named_and_can_be_kept(run, workspace):
    write_files(workspace, {".env": "A=1"})
    command = "echo up; until [ -e mine.md ]; do sleep 0.02; done; touch made"
    async with run(command, until="tool_output") as (engine, _):
        await asyncio.to_thread(write_files, workspace, {".env": "A=22", "mine.md": "my work"})
        await engine.until("session_finished")
        changes = await engine.query("diff")
        assert (changes["by_command"], changes["kept"]) == (["made", "mine.md"], [])
        assert (await engine.query("undo", keep=["mine.md"]))["paths"] == ["made"]
    assert [(workspace / name).read_text() for name in ("mine.md", ".env")] == ["my work", "A=22"]


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_FILE_BYTES", 50), ("MAX_TOTAL_BYTES", 80), ("MAX_IGNORED_FILES", 2)],
)
@pytest.mark.parametrize("mounts", [1, 300])
async def test_what_is_too_much_to_copy_is_out_of_a_commands_reach(
    run, workspace, monkeypatch, limit, value, mounts
):
    monkeypatch.setattr(inventory, limit, value)
    monkeypatch.setattr(protection, "MOST_MOUNTS", mounts)
    write_files(workspace, {f"data/{number}.bin": "x" * 100 for number in range(3)})
    before = read_tree(workspace)
    async with run("echo >data/0.bin; rm -r data app.db") as (engine, _):
        assert (workspace / "data/0.bin").read_text() == "x" * 100 and not (workspace / "app.db").exists()
        await engine.query("undo")
    assert read_tree(workspace) == before


async def test_outside_the_sandbox_a_loss_is_foretold_and_its_last_copy_stays(run, workspace, monkeypatch):
    monkeypatch.setattr(inventory, "MAX_FILE_BYTES", 1000)
    write_files(workspace, {"data/big": "x" * 2000, ".env": "KEY=hunter2"})
    commands = ("tar czf data.tgz data", "rm -r data # unsandboxed")
    async with run(*commands, until="approval_requested") as (engine, asked):
        assert "Undo cannot bring back data/big. If it changes .env," in asked["warning"]
        engine.answer(asked, "approve")
        assert "data/big" in (await engine.until("session_finished"))["summary"]
        assert (await engine.query("undo"))["kept"] == ["data.tgz", "data/big"]
    assert (workspace / "data.tgz").exists() and (workspace / "data/a.csv").exists()


async def test_what_can_be_rebuilt_is_writable_and_only_its_loss_is_named(run, workspace, monkeypatch):
    monkeypatch.setattr(inventory, "MAX_FILE_BYTES", 50)
    write_files(workspace, {"node_modules/a.js": "a", "build/app": "x" * 100})
    async with run("rm -r node_modules build && mkdir -p new/__pycache__ && touch new/a") as (
        engine,
        finished,
    ):
        assert finished["status"] == "success"
        undone = await engine.query("undo")
    assert (undone["kept"], undone["paths"]) == (["build/app", "node_modules"], ["new/a"])
    assert not (workspace / "new").exists()
