import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui_agents.backends import listing
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.folders import config_dir
from support.files import write_files

PARTS = ["..", ".", "", "src", "out", "repo", ".git", ".GIT", ".agent-tui", ".agent-tui.toml", "a.py", "~"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(parts=st.lists(st.sampled_from(PARTS), max_size=5))
def test_a_writable_path_is_always_inside_and_unprotected(workspace, parts):
    if not (workspace / "src").exists():
        write_files(workspace, {"src/a.py": "", ".git/config": ""})
        (workspace / "out").symlink_to(workspace.parent)
        (workspace / "repo").symlink_to(".git")
    try:
        real = Workspace(workspace).resolve("/".join(parts), write=True)
    except ToolError:
        return
    inside = real.resolve().relative_to(workspace).parts
    assert not {".git", ".agent-tui", ".agent-tui.toml"} & {part.lower() for part in inside}


def test_paths_inside_resolve_however_they_are_spelled(workspace):
    for spelling in ("a.py", "./a.py", "src/../a.py", str(workspace / "a.py")):
        assert Workspace(workspace).resolve(spelling, write=True) == workspace / "a.py"


def test_a_file_that_our_settings_link_to_is_protected(workspace):
    (workspace / ".agent-tui.toml").symlink_to("shared.toml")
    with pytest.raises(ToolError, match="protected"):
        Workspace(workspace).resolve("shared.toml", write=True)


def test_our_own_folders_are_off_limits_when_the_workspace_holds_them(private_home):
    write_files(config_dir(), {"config.toml": ""})
    assert Workspace(private_home).files() == []
    with pytest.raises(ToolError, match="off limits"):
        Workspace(private_home).resolve(config_dir() / "config.toml")


@pytest.mark.skipif(not shutil.which("git"), reason="compares with git")
def test_files_are_the_ones_that_git_sees(workspace):
    rules = (
        "*.log\n!keep.log\n/top.txt\nbuild/\ndocs/**/*.tmp\ndata/*\n!data/ok\n\\#x\n[ab].c\nlib/**\n!lib/x\n"
    )
    names = "a.log keep.log top.txt s/top.txt s/a.log s/b.log build/x s/build docs/a/b.tmp b.tmp data/no"
    names += " data/ok/f #x a.c c.c lib/x lib/y s/gen/z 한글.txt"
    write_files(workspace, dict.fromkeys(names.split(), ""))
    write_files(workspace, {".gitignore": rules, "s/.gitignore": "\ufeff!b.log\r\ngen\r\n"})
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    for folder in (workspace, workspace / "s"):
        seen = subprocess.check_output(
            ["git", "ls-files", "-zo", "--exclude-standard"], cwd=folder, text=True
        )
        assert sorted(Workspace(folder).files()) == sorted(seen.split("\0")[:-1])


def test_environments_pipes_and_undecodable_names_are_left_out(workspace):
    write_files(workspace, dict.fromkeys(["a.py", "any/pyvenv.cfg", "any/b.py", "node_modules/c.js"], ""))
    os.mkfifo(workspace / "pipe")
    (workspace / os.fsdecode(b"\xff")).touch()
    assert Workspace(workspace).files() == ["a.py"]


def test_the_listing_follows_each_change(workspace, monkeypatch):
    write_files(workspace, {"s/a.py": "", "s/b.py": "", ".gitignore": ""})
    files = Workspace(workspace).files
    assert files() == [".gitignore", "s/a.py", "s/b.py"]
    (workspace / "s/a.py").rename(workspace / "s/c.py")
    monkeypatch.setattr(listing, "SETTLE_NS", -(10**9))
    assert files() == [".gitignore", "s/b.py", "s/c.py"]
    (workspace / ".gitignore").write_text("b.py")
    assert files() == [".gitignore", "s/c.py"]


def test_completion_prefers_the_start_of_a_name(workspace):
    write_files(workspace, dict.fromkeys(["c/a/r/t.py", "test_cart.py", "shop/Cart.py", "other.py"], ""))
    assert Workspace(workspace).complete("cart") == ["shop/Cart.py", "test_cart.py", "c/a/r/t.py"]
    assert Workspace(workspace).complete("]^\\[") == []
