import os
import shutil
import time

import pytest

from agent_tui_agents.backends import history as history_module
from agent_tui_agents.backends import mirror
from agent_tui_agents.backends.history import History
from agent_tui_agents.backends.workspace import Workspace
from support.files import read_tree, write_files

LINES = "1\n2\n3\n4\n5\n"


@pytest.fixture
def reopen(workspace, tmp_path):
    return lambda name="history": History(Workspace(workspace), tmp_path / name)


@pytest.fixture
def history(reopen):
    return reopen()


async def change(history, files, by_command=False):
    async with history.recording(None if by_command else list(files)):
        write_files(history.workspace.root, files)


def test_nothing_is_stored_before_the_first_change(history, tmp_path, private_home):
    assert history.position() == 0
    assert history.changes() == history.restore() == {"diff": "", "paths": [], "kept": []}
    assert not (tmp_path / "history").exists() and not read_tree(private_home)


async def test_everything_that_a_command_did_is_taken_back_after_a_restart(history, reopen, workspace):
    write_files(
        workspace, {"a": "a\r\n", "d/b": b"\0\1", "run": "x", "swap": "s", "old": "o", ".git/HEAD": "h"}
    )
    (workspace / "link").symlink_to("a")
    (workspace / "empty").mkdir()
    original, mode = read_tree(workspace), (workspace / "run").stat().st_mode
    async with history.recording(None):
        shutil.rmtree(workspace / "d")
        (workspace / "link").unlink()
        (workspace / "swap").unlink()
        (workspace / "old").rename(workspace / "moved")
        (workspace / "run").chmod(0o755)
        write_files(workspace, {"a": "b\r\n", "new/deep/c": "c", "swap/in": "i", "empty/e": ""})
    shown = reopen().changes()
    assert "-a\n+b\n" in shown["diff"]
    assert reopen().restore() == shown
    assert read_tree(workspace) == original and (workspace / "run").stat().st_mode == mode
    assert reopen().changes()["paths"] == []


@pytest.mark.parametrize("by_command", [False, True])
async def test_the_users_edits_before_between_and_after_survive(history, workspace, by_command):
    write_files(workspace, {"a": LINES, "mine": "before"})
    await change(history, {"a": LINES.replace("1", "ours")}, by_command)
    write_files(workspace, {"a": "ours\n2\nbetween\n4\n5\n", "mine": "between"})
    await change(history, {"a": "ours again\n2\nbetween\n4\n5\n", "new/b": "b"}, by_command)
    write_files(workspace, {"a": "ours again\n2\nbetween\n4\nafter\n"})
    undone = history.restore()
    assert (undone["paths"], undone["kept"]) == (["a", "new/b"], [])
    assert read_tree(workspace) == {"a": b"1\n2\nbetween\n4\nafter\n", "mine": b"between"}


async def test_a_file_whose_lines_the_user_changed_again_is_kept(history, workspace):
    write_files(workspace, {"a": "1\n"})
    await change(history, {"a": "2\n", "b": "new\n"})
    write_files(workspace, {"a": "3\n", "b": "new\nmine\n"})
    assert history.restore()["kept"] == ["a", "b"]
    assert read_tree(workspace) == {"a": b"3\n", "b": b"new\nmine\n"}


async def test_restoring_to_a_position_keeps_earlier_changes(history, reopen, workspace):
    await change(history, {"a": "1"})
    position = history.position()
    await change(history, {"a": "2"})
    assert reopen().position() > position
    history.restore(position)
    assert read_tree(workspace) == {"a": b"1"}


async def test_an_edit_made_during_a_command_is_undone_once(history, workspace):
    write_files(workspace, {"a": "1"})
    async with history.recording(None):
        await change(history, {"a": "2"})
        write_files(workspace, {"a": "3"})
    assert history.restore()["kept"] == []
    assert read_tree(workspace) == {"a": b"1"}


async def test_another_session_does_not_lose_our_originals(history, reopen, workspace):
    write_files(workspace, {"a": "1"})
    async with history.recording(None):
        write_files(workspace, {"a": "2"})
        await change(reopen("other"), {}, by_command=True)
    history.restore()
    assert read_tree(workspace) == {"a": b"1"}


@pytest.mark.parametrize("paths", [None, ["a"]])
@pytest.mark.parametrize(("crashed_s_ago", "left"), [(0, b"1"), (3600, b"2")])
def test_after_a_crash_only_changes_made_before_it_are_ours(
    history, reopen, workspace, monkeypatch, paths, crashed_s_ago, left
):
    write_files(workspace, {"a": "1"})
    with monkeypatch.context() as patch:
        then = time.time_ns() - crashed_s_ago * 10**9
        patch.setattr(history_module.time, "time_ns", lambda: then)
        history._begin(paths)
    write_files(workspace, {"a": "2"})
    reopen().restore()
    assert read_tree(workspace) == {"a": left}


async def test_files_that_a_command_brings_out_of_hiding_are_not_deleted(history, workspace):
    write_files(workspace, {".gitignore": "data\nlogs\n", "data/a": "only copy", "logs/b": "b"})
    os.utime(workspace / "data/a", (0, 0))
    async with history.recording(None):
        (workspace / "data/a").rename(workspace / "a")
        write_files(workspace, {".gitignore": "data\n", "logs/b": "bb"})
    assert history.restore()["kept"] == ["a"]
    assert (workspace / "a").exists() and (workspace / "logs/b").exists()


async def test_a_file_too_large_to_copy_is_reported_only_when_it_changes(history, workspace, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_FILE_BYTES", 3)
    write_files(workspace, {"big": "12345", "idle": "12345"})
    await change(history, {"big": "543210"}, by_command=True)
    assert history.restore() == {
        "diff": "big changed, and no copy of it was kept\n",
        "paths": [],
        "kept": ["big"],
    }


async def test_undo_never_writes_through_a_link(history, workspace, tmp_path):
    write_files(workspace, {"d/a": "1"})
    async with history.recording(None):
        (workspace / "d/a").unlink()
    (workspace / "d").rmdir()
    (tmp_path / "elsewhere").mkdir()
    (workspace / "d").symlink_to(tmp_path / "elsewhere")
    assert history.restore()["kept"] == ["d/a"]
    assert read_tree(tmp_path / "elsewhere") == {}


async def test_a_position_that_was_undone_can_be_returned_to(history, workspace):
    write_files(workspace, {"a": "0"})
    await change(history, {"a": "1", "d/b": "b"})
    old_branch = history.position()
    history.restore()
    await change(history, {"a": "2"})
    assert history.changes()["paths"] == ["a"]
    history.restore(old_branch)
    assert read_tree(workspace) == {"a": b"1", "d": None, "d/b": b"b"}
    history.restore()
    assert read_tree(workspace) == {"a": b"0"}
    write_files(workspace, {"a": "mine"})
    assert history.changes() == {"diff": "", "paths": [], "kept": []}
