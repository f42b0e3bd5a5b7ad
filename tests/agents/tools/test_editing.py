import pytest

from agent_tui_agents.backends.text import content_hash
from agent_tui_agents.errors import ToolError
from support.files import read_tree, write_files


@pytest.mark.parametrize(
    "saved", [b"top\r\na\r\nb\r\nend", b"\xef\xbb\xbfa\nb\n", b"caf\xe9\r\na\r\nb\r\n", b"x\r\na\r\nb\ny\r\n"]
)
async def test_a_multi_line_edit_keeps_every_other_byte(agent, workspace, saved):
    write_files(workspace, {"f": saved})
    (workspace / "f").chmod(0o750)
    await agent.use("edit_file", path="f", old="a\nb", new="A\nB")
    assert read_tree(workspace) == {"f": saved.replace(b"a\r\nb", b"A\r\nB").replace(b"a\nb", b"A\nB")}
    assert (workspace / "f").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("new", ["", "a much longer line"])
async def test_an_edit_keeps_a_hard_link(agent, workspace, new):
    write_files(workspace, {"f": "old\nend\n"})
    (workspace / "twin").hardlink_to(workspace / "f")
    await agent.use("edit_file", path="f", old="old", new=new)
    assert (workspace / "twin").samefile(workspace / "f")
    assert (workspace / "twin").read_text() == f"{new}\nend\n"


async def test_the_preview_shows_the_diff_and_changes_nothing(agent, workspace):
    write_files(workspace, {"a.py": "x = 1\n"})
    edit = {"path": "./a.py", "old": "1", "new": "(2"}
    action = await agent.preview("edit_file", **edit)
    assert (action["title"], action["subjects"]) == ("edit a.py  +1 −1", ["a.py"])
    assert action["preview"].endswith("-x = 1\n+x = (2\n") and "syntax error" in action["warning"]
    assert read_tree(workspace) == {"a.py": b"x = 1\n"}
    write_files(workspace, {"a.py": "x = 1\nmine = 0\n"})
    assert (await agent.preview("edit_file", **edit))["fingerprint"] != action["fingerprint"]
    assert "syntax error" in await agent.text("edit_file", **edit)


async def test_overwriting_needs_a_whole_and_current_read(agent, workspace):
    async def refused(reason):
        with pytest.raises(ToolError, match=reason):
            await agent.use("write_file", path="a", content="new\n")

    write_files(workspace, {"a": "1\r\n2\r\n"})
    await refused("already exists")
    await agent.use("read_file", path="a", limit=1)
    await refused("only part")
    await agent.use("read_file", path="a")
    write_files(workspace, {"a": "mine\r\n"})
    await refused("has changed")
    await agent.use("read_file", path="a")
    await agent.use("write_file", path="a", content="new\n")
    await agent.use("write_file", path="a", content="newer\n")
    assert read_tree(workspace) == {"a": b"newer\r\n"}


@pytest.mark.parametrize("path", [".git/hooks/x", ".agent-tui.toml", "../x", "a/b", "d/"])
async def test_a_bad_destination_is_refused(agent, workspace, path):
    write_files(workspace, {"a": ""})
    with pytest.raises(ToolError):
        await agent.preview("write_file", path=path, content="x")


async def test_a_missed_edit_does_not_quote_an_unread_secret(agent, workspace):
    write_files(workspace, {".env": "KEY=hunter2\n"})
    with pytest.raises(ToolError, match="Read it with read_file first"):
        await agent.use("edit_file", path=".env", old="KEY=hunter", new="")


async def test_scratch_files_work_with_every_tool_and_never_touch_the_disk(agent, workspace):
    assert (await agent.preview("write_file", path="scratch:n.md", content="a"))["effect"] == "read"
    await agent.use("write_file", path="scratch:/n.md", content="one\ntwo\n")
    await agent.use("edit_file", path="scratch:n.md", old="two", new="three")
    assert agent.state["scratch"] == {"scratch:n.md": "one\nthree\n"}
    assert "three" in await agent.text("read_file", path="scratch:n.md")
    assert await agent.text("grep", pattern="thr", path="scratch:") == "scratch:n.md:2: three"
    assert await agent.text("ls", path="scratch:") == await agent.text("glob", pattern="scratch:*.md")
    assert read_tree(workspace) == {}


async def test_several_files_change_together_or_not_at_all(agent, workspace):
    write_files(workspace, {"a": "1\r\n", "b": "2\n"})
    changes, base = {"a": "x\n", "b": "y\n", "d/c": "z"}, {"a": content_hash(b"1\r\n"), "b": "outdated"}
    with pytest.raises(ToolError, match="b has changed"):
        await agent.use("change_files", changes=changes, base=base)
    assert read_tree(workspace) == {"a": b"1\r\n", "b": b"2\n"}
    await agent.use("change_files", changes=changes, base=base | {"b": content_hash(b"2\n")})
    assert read_tree(workspace) == {"a": b"x\r\n", "b": b"y\n", "d": None, "d/c": b"z"}


@pytest.mark.parametrize(
    ("reads", "unread"),
    [([{"offset": -3}], 1), ([{"limit": 2}, {"offset": 4}], 3), ([{"name": "a"}, {"name": "e"}], 2)],
)
async def test_overwriting_is_refused_until_every_line_was_read(agent, workspace, reads, unread):
    write_files(workspace, {"a.py": "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n"})
    for read in reads:
        await agent.use("read_file", path="a.py", **read)
    with pytest.raises(ToolError, match=f"only part .* offset={unread}"):
        await agent.use("write_file", path="a.py", content="new\n")
    for offset in (1, 3):
        await agent.use("read_file", path="a.py", offset=offset, limit=2)
    await agent.use("write_file", path="a.py", content="new\n")
    assert read_tree(workspace) == {"a.py": b"new\n"}


async def test_pages_of_an_older_version_and_a_cut_line_do_not_count_as_read(agent, workspace):
    write_files(workspace, {"a": "1\n2\n", "wide": "x" * 9000})
    await agent.use("read_file", path="a", limit=1)
    write_files(workspace, {"a": "mine\n2\n"})
    await agent.use("read_file", path="a", offset=2)
    await agent.use("read_file", path="wide")
    for path in ("a", "wide"):
        with pytest.raises(ToolError, match="only part"):
            await agent.use("write_file", path=path, content="new\n")


@pytest.mark.parametrize("content", ["", " \n"])
async def test_empty_content_makes_a_new_file_but_never_erases_one(agent, workspace, content):
    write_files(workspace, {"a": "1\n"})
    await agent.use("read_file", path="a")
    with pytest.raises(ToolError, match="would erase a"):
        await agent.use("write_file", path="a", content=content)
    await agent.use("write_file", path="b", content=content)
    assert read_tree(workspace) == {"a": b"1\n", "b": content.encode()}
