import pytest

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.renaming import RENAME
from support.files import read_tree, write_files


async def test_one_diff_covers_every_file_and_line_ends_are_kept(agent, workspace):
    files = {"a.py": b"def add_up():\r\n    pass\r\n", "b.py": b"from a import add_up\n"}
    write_files(workspace, files)
    args = {"old": "`add_up()`", "new": "total"}
    action = RENAME.prepare(args, agent.caller)
    assert (action["effect"], action["title"]) == ("edit", "edit a.py, b.py  +2 −2")
    assert "+def total():" in action["preview"] and "+from a import total" in action["preview"]
    assert read_tree(workspace) == files
    await RENAME.run(args, agent.caller)
    assert read_tree(workspace) == {path: data.replace(b"add_up", b"total") for path, data in files.items()}


async def test_a_renamed_file_does_not_count_as_read(agent, workspace):
    write_files(workspace, {"a.py": "x = 1\n"})
    agent.state["seen"] |= (await RENAME.run({"old": "x", "new": "y"}, agent.caller))["seen"]
    with pytest.raises(ToolError, match="Read it with read_file"):
        await agent.use("write_file", path="a.py", content="z = 1\n")
