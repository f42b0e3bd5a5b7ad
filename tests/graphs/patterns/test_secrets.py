"""No made-up secret reaches the model, or anything that is stored, unless the user was asked."""

import json

import pytest

from agent_tui_agents.backends.sandbox import bubblewrap
from agent_tui_agents.settings.folders import cache_dir, data_dir
from agent_tui_graphs.runtime.storage import sessions
from support.acting import block, order, play
from support.engine import open_engine
from support.files import write_files
from support.replies import call, large, native

SECRET = "Hunter2Hunter2"
REMOTE = f"[remote]\nurl = https://me:{SECRET}@example.test/shop\n"
STORES = (".config/gh/hosts.yml", ".bash_history", ".vault-token", ".my.cnf", ".ssh/work", ".aws/config")


def holders(text):
    """The stored files that hold it."""
    files = (path for folder in (cache_dir(), data_dir()) for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


async def use(ollama, workspace, *calls, **flags):
    large(ollama).fallback = lambda request: "Done."
    ollama.script(native(*calls))
    async with open_engine(workspace, graph="agent", approve="all", **flags) as engine:
        await engine.ask("Look around")
    return engine


@pytest.mark.parametrize("sandbox", [True, False])
async def test_the_home_folder_as_a_workspace(ollama, private_home, sandbox):
    write_files(private_home, dict.fromkeys([*STORES, "shop/.env"], f"token={SECRET}\n"))
    write_files(private_home, {"notes.md": "A token of thanks."})
    calls = [call("grep", pattern="token"), call("search", query="token")]
    calls.append(call("execute", command="grep -rI token ."))
    engine = await use(ollama, private_home, *calls, commands={"sandbox": sandbox})
    assert all("of thanks" in event["output"] for event in engine.of("tool_finished"))
    assert SECRET not in json.dumps(ollama.requests) and holders(SECRET) == []


@pytest.mark.parametrize("graph", ["agent", "supervisor", "network", "plan", "reflection", "tree", "repair"])
@pytest.mark.parametrize("action", ["answer_question", "write_text"])
async def test_a_mention_of_a_link_to_a_secret(ollama, workspace, graph, action):
    write_files(workspace, {".git/config": REMOTE})
    for name in ("AGENTS.md", "notes.md", "cart.py"):
        (workspace / name).symlink_to(".git/config")
    play(ollama, order(action))
    async with open_engine(workspace, graph=graph, approve="none") as engine:
        await engine.ask("Summarise @notes.md and cart.py")
    assert SECRET not in json.dumps(ollama.requests) and holders(SECRET) == []


@pytest.mark.skipif(not bubblewrap(), reason="needs bubblewrap")
async def test_tests_on_a_copy_read_the_secret_but_do_not_copy_or_print_it(ollama, workspace):
    write_files(workspace, {".gitignore": "conf", "conf/.env": f"PW={SECRET}", "tls.key": SECRET})
    write_files(workspace, {"cart.py": "RATE = 1\n", "conf/server": SECRET, "conf/server.pub": ""})
    play(ollama, block("RATE = 2"))
    test = "cat conf/.env tls.key && grep -q 2 cart.py"
    async with open_engine(workspace, graph="repair", approve="all") as engine:
        failed = await engine.ask("Set RATE to 2", test=test, files=["cart.py"], until="tests_failed")
        assert "PW=[secret][secret]" in failed["output"] and holders(SECRET) == []


@pytest.mark.parametrize("sandbox", [True, False])
async def test_a_key_pair_in_an_ignored_folder_is_neither_copied_nor_shown(ollama, workspace, sandbox):
    write_files(workspace, {".gitignore": "keys", "keys/server": SECRET, "keys/server.pub": "public half"})
    calls = [call("grep", pattern="hunter", path=path) for path in ("keys", "keys/server")]
    await use(ollama, workspace, *calls, call("execute", command="cat keys/*"), commands={"sandbox": sandbox})
    assert SECRET not in json.dumps(ollama.requests) and holders(SECRET) == []
    assert "mirror.db" in holders("public half")


@pytest.mark.skipif(not bubblewrap(), reason="needs bubblewrap")
async def test_a_command_cannot_remove_what_marks_a_secret_and_so_have_it_copied(ollama, workspace):
    write_files(workspace, {"server": SECRET, "server.pub": "public half", "live": SECRET})
    (workspace / ".env").symlink_to("live")
    await use(
        ollama, workspace, call("execute", command="rm server.pub .env"), call("grep", pattern="hunter")
    )
    assert holders(SECRET) == []


async def test_a_token_in_the_projects_settings_is_not_found(ollama, workspace):
    settings = f'[mcp.tracker]\nheaders = {{ Authorization = "Bearer {SECRET}" }}\n'
    write_files(workspace, {".agent-tui.toml": settings})
    await use(ollama, workspace, call("grep", pattern="bearer"), call("execute", command="grep -r Bearer ."))
    assert SECRET not in json.dumps(ollama.requests)


async def test_what_the_first_release_cached_is_purged(ollama, workspace):
    write_files(cache_dir(), {"workspaces/other/mirror.db": SECRET, "workspaces/third/search.db": SECRET})
    await use(ollama, workspace, call("ls"))
    assert holders(SECRET) == []


async def test_deleting_a_session_deletes_all_that_was_kept_for_it(ollama, workspace):
    write_files(workspace, {"diary.txt": "confession", "other.txt": "confession"})
    write_files(data_dir(), {"history.jsonl": '"Look around"\n"Another session"\n'})
    engine = await use(
        ollama, workspace, call("search", query="diary"), call("execute", command="rm diary.txt")
    )
    assert {"mirror.db", "search.db", "changes.db"} <= {*holders("confession")}
    sessions.delete(engine.session)
    assert holders("confession") == holders("Look around") == []
    assert holders("Another session") == ["history.jsonl"]
