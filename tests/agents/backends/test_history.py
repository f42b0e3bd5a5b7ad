import os
import shutil
import sqlite3
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui_agents.backends import history as history_module
from agent_tui_agents.backends import inventory, reversal
from agent_tui_agents.backends.history import History
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import UsageError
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


async def test_a_file_that_a_command_moves_in_from_outside_is_not_deleted(history, workspace, tmp_path):
    write_files(tmp_path, {"a": "only copy"})
    os.utime(tmp_path / "a", (0, 0))
    async with history.recording(None):
        (tmp_path / "a").rename(workspace / "a")
    assert history.restore()["kept"] == ["a"]
    assert read_tree(workspace) == {"a": b"only copy"}


async def test_a_file_too_large_to_copy_is_reported_only_when_it_changes(history, workspace, monkeypatch):
    monkeypatch.setattr(inventory, "MAX_FILE_BYTES", 3)
    write_files(workspace, {"big": "12345", "idle": "12345"})
    await change(history, {"big": "543210"}, by_command=True)
    assert history.restore() == {
        "diff": "big changed, and no copy of it was kept\n",
        "paths": [],
        "kept": ["big"],
        "why_kept": {"big": "no copy of it was kept"},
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


async def test_an_undo_is_taken_back_after_a_restart_and_a_later_edit(history, reopen, workspace):
    write_files(workspace, {"a": LINES})
    await change(history, {"a": LINES.replace("1", "first"), "new/b": "b"}, by_command=True)
    history.undo()
    await change(history, {"a": LINES.replace("5", "second")})
    assert reopen().redo()["paths"] == ["a", "new/b"]
    assert read_tree(workspace) == {"a": b"first\n2\n3\n4\nsecond\n", "new": None, "new/b": b"b"}
    with pytest.raises(UsageError, match="no undo"):
        history.redo()
    history.undo()
    assert read_tree(workspace) == {"a": LINES.encode()}


async def test_a_crash_during_an_undo_loses_neither_side(history, reopen, workspace, monkeypatch):
    write_files(workspace, {"a": "old", "b": "old"})
    await change(history, {"a": "new", "b": "new"})

    def crash_at_b(root, item, put=reversal.put):
        if item.path == "b":
            raise SystemExit
        put(root, item)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(reversal, "put", crash_at_b)
        history.undo()
    reopen().redo()
    assert read_tree(workspace) == {"a": b"new", "b": b"new"}
    reopen().undo()
    assert read_tree(workspace) == {"a": b"old", "b": b"old"}


async def test_nothing_is_removed_when_a_file_cannot_be_restored(history, workspace, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    write_files(workspace, {"data": "rows"})
    async with history.recording(None):
        (workspace / "data").unlink()
        write_files(workspace, {"data.zip": "packed rows"})
    with monkeypatch.context() as patch:
        patch.setattr(reversal, "write_atomically", full_disk)
        assert "No space" in history.undo()["why_kept"]["data"]
    assert read_tree(workspace) == {"data.zip": b"packed rows"}
    history.undo()
    assert read_tree(workspace) == {"data": b"rows"}


async def test_undo_keeps_a_hard_link(history, workspace, tmp_path):
    write_files(workspace, {"a": "old"})
    (tmp_path / "twin").hardlink_to(workspace / "a")
    await change(history, {"a": "new"}, by_command=True)
    history.undo()
    assert (tmp_path / "twin").read_text() == "old" and (tmp_path / "twin").samefile(workspace / "a")


async def test_undo_does_not_write_through_a_hard_link_that_the_command_made(history, workspace):
    write_files(workspace, saved := {"a": b"first", "b": b"second"})
    async with history.recording(None):
        (workspace / "b").unlink()
        (workspace / "b").hardlink_to(workspace / "a")
    history.undo()
    assert read_tree(workspace) == saved


async def test_a_private_folder_comes_back_private(history, workspace):
    write_files(workspace, {"d/a": "a"})
    (workspace / "d").chmod(0o700)
    async with history.recording(None):
        shutil.rmtree(workspace / "d")
    history.undo()
    assert (workspace / "d").stat().st_mode & 0o777 == 0o700


async def test_a_cache_deleted_during_a_command_makes_no_file_look_new(history, reopen, workspace):
    write_files(workspace, {"a": "1"})
    async with history.recording(None):
        shutil.rmtree(history.workspace.cache)
        await change(reopen("other"), {}, by_command=True)
    assert history.changes()["paths"] == []


async def test_a_folder_that_stops_being_left_out_does_not_look_new(history, workspace):
    write_files(workspace, {"env/pyvenv.cfg": "", "env/lib/a": "a", "src/b": "b"})
    async with history.recording(None):
        (workspace / "env/pyvenv.cfg").rename(workspace / "src/pyvenv.cfg")
    history.undo()
    assert (workspace / "env/lib/a").exists() and (workspace / "src/b").exists()


def test_changes_recorded_by_the_first_release_are_undone(history, workspace, tmp_path):
    write_files(workspace, {"d/a": "new", "big": "x", "data.tgz": b"\0 of an ignored folder"})
    file = (workspace / "d/a").stat().st_mode
    rows = [("d", 0, b"", 0o40000, b""), ("d/a", 0, b"", file, b"new"), ("gone", 0o40000, b"", 0, b"")]
    rows += [("gone/b", file, b"old", 0, b""), ("big", 0o100000, None, 0o100000, None)]
    rows += [("data.tgz", 0, b"", file, (workspace / "data.tgz").read_bytes())]
    (tmp_path / "history").mkdir()
    with sqlite3.connect(tmp_path / "history/changes.db") as database:
        database.execute(
            "CREATE TABLE changes (id INTEGER PRIMARY KEY, path, undoes, old_mode, old, new_mode, new)"
        )
        database.executemany("INSERT INTO changes VALUES (NULL, ?, 0, ?, ?, ?, ?)", rows)
    database.close()
    assert history.undo()["kept"] == ["big", "data.tgz"]
    left = {"big": b"x", "data.tgz": b"\0 of an ignored folder", "gone": None, "gone/b": b"old"}
    assert read_tree(workspace) == left


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
async def test_a_change_is_shown_in_its_files_encoding(history, workspace, encoding):
    write_files(workspace, {"a": "1\n회의는 세 시에 시작합니다.\n".encode(encoding)})
    await change(history, {"a": "1\n회의는 네 시에 시작합니다.\n".encode(encoding)})
    assert "-회의는 세 시에 시작합니다.\n+회의는 네 시에" in history.changes()["diff"]


PATHS = st.sampled_from(["a", "b", "a/b", "a/b/c", "ignored", "ignored/a"])
STEPS = st.lists(st.tuples(st.sampled_from(["write", "remove", "move", "link"]), PATHS, PATHS), max_size=4)


def take(root, steps):
    for verb, path, other in steps:
        place = root / path
        with suppress(OSError):
            if verb == "write":
                write_files(root, {path: other})
            elif verb == "move":
                place.rename(root / other)
            elif verb == "link":
                place.symlink_to("nowhere")
            elif place.is_dir():
                shutil.rmtree(place)
            else:
                place.unlink()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(mine=STEPS, commands=st.lists(STEPS, min_size=1, max_size=2))
async def test_undo_and_redo_lead_back_to_either_end(tmp_path_factory, mine, commands):
    root = tmp_path_factory.mktemp("project")
    history = History(Workspace(root), tmp_path_factory.mktemp("history"))
    write_files(root, {".gitignore": "ignored", "a/b/c": "c", "ignored/a": "a"})
    take(root, mine)
    before = read_tree(root)
    for steps in commands:
        async with history.recording(None, confined=True):
            take(root, steps)
    after = read_tree(root)
    assert history.undo()["kept"] == [] and read_tree(root) == before
    if after != before:
        assert history.redo()["kept"] == [] and read_tree(root) == after
        assert history.undo()["kept"] == [] and read_tree(root) == before


async def test_deleting_a_session_spares_the_copy_that_anothers_command_needs(history, reopen, workspace):
    write_files(workspace, {"a": "1"})
    async with history.recording(None):
        write_files(workspace, {"a": "2"})
        reopen("other").mirror.discard()
    history.undo()
    assert read_tree(workspace) == {"a": b"1"}
