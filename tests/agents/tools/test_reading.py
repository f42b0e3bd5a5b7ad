import os
import unicodedata

import pytest

from agent_tui_agents.errors import ToolError
from support.files import write_files


async def test_a_file_reads_without_a_gutter_and_becomes_a_source(agent, workspace):
    write_files(workspace, {"a.py": "\ufeffx = 1\r\ny = 2\r\n"})
    result = await agent.use("read_file", path=" './a.py' ")
    assert result["text"] == "a.py, 2 lines:\nx = 1\ny = 2"
    assert result["sources"] == {"a.py:1": "x = 1\ny = 2"}
    assert await agent.text("read_file", path="a.py:2") == "a.py, lines 2-2 of 2:\ny = 2"


async def test_pages_fit_the_room_and_cover_the_file(agent, workspace):
    lines = [f"line {n}" for n in range(500)]
    write_files(workspace, {"a": "\n".join(lines)})
    read = []
    while len(read) < 500:
        result = await agent.use("read_file", path="a", offset=len(read) + 1)
        read += result["sources"][f"a:{len(read) + 1}"].split("\n")
        assert len(result["text"]) <= agent.caller.room
        assert (f"offset={len(read) + 1}" in result["text"]) == (len(read) < 500)
    assert read == lines


async def test_one_huge_line_is_cut(agent, workspace):
    write_files(workspace, {"a": "x" * 9000})
    text = await agent.text("read_file", path="a")
    assert len(text) <= agent.caller.room and "Line 1 is cut" in text


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("Cart.py", "Did you mean src/cart.py"),
        ("src/crat.py", "Did you mean src/cart.py"),
        ("src", "is a folder"),
        ("program", "is binary"),
        ("huge", "over 10 MB"),
        ("pipe", "not a regular file"),
        ("../x", "outside the workspace"),
        ("a\0", "not a valid path"),
    ],
)
async def test_a_failed_read_says_what_to_do(agent, workspace, path, advice):
    write_files(workspace, {"src/cart.py": "", "program": bytes(range(256)), "huge": ""})
    os.truncate(workspace / "huge", 10**7 + 1)
    os.mkfifo(workspace / "pipe")
    with pytest.raises(ToolError, match=advice):
        await agent.use("read_file", path=path)


async def test_a_secret_asks_first_even_through_a_link(agent, workspace):
    write_files(workspace, {".env": "A=1"})
    (workspace / "notes").symlink_to(".env")
    for path in (".env", "notes", ".env:1"):
        assert (await agent.preview("read_file", path=path))["effect"] == "secret"


async def test_a_name_saved_decomposed_is_found(agent, workspace):
    write_files(workspace, {unicodedata.normalize("NFD", "메모.txt"): "hello"})
    assert "hello" in await agent.text("read_file", path="메모.txt")


async def test_ls_gives_paths_that_can_be_copied(agent, workspace):
    write_files(workspace, dict.fromkeys(["s/a.py", "s/d/b.py", ".git/x", ".hidden"], ""))
    assert await agent.text("ls") == "s/\n.hidden"
    assert await agent.text("ls", path="s") == "s/a.py\ns/d/"


SHELF = "class Shelf:\n    @logged\n    def put(self):\n        pass\n\n\ndef put():\n    pass\n"


async def test_a_name_gives_each_definition_of_it_whole(agent, workspace):
    write_files(workspace, {"a.py": SHELF})
    method = "    @logged\n    def put(self):\n        pass"
    assert await agent.text("read_file", path="a.py", name="Shelf.put") == f"a.py, lines 2-4 of 8:\n{method}"
    both = await agent.use("read_file", path="a.py", name="put()", offset=1, limit=1)
    assert both["sources"] == {"a.py:2": method, "a.py:7": "def put():\n    pass"}
    with pytest.raises(ToolError, match=r"does not define shelve\. The nearest names are Shelf, "):
        await agent.use("read_file", path="a.py", name="shelve")


@pytest.mark.parametrize(("path", "name"), [("a.py", ""), ("a.py", "a.py"), ("a.md", "put")])
async def test_a_name_that_cannot_mean_a_definition_is_ignored(agent, workspace, path, name):
    write_files(workspace, {path: SHELF})
    assert (await agent.use("read_file", path=path, name=name))["summary"] == "8 lines"


async def test_definitions_that_exceed_the_room_say_where_to_go_on(agent, workspace):
    write_files(workspace, {"a.py": ("def f():\n" + "    step()\n" * 200) * 2})
    text = await agent.text("read_file", path="a.py", name="f")
    assert len(text) <= agent.caller.room and "and no name" in text and "at offset 202" in text
